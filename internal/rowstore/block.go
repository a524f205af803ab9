package rowstore

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"unsafe"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

type block struct {
	from    io.ReaderAt
	offset  int64
	rows    int
	columns []packedColumn
}

// packedColumn locates a column in its block: each value less low, in width bytes, and then any
// NULL flags or literals.
type packedColumn struct {
	start, length int
	width         int
	// low and high bound the values that are not NULL.
	low, high int64
	// offMinutes says that some value is no whole number of minutes.
	offMinutes bool
}

type unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

func (d *draft) pack(packed []byte) ([]byte, []packedColumn) {
	columns := make([]packedColumn, len(d.columns))
	scratch := make([]uint64, d.rows)
	for i, c := range d.columns {
		p := packedColumn{start: len(packed), low: math.MaxInt64, high: math.MinInt64}
		anyNull := slices.Contains(c.null, true)
		for row, value := range c.values {
			if !anyNull || !c.null[row] {
				p.low, p.high = min(p.low, value), max(p.high, value)
			}
		}
		p.offMinutes = slices.ContainsFunc(c.values, func(value int64) bool { return value%clock.Minute != 0 })
		switch span := uint64(p.high - p.low); {
		case span <= math.MaxUint8:
			p.width = narrow[uint8](scratch, c.values, p.low)
		case span <= math.MaxUint16:
			p.width = narrow[uint16](scratch, c.values, p.low)
		case span <= math.MaxUint32:
			p.width = narrow[uint32](scratch, c.values, p.low)
		default:
			p.width = narrow[uint64](scratch, c.values, p.low)
		}
		packed = append(append(packed, batch.As[byte](scratch)[:p.width*d.rows]...), c.literals...)
		if anyNull {
			packed = append(packed, batch.As[byte](c.null)...)
		}
		p.length = len(packed) - p.start
		columns[i] = p
	}
	return packed, columns
}

func narrow[T unsigned](scratch []uint64, values []int64, low int64) (width int) {
	into := batch.As[T](scratch)[:len(values)]
	for i, value := range values {
		into[i] = T(value - low)
	}
	return int(unsafe.Sizeof(T(0)))
}

// columnReader unpacks one field of block after block. The column's text is valid until the next read.
type columnReader struct {
	field     int
	dict      *batch.Dict
	codesOnly bool
	buffer    []uint64 // words, so that values of any width are aligned
	column    batch.Column
}

// read unpacks the given rows, or all if rows is nil.
func (r *columnReader) read(b *block, rows []int32) error {
	p, c := b.columns[r.field], &r.column
	r.buffer = batch.Resized(r.buffer, (p.length+7)/8)
	packed := batch.As[byte](r.buffer)[:p.length]
	if _, err := b.from.ReadAt(packed, b.offset+int64(p.start)); err != nil {
		return err
	}
	values, rest := packed[:p.width*b.rows], packed[p.width*b.rows:]
	if len(rest) > 0 && rows != nil {
		err := r.read(b, nil)
		c.Gather(c, rows)
		return err
	}
	count := b.rows
	if rows != nil {
		count = len(rows)
	}
	if c.Type == batch.Text && r.codesOnly {
		c.Codes = batch.Resized(c.Codes, count)
		widen(c.Codes, values, p, rows)
		return nil
	}
	c.Resize(count)
	switch c.Type {
	case batch.Text:
		c.Codes = batch.Resized(c.Codes, count)
		widen(c.Codes, values, p, rows)
		r.spell(rest)
		return nil
	case batch.Float:
		widen(batch.As[int64](c.Float), values, p, rows)
	default:
		widen(c.Int, values, p, rows)
	}
	for row, null := range rest {
		if null != 0 {
			c.SetNull(row)
		}
	}
	return nil
}

func (r *columnReader) spell(literals []byte) {
	c, values := &r.column, r.dict.Values
	text, null := c.Text[:len(c.Codes)], c.Null[:len(c.Codes)]
	for row, code := range c.Codes {
		text[row], null[row] = values[code], code == nullCode
	}
	if len(literals) == 0 {
		c.Dict = r.dict
		return
	}
	for row, code := range c.Codes {
		if code == literalCode {
			length, skip := binary.Uvarint(literals)
			text[row], literals = batch.View(literals[skip:][:length]), literals[skip+int(length):]
		}
	}
}

func widen[To uint32 | int64](into []To, values []byte, p packedColumn, rows []int32) {
	switch p.width {
	case 1:
		widenFrom(into, values, To(p.low), rows)
	case 2:
		widenFrom(into, batch.As[uint16](values), To(p.low), rows)
	case 4:
		widenFrom(into, batch.As[uint32](values), To(p.low), rows)
	default:
		widenFrom(into, batch.As[uint64](values), To(p.low), rows)
	}
}

func widenFrom[To uint32 | int64, From unsigned](into []To, values []From, low To, rows []int32) {
	if rows == nil {
		for i, value := range values[:len(into)] {
			into[i] = To(value) + low
		}
	}
	for i, row := range rows {
		into[i] = To(values[row]) + low
	}
}
