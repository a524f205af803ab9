package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"logkiln/internal/batch"
)

var errShortPage = damaged("a page has fewer values than it should")

// storedSize returns the bytes of one value, or 0 where they have no fixed number.
func storedSize(e *format.SchemaElement) int {
	switch e.Type.V {
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return int(e.TypeLength.V)
	}
	return 0
}

// read decodes count values as they are stored. Text may point into data.
func (v *values) read(e *format.SchemaElement, encoding format.Encoding, data []byte, count int) (err error) {
	v.arena.Reset()
	v.Int, v.Float, v.Text = v.Int[:0], v.Float[:0], v.Text[:0]
	if count == 0 {
		return nil
	}
	switch encoding {
	case format.Plain:
		return v.readPlain(e, data, count)
	case format.RLE:
		flags, _, err := readLevels(nil, data, 1, count)
		v.Int = mapped(v.Int, flags, func(flag uint32) int64 { return int64(flag) })
		return err
	case format.ByteStreamSplit:
		if data, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(v.arena.Reserve(len(data)), data, storedSize(e)); err != nil {
			return damaged("%v", err)
		}
		v.arena.Keep(data)
		return v.readPlain(e, data, count)
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray:
		if err := v.readDelta(e, encoding, data, count); err != nil {
			return damaged("%v", err)
		}
		return nil
	}
	return fmt.Errorf("the Parquet encoding %d is not supported; write the file with its program's default encodings", encoding)
}

func (v *values) readPlain(e *format.SchemaElement, data []byte, count int) error {
	size := storedSize(e)
	if len(data) < max(size*count, (count+7)/8) {
		return errShortPage
	}
	switch e.Type.V {
	case format.Boolean:
		v.Int = batch.Resized(v.Int, count)
		for i := range v.Int {
			v.Int[i] = int64(data[i/8] >> (i % 8) & 1)
		}
	case format.Int32:
		v.Int = widened(v.Int, unsafecast.Slice[int32](data)[:count])
	case format.Int64:
		v.Int = append(v.Int[:0], unsafecast.Slice[int64](data)[:count]...)
	case format.Float:
		v.Float = widened(v.Float, unsafecast.Slice[float32](data)[:count])
	case format.Double:
		v.Float = append(v.Float[:0], unsafecast.Slice[float64](data)[:count]...)
	case format.ByteArray:
		v.Text = batch.Resized(v.Text, count)
		for i := range v.Text {
			text, rest, ok := cutPrefixed(data)
			if !ok {
				return errShortPage
			}
			v.Text[i], data = batch.View(text), rest
		}
	default:
		v.Text = batch.Resized(v.Text, count)
		for i := range v.Text {
			v.Text[i] = batch.View(data[i*size:][:size])
		}
	}
	return nil
}

// cutPrefixed cuts off bytes that follow their length.
func cutPrefixed(data []byte) (cut, rest []byte, ok bool) {
	if len(data) < 4 {
		return nil, nil, false
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	if end > len(data) {
		return nil, nil, false
	}
	return data[4:end], data[end:], true
}

func widened[From int32 | int64 | float32, To int64 | float64](into []To, from []From) []To {
	into = batch.Resized(into, len(from))
	for i, value := range from {
		into[i] = To(value)
	}
	return into
}

func (v *values) readDelta(e *format.SchemaElement, encoding format.Encoding, data []byte, count int) (err error) {
	// The decoders take memory for the count that is the header's third number.
	var stated uint64
	for i, rest := 0, data; i < 3; i++ {
		var n int
		stated, n = binary.Uvarint(rest)
		rest = rest[max(n, 0):]
	}
	if stated != uint64(count) {
		return fmt.Errorf("a page of %d values claims %d", count, stated)
	}
	var text []byte
	var offsets []uint32
	switch encoding {
	case format.DeltaLengthByteArray:
		text, offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(v.arena.Reserve(len(data)), data, nil)
	case format.DeltaByteArray:
		text, offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(v.arena.Reserve(len(data)), data, nil)
	default:
		// DuckDB works out the differences of 32-bit numbers in 64 bits.
		if v.Int, err = new(delta.BinaryPackedEncoding).DecodeInt64(v.Int, data); e.Type.V == format.Int32 {
			v.Int = mapped(v.Int, v.Int, func(n int64) int64 { return int64(int32(n)) })
		}
	}
	all := v.arena.Keep(text)
	for i := 1; i < len(offsets) && err == nil; i++ {
		v.Text = append(v.Text, all[offsets[i-1]:offsets[i]])
	}
	return err
}

// readLevels reads runs that follow their length in bytes, and returns what comes after them.
func readLevels(into []uint32, data []byte, width, count int) (levels []uint32, rest []byte, err error) {
	runs, rest, ok := cutPrefixed(data)
	if !ok {
		return nil, nil, errShortPage
	}
	levels = batch.Resized(into, count)
	return levels, rest, (&runReader{data: runs, width: width}).read(levels)
}

// runReader reads the encoding of levels and codes, in which runs of one number alternate with
// runs of bit-packed ones. Unlike the library's decoder it reads a batch at a time, which stays in
// the cache, and never takes memory on the word of the file.
type runReader struct {
	data  []byte
	width int

	left     int // in the current run
	repeated uint32
	isPacked bool
	// group holds the eight packed numbers among which the last read ended.
	group   [8]uint32
	pending []uint32
}

func (r *runReader) read(into []uint32) error {
	for len(into) > 0 {
		n := min(r.left, len(into))
		switch {
		case len(r.pending) > 0:
			n = copy(into, r.pending)
			r.pending = r.pending[n:]
		case n == 0:
			if err := r.nextRun(); err != nil {
				return err
			}
		case !r.isPacked:
			r.left -= n
			for i := range into[:n] {
				into[i] = r.repeated
			}
		case n < len(r.group):
			r.unpack(r.group[:])
			r.pending, n = r.group[:], 0
		default:
			n &^= 7
			r.unpack(into[:n])
		}
		into = into[n:]
	}
	return nil
}

// skipRepeats skips count numbers if they are all this one, in one run.
func (r *runReader) skipRepeats(number uint32, count int) bool {
	if r.left == 0 && len(r.pending) == 0 && r.nextRun() != nil {
		return false
	}
	if r.isPacked || r.repeated != number || r.left < count {
		return false
	}
	r.left -= count
	return true
}

func (r *runReader) nextRun() error {
	header, n := binary.Uvarint(r.data)
	if n <= 0 || header>>32 > 0 || r.width > 32 {
		return errShortPage
	}
	r.data = r.data[n:]
	r.left, r.repeated, r.isPacked = int(header>>1), 0, header&1 == 1
	if r.isPacked {
		// Some writers leave out the padding of the last run.
		if r.isPacked = r.width > 0; r.isPacked {
			r.left = min(r.left, (len(r.data)+r.width-1)/r.width)
		}
		r.left *= 8
		return nil
	}
	size := (r.width + 7) / 8
	if size > len(r.data) {
		r.left = 0
		return errShortPage
	}
	for i, b := range r.data[:size] {
		r.repeated |= uint32(b) << (8 * i)
	}
	r.data = r.data[size:]
	return nil
}

// unpack reads a multiple of eight numbers.
func (r *runReader) unpack(into []uint32) {
	size := len(into) / 8 * r.width
	packed := r.data
	// The vector code reads past the end.
	if cap(packed) < size+bitpack.PaddingInt32 {
		packed = append(make([]byte, 0, size+bitpack.PaddingInt32), packed...)
	}
	bitpack.Unpack(into, packed[:size+bitpack.PaddingInt32], uint(r.width))
	r.data, r.left = r.data[min(size, len(r.data)):], r.left-len(into)
}
