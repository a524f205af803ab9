package parquet

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"logkiln/internal/batch"
)

// dictionaryNumbers bounds a column's memory. Past it, the rest of the chunk has no dictionary.
const dictionaryNumbers = 128 << 10

// numberEncoder serves every type but text. It holds a float as its bits.
type numberEncoder struct {
	physical format.Type
	values   []int64 // of the open page

	dictionary numberSet
	isDirect   bool // the chunk has given up its dictionary

	low, high int64
	found     bool
	anyNaN    bool
}

func (e *numberEncoder) add(column *batch.Column, start, end int, anyNull bool) {
	values := column.Int
	if column.Type == batch.Float {
		values = unsafecast.Slice[int64](column.Float)
	}
	first := len(e.values)
	e.values = append(e.values, values[start:end]...)
	if anyNull {
		kept := first
		for i, null := range column.Null[start:end] {
			if e.values[kept] = e.values[first+i]; !null {
				kept++
			}
		}
		e.values = e.values[:kept]
	}
	if column.Type == batch.Duration {
		for i := first; i < len(e.values); i++ {
			e.values[i] = int64(math.Float64bits(float64(e.values[i]) / float64(time.Second)))
		}
	}
}

func (e *numberEncoder) full() bool { return false }

func (e *numberEncoder) appendPage(page []byte, work *workspace) ([]byte, format.Encoding, error) {
	values := e.values
	e.values = e.values[:0]
	if len(values) == 0 {
		return page, format.Plain, nil
	}
	if !e.isDirect && e.physical != format.Boolean && e.encode(values, work) {
		return work.appendCodes(page, work.codes, len(e.dictionary.values))
	}
	e.include(values)
	if e.physical != format.Int64 || !moveInSmallSteps(values) {
		return e.appendPlain(page, values), format.Plain, nil
	}
	var err error
	work.values, err = new(delta.BinaryPackedEncoding).EncodeInt64(work.values, values)
	return append(page, work.values...), format.DeltaBinaryPacked, err
}

// encode puts the values' codes in the workspace, unless they are not worth a dictionary.
func (e *numberEncoder) encode(values []int64, work *workspace) bool {
	known := len(e.dictionary.values)
	work.codes = batch.Resized(work.codes, len(values))
	e.dictionary.setCodes(work.codes, values)
	if known == 0 && mostlyDistinct(len(e.dictionary.values), len(values)) {
		e.dictionary.reset()
		e.isDirect = true
		return false
	}
	e.isDirect = len(e.dictionary.values) >= dictionaryNumbers
	return true
}

// moveInSmallSteps reports whether the differences between neighbours mostly fit in half a value.
func moveInSmallSteps(values []int64) bool {
	large := 0
	for i := 1; i < len(values); i++ {
		if step := values[i] - values[i-1]; step != int64(int32(step)) {
			large++
		}
	}
	// One large difference widens the 32 around it.
	return large*32 < len(values)
}

func (e *numberEncoder) appendPlain(plain []byte, values []int64) []byte {
	switch e.physical {
	case format.Boolean:
		for i, value := range values {
			if i%8 == 0 {
				plain = append(plain, 0)
			}
			plain[len(plain)-1] |= byte(value) << (i % 8)
		}
	case format.Int32:
		for _, value := range values {
			plain = binary.LittleEndian.AppendUint32(plain, uint32(value))
		}
	default:
		plain = append(plain, unsafecast.Slice[byte](values)...)
	}
	return plain
}

// include widens the chunk's bounds to the values.
func (e *numberEncoder) include(values []int64) {
	if len(values) == 0 {
		return
	}
	if !e.found {
		e.low, e.high, e.found = values[0], values[0], true
	}
	if e.physical != format.Double {
		e.low, e.high = widen(e.low, e.high, values)
		return
	}
	low, high := widen(math.Float64frombits(uint64(e.low)), math.Float64frombits(uint64(e.high)), unsafecast.Slice[float64](values))
	// The format wants a zero of either sign to lie within the bounds.
	if low == 0 {
		low = math.Copysign(0, -1)
	}
	if high == 0 {
		high = 0
	}
	e.low, e.high, e.anyNaN = int64(math.Float64bits(low)), int64(math.Float64bits(high)), math.IsNaN(low)
}

func widen[T int64 | float64](low, high T, values []T) (T, T) {
	for _, value := range values {
		low, high = min(low, value), max(high, value)
	}
	return low, high
}

func (e *numberEncoder) finish(statistics *format.Statistics) ([]byte, int) {
	dictionary := e.dictionary.values
	// Readers disagree on where NaN sorts, so a chunk that has one gets no bounds.
	if e.include(dictionary); e.found && !e.anyNaN {
		statistics.MinValue, statistics.MaxValue = e.appendPlain(nil, []int64{e.low}), e.appendPlain(nil, []int64{e.high})
	}
	e.dictionary.reset()
	e.isDirect, e.found, e.anyNaN = false, false, false
	if e.physical == format.Int32 {
		return e.appendPlain(nil, dictionary), len(dictionary)
	}
	return unsafecast.Slice[byte](dictionary), len(dictionary)
}

func (e *numberEncoder) size() int {
	return 8*(cap(e.values)+cap(e.dictionary.values)) + 4*cap(e.dictionary.slots)
}
