package rowstore

import (
	"math"
	"slices"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/filter"
)

// maxSlots is where clearing and reading an array comes to cost more than hashing the rows.
const maxSlots = 1 << 23

// arrayQuery is a query whose every possible group has a slot in an array, so that a row costs an
// addition and no hashing. It may count, sum integers and, if it has no keys, count distinct values.
type arrayQuery struct {
	aggregate.Query
	schema batch.Schema
	keys   []axis
	slots  int
	// A slot is stride numbers: the count, and then those of the figures.
	stride  int
	figures []figure // one for each measure
}

// axis numbers all the values that a column can have, with 0 for NULL.
type axis struct {
	column int
	size   int
	// Text has its codes. A number n is low + (n-1)*unit.
	dict      *batch.Dict
	low, unit int64
}

type figure struct {
	column int
	// A sum's place in the slot, and that of its count of NULLs, or 0 if the column has none.
	sumAt, nullsAt int
	// distinct is set in place of those for a count of distinct values.
	distinct *axis
}

// extent is what the blocks of a selection say of a column.
type extent struct {
	low, high, rows     int64
	hasRest, offMinutes bool
}

func (s *Selection) extentOf(column int) extent {
	e := extent{low: math.MaxInt64, high: math.MinInt64}
	for _, b := range s.blocks {
		p := b.columns[s.fields[column]]
		e.low, e.high, e.rows = min(e.low, p.low), max(e.high, p.high), e.rows+int64(b.rows)
		e.hasRest, e.offMinutes = e.hasRest || p.length > p.width*b.rows, e.offMinutes || p.offMinutes
	}
	if e.low > e.high {
		e.low, e.high = 0, 0
	}
	return e
}

func (s *Selection) axisOf(name string) (axis, bool) {
	column, _ := s.schema.Index(name)
	e := s.extentOf(column)
	a := axis{column: column, low: e.low, unit: 1}
	switch kind := s.schema.Fields[column].Type; {
	case kind == batch.Text:
		a.dict, a.size = s.dicts[s.fields[column]], int(e.high)+1
		return a, !e.hasRest
	case kind == batch.Float:
		return a, false
	case !e.offMinutes:
		a.unit = clock.Minute
	}
	steps := uint64(e.high-e.low) / uint64(a.unit)
	a.size = int(steps) + 2
	return a, steps < maxSlots
}

// planArray returns nil for a query that an array cannot answer.
func planArray(query aggregate.Query, rows *Selection) *arrayQuery {
	schema, err := query.Schema(rows.schema)
	q := &arrayQuery{Query: query, schema: schema, slots: 1, stride: 1}
	if err != nil || len(query.Per) > 0 || query.Sequences || slices.Contains(query.By, query.RankedBy()) {
		return nil
	}
	for _, name := range query.By {
		key, ok := rows.axisOf(name)
		if q.keys, q.slots = append(q.keys, key), q.slots*key.size; !ok || q.slots > maxSlots {
			return nil
		}
	}
	for _, measure := range query.Measures {
		column, _ := rows.schema.Index(measure.Field)
		f, e := figure{column: column}, rows.extentOf(column)
		mayOverflow := max(math.Abs(float64(e.low)), math.Abs(float64(e.high)))*float64(e.rows) > 1<<62
		switch values, ok := rows.axisOf(measure.Field); {
		case measure.Kind == aggregate.Distinct && len(q.keys) == 0 && ok:
			f.distinct = &values
		case measure.Kind != aggregate.Sum || schema.Fields[len(query.By)+1+len(q.figures)].Type == batch.Float || mayOverflow:
			return nil
		case e.hasRest:
			f.sumAt, f.nullsAt, q.stride = q.stride, q.stride+1, q.stride+2
		default:
			f.sumAt, q.stride = q.stride, q.stride+1
		}
		q.figures = append(q.figures, f)
	}
	return q
}

// bytes is the memory of one counter.
func (q *arrayQuery) bytes() int64 {
	bytes := 8 * q.slots * q.stride
	for _, f := range q.figures {
		if f.distinct != nil {
			bytes += f.distinct.size / 8
		}
	}
	return int64(bytes)
}

// arrayCounter is one worker's share of a query.
type arrayCounter struct {
	*arrayQuery
	filter *filter.Filter
	cells  []int64
	seen   [][]uint64 // for each distinct figure, a bit for each value

	rows    []int32
	numbers []uint32
}

func (q *arrayQuery) newCounter(input batch.Schema) *arrayCounter {
	c := &arrayCounter{arrayQuery: q, cells: make([]int64, q.slots*q.stride), seen: make([][]uint64, len(q.figures))}
	c.filter, _ = q.Where.Bind(input) // Query.Schema has bound it once
	for i, f := range q.figures {
		if f.distinct != nil {
			c.seen[i] = make([]uint64, f.distinct.size/64+1)
		}
	}
	return c
}

// number makes each row's number that of its value on one more axis.
func (a axis) number(numbers []uint32, column *batch.Column, rows []int32) {
	numbers, size := numbers[:len(rows)], uint32(a.size)
	if a.dict != nil {
		codes := column.Codes
		for i, row := range rows {
			numbers[i] = numbers[i]*size + codes[row]
		}
		return
	}
	values, null := column.Int, column.Null
	for i, row := range rows {
		n := uint64(values[row] - a.low)
		if a.unit != 1 {
			n /= uint64(clock.Minute)
		}
		if n++; null[row] {
			n = 0
		}
		numbers[i] = numbers[i]*size + uint32(n)
	}
}

func (c *arrayCounter) add(b *batch.Batch) {
	c.rows = c.filter.Rows(b, c.rows)
	c.numbers = batch.Resized(c.numbers, len(c.rows))
	rows, numbers, cells, stride := c.rows, c.numbers[:len(c.rows)], c.cells, c.stride
	clear(numbers)
	if len(c.keys) == 0 {
		c.addToOnlySlot(b)
		return
	}
	for _, key := range c.keys {
		key.number(numbers, b.Columns[key.column], rows)
	}
	for _, slot := range numbers {
		cells[int(slot)*stride]++
	}
	for _, f := range c.figures {
		values, sums := b.Columns[f.column].Int, cells[f.sumAt:]
		for i, row := range rows {
			sums[int(numbers[i])*stride] += values[row]
		}
		c.countNulls(f, b)
	}
}

// addToOnlySlot adds in a register, where additions to one cell would each wait for the last.
func (c *arrayCounter) addToOnlySlot(b *batch.Batch) {
	c.cells[0] += int64(len(c.rows))
	for i, f := range c.figures {
		if f.distinct != nil {
			f.distinct.number(c.numbers, b.Columns[f.column], c.rows)
			seen := c.seen[i]
			for _, n := range c.numbers {
				seen[n/64] |= 1 << (n % 64)
			}
			clear(c.numbers)
			continue
		}
		values, sum := b.Columns[f.column].Int, int64(0)
		for _, row := range c.rows {
			sum += values[row]
		}
		c.cells[f.sumAt] += sum
		c.countNulls(f, b)
	}
}

func (c *arrayCounter) countNulls(f figure, b *batch.Batch) {
	if column := b.Columns[f.column]; f.nullsAt > 0 && column.AnyNull() {
		for i, row := range c.rows {
			if column.Null[row] {
				c.cells[int(c.numbers[i])*c.stride+f.nullsAt]++
			}
		}
	}
}

func (c *arrayCounter) merge(other *arrayCounter) {
	for i, cell := range other.cells {
		c.cells[i] += cell
	}
	for i, seen := range other.seen {
		for j, bits := range seen {
			c.seen[i][j] |= bits
		}
	}
}
