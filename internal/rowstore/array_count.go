package rowstore

import (
	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/filter"
)

// arrayCounter is one worker's share of a query.
type arrayCounter struct {
	*arrayQuery
	filter *filter.Filter
	cells  []int64
	list   *slotList  // in place of cells
	seen   [][]uint64 // for each distinct figure, a bit for each value

	rows    []int32
	numbers []uint64
}

func (q *arrayQuery) newCounter(input batch.Schema) *arrayCounter {
	c := &arrayCounter{arrayQuery: q, seen: make([][]uint64, len(q.figures))}
	if q.slots > maxSlots {
		c.list = new(slotList)
	} else {
		c.cells = make([]int64, int(q.slots)*q.stride)
	}
	c.filter, _ = q.Where.Bind(input) // Query.Schema has bound it once
	for i, f := range q.figures {
		if f.distinct != nil {
			c.seen[i] = make([]uint64, f.distinct.size/64+1)
		}
	}
	return c
}

func (a axis) numberOf(slot uint64) uint64 { return slot / a.weight % a.size }

// number makes each row's number that of its value on one more axis.
func (a axis) number(numbers []uint64, column *batch.Column, rows []int32) {
	numbers, size := numbers[:len(rows)], a.size
	if a.dict != nil {
		codes := column.Codes
		for i, row := range rows {
			numbers[i] = numbers[i]*size + uint64(codes[row])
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
		numbers[i] = numbers[i]*size + n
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
	if c.list != nil {
		c.list.add(numbers)
		return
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
	if c.list != nil {
		c.list.merge(other.list)
	}
	for i, cell := range other.cells {
		c.cells[i] += cell
	}
	for i, seen := range other.seen {
		for j, bits := range seen {
			c.seen[i][j] |= bits
		}
	}
}
