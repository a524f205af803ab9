package warehouse

import (
	"bytes"

	"github.com/parquet-go/bitpack/unsafecast"

	"logkiln/internal/batch"
)

// pileBytes of rows give each day of a year a block that is worth a read. Tests lower it.
var pileBytes = 8 << 20

// pile is a copy of scattered rows of one origin, on their way to the scratch file.
type pile struct {
	scratch *scratch
	origin  Origin
	size    int
	columns []pileColumn
	// byDay has the rows of each day, in order.
	byDay map[int64]*[]int32
	count int

	// Spare memory for finish.
	order   []int32
	numbers []int64
	nulls   []bool
	starts  []uint32
	out     []byte
}

type pileColumn struct {
	nulls   []bool
	anyNull bool
	// numbers are as in a block. The texts that have no code are in bytes, from starts on.
	numbers []int64
	starts  []uint32
	bytes   []byte

	// recode has the shared code of each value of dict that has been used, or else 0.
	dict   *batch.Dict
	recode []int64
}

func (s *scratch) newPile() *pile {
	return &pile{scratch: s, columns: make([]pileColumn, len(s.fields)), byDay: map[int64]*[]int32{}}
}

func (p *pile) rows() int { return p.count }

func (p *pile) add(b *batch.Batch, origin Origin, days []int64) {
	for row, day := range days {
		rows := p.byDay[day]
		if rows == nil {
			rows = new([]int32)
			p.byDay[day] = rows
		}
		*rows = append(*rows, int32(p.count+row))
	}
	p.origin, p.count, p.size = origin, p.count+b.Rows, 0
	for i, from := range b.Columns {
		c := &p.columns[i]
		c.nulls, c.anyNull = append(c.nulls, from.Null...), c.anyNull || from.AnyNull()
		switch from.Type {
		case batch.Text:
			p.addTexts(i, from)
		case batch.Float:
			c.numbers = append(c.numbers, unsafecast.Slice[int64](from.Float)...)
		default:
			c.numbers = append(c.numbers, from.Int...)
		}
		p.size += 9*len(c.numbers) + 4*len(c.starts) + len(c.bytes)
	}
}

func (p *pile) addTexts(column int, from *batch.Column) {
	c := &p.columns[column]
	if from.Dict != nil {
		if c.dict != from.Dict {
			c.dict, c.recode = from.Dict, c.recode[:0]
		}
		c.recode = append(c.recode, make([]int64, len(c.dict.Values)-len(c.recode))...)
	}
	first := len(c.numbers)
	c.numbers, c.starts = append(c.numbers, make([]int64, len(from.Text))...), append(c.starts, make([]uint32, len(from.Text))...)
	numbers, starts := c.numbers[first:], c.starts[first:]
	for row, text := range from.Text {
		if from.Null[row] {
			continue
		}
		if from.Dict != nil {
			code := &c.recode[from.Codes[row]]
			if *code == 0 {
				*code = p.scratch.code(column, text)
			}
			if *code > 0 {
				numbers[row] = *code << 1
				continue
			}
		}
		numbers[row], starts[row] = int64(len(text))<<1|1, uint32(len(c.bytes))
		c.bytes = append(c.bytes, text...)
	}
}

// finish writes a block for each day from firstDay on, counts the rows of the others, and empties the pile.
func (p *pile) finish(firstDay int64) (pieces []piece, tooOld int64, err error) {
	if p.count == 0 {
		return nil, 0, nil
	}
	p.order = p.order[:0]
	for day, rows := range p.byDay {
		switch {
		case len(*rows) == 0:
			delete(p.byDay, day)
		case day < firstDay:
			tooOld += int64(len(*rows))
		default:
			p.order, pieces = append(p.order, *rows...), append(pieces, piece{day: day, block: block{rows: int32(len(*rows)), origin: p.origin}})
		}
		*rows = (*rows)[:0]
	}
	// A column at a time, since only one fits in the processor's cache.
	for i := range p.columns {
		p.sort(&p.columns[i])
	}
	p.out = p.out[:0]
	first := 0
	for i := range pieces {
		b, start := &pieces[i].block, len(p.out)
		p.appendBlock(first, first+int(b.rows))
		b.offset, b.size, first = int64(start), int32(len(p.out)-start), first+int(b.rows)
	}
	for i := range p.columns {
		c := &p.columns[i]
		c.nulls, c.anyNull, c.numbers, c.starts, c.bytes = c.nulls[:0], false, c.numbers[:0], c.starts[:0], c.bytes[:0]
	}
	p.count, p.size = 0, 0
	offset, err := p.scratch.append(p.out)
	for i := range pieces {
		pieces[i].block.offset += offset
	}
	return pieces, tooOld, err
}

// sort puts a column's rows in the pile's order.
func (p *pile) sort(c *pileColumn) {
	if c.numbers, p.numbers = batch.Gather(p.numbers, c.numbers, p.order), c.numbers; c.anyNull {
		c.nulls, p.nulls = batch.Gather(p.nulls, c.nulls, p.order), c.nulls
	}
	if len(c.bytes) > 0 {
		c.starts, p.starts = batch.Gather(p.starts, c.starts, p.order), c.starts
	}
}

func (p *pile) appendBlock(from, to int) {
	for i := range p.columns {
		c := &p.columns[i]
		if nulls := unsafecast.Slice[byte](c.nulls[from:to]); c.anyNull && bytes.IndexByte(nulls, 1) >= 0 {
			p.out = append(append(p.out, 1), nulls...)
		} else {
			p.out = append(p.out, 0)
		}
		p.out = appendPacked(p.out, c.numbers[from:to])
		if len(c.bytes) == 0 {
			continue
		}
		for row, n := range c.numbers[from:to] {
			if n&1 == 1 {
				p.out = append(p.out, c.bytes[c.starts[from+row]:][:n>>1]...)
			}
		}
	}
}
