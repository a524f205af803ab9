package warehouse

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/bitpack/unsafecast"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

// A column's shared dictionary stops growing at either limit.
const sharedValues, sharedBytes = 1 << 16, 2 << 20

// scratch is a temporary file of blocks, each some rows of one day, in a form that is quick to
// write and to read.
//
// A block has for each column a 0, or a 1 and its NULL flags; then its values as packed numbers. A text
// is twice its code in the column's shared dictionary, or twice its length plus one, in which case
// its bytes follow the numbers.
type scratch struct {
	fields []batch.Field
	open   func() (*os.File, error)
	file   *os.File
	size   atomic.Int64

	lock   sync.Mutex
	shared []sharedDictionary
}

type sharedDictionary struct {
	codes  map[string]int64
	values []string
	bytes  int
}

type block struct {
	offset     int64
	size, rows int32
	origin     Origin
}

func newScratch(fields []batch.Field) *scratch {
	s := &scratch{fields: fields, shared: make([]sharedDictionary, len(fields))}
	s.open = sync.OnceValues(func() (file *os.File, err error) {
		s.file, err = spill.CreateVanishing("")
		return s.file, err
	})
	return s
}

func (s *scratch) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}

// append returns where it put the bytes.
func (s *scratch) append(data []byte) (int64, error) {
	offset := s.size.Add(int64(len(data))) - int64(len(data))
	file, err := s.open()
	if err == nil {
		_, err = file.WriteAt(data, offset)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot sort rows by day in %s; make room there, or set TMPDIR to another folder: %w", os.TempDir(), err)
	}
	return offset, nil
}

// code returns a text's code, which is never 0, or -1 if the dictionary is full.
func (s *scratch) code(column int, text string) int64 {
	s.lock.Lock()
	defer s.lock.Unlock()
	d := &s.shared[column]
	if code, found := d.codes[text]; found {
		return code
	}
	if len(d.values) >= sharedValues || d.bytes+len(text) > sharedBytes {
		return -1
	}
	if d.codes == nil {
		d.codes, d.values = map[string]int64{}, []string{""}
	}
	text = strings.Clone(text)
	d.codes[text], d.values, d.bytes = int64(len(d.values)), append(d.values, text), d.bytes+len(text)
	return d.codes[text]
}

// appendPacked appends the least number, a width of 0 to 8 bytes, and each number's distance from the least.
func appendPacked(out []byte, numbers []int64) []byte {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, n := range numbers {
		low, high = min(low, n), max(high, n)
	}
	width := 0
	for span := uint64(high - low); span > 0; span >>= 8 {
		width++
	}
	out = append(binary.LittleEndian.AppendUint64(out, uint64(low)), byte(width))
	if width == 0 {
		return out
	}
	// Each word that is stored overwrites the spare bytes of the one before.
	at := len(out)
	out = slices.Grow(out, width*len(numbers)+8)[:at+width*len(numbers)+8]
	for _, n := range numbers {
		binary.LittleEndian.PutUint64(out[at:], uint64(n-low))
		at += width
	}
	return out[:at]
}

// readPacked needs 8 bytes of capacity past the end of data.
func readPacked(numbers []int64, data []byte) (rest []byte) {
	low, width := int64(binary.LittleEndian.Uint64(data)), int(data[8])
	mask, at, padded := uint64(1)<<(8*width)-1, 9, data[:cap(data)]
	for i := range numbers {
		numbers[i] = low + int64(binary.LittleEndian.Uint64(padded[at:])&mask)
		at += width
	}
	return data[at:]
}

// blockReader reads blocks on one goroutine.
type blockReader struct {
	scratch *scratch
	// rows is the last block.
	rows    *batch.Batch
	data    []byte
	numbers []int64
	dicts   []batch.Dict
}

func (s *scratch) newReader() *blockReader {
	r := &blockReader{scratch: s, rows: batch.New(s.fields), dicts: make([]batch.Dict, len(s.fields))}
	s.lock.Lock()
	defer s.lock.Unlock()
	for i := range r.dicts {
		r.dicts[i].Values = s.shared[i].values
	}
	return r
}

// read reads a block that was written before the reader was made.
func (r *blockReader) read(b block) error {
	r.data = batch.Resized(r.data, int(b.size)+8)[:b.size]
	if _, err := r.scratch.file.ReadAt(r.data, b.offset); err != nil {
		return fmt.Errorf("cannot read back a temporary file: %w", err)
	}
	r.rows.Rows, r.numbers = int(b.rows), batch.Resized(r.numbers, int(b.rows))
	data := r.data
	for i, column := range r.rows.Columns {
		column.Resize(r.rows.Rows)
		hasNulls := data[0] == 1
		if data = data[1:]; hasNulls {
			data = data[copy(unsafecast.Slice[byte](column.Null), data):]
		}
		switch column.Type {
		case batch.Text:
			data = r.readTexts(column, &r.dicts[i], readPacked(r.numbers, data))
		case batch.Float:
			data = readPacked(unsafecast.Slice[int64](column.Float), data)
		default:
			data = readPacked(column.Int, data)
		}
	}
	return nil
}

func (r *blockReader) readTexts(column *batch.Column, dict *batch.Dict, data []byte) (rest []byte) {
	column.Codes = batch.Resized(column.Codes, len(r.numbers))
	isCoded := len(dict.Values) > 0
	for row, n := range r.numbers {
		switch column.Codes[row] = uint32(n >> 1); {
		case n&1 == 1:
			column.Text[row], data, isCoded = batch.View(data[:n>>1]), data[n>>1:], false
		case n == 0:
			column.Text[row] = ""
		default:
			column.Text[row] = dict.Values[n>>1]
		}
	}
	if isCoded {
		column.Dict = dict
	}
	return data
}
