package aggregate

import (
	"math/bits"

	"logkiln/internal/batch"
)

// shortcut takes rows straight to their records in a table, where the keys are none, or small integers
// and Dicts' codes: it remembers the record of each combination. Other rows go the usual way.
type shortcut struct {
	limit int // on the length of targets
	axes  []axis
	// targets has the decoy for what is unknown. Its index has some bits for each key, the first lowest.
	targets []uint32
	numbers [stepRecords]uint64
	indexes [stepRecords]uint64
	rest    []int32
	// asking has the indexes of the rows in rest, until the table has found their records.
	asking []uint64
}

// axis is a key's share of an index. Its number is one more than the integer or code, or 0 for NULL.
type axis struct {
	dict *batch.Dict
	bits int // of the largest number so far; the last key has all that are left
}

// tooLarge is above any limit, and still fits an index when it is shifted.
const tooLarge = 1<<31 - 1

// newShortcut returns nil for a shape that can have none.
func newShortcut(s *shape, memory int) *shortcut {
	for _, k := range s.keys {
		if k.typ == batch.Float || k.typ == batch.Time || k.typ == batch.Duration {
			return nil
		}
	}
	return &shortcut{limit: memory / 4, axes: make([]axis, len(s.keys))}
}

// take merges the rows whose records it knows into the table, and returns the others. There are at
// most stepRecords.
func (c *shortcut) take(t *table, b *builder, columns []*batch.Column, rows []int32) (rest []int32) {
	s, indexes, targets := t.shape, c.indexes[:len(rows)], t.work.targets[:len(rows)]
	if !c.index(s, columns, rows) {
		return rows
	}
	missed := countKnown(targets, indexes, c.targets, addressOf(t.records))
	if len(s.states) > 0 && missed < len(rows) {
		b.records = batch.Resized(b.records, len(rows)*s.fixed)
		for i := range rows {
			t.work.starts[i] = uint32(i * s.fixed)
		}
		for _, state := range s.states {
			state.start(b.records, s.fixed, columns[state.column], rows)
		}
		t.accumulateStates(b.records, len(rows))
	}
	if missed == 0 {
		return nil
	}
	c.rest, c.asking = c.rest[:0], indexes[:0]
	for i, target := range targets {
		if target == 0 {
			c.rest, c.asking = append(c.rest, rows[i]), append(c.asking, indexes[i])
		}
	}
	return c.rest
}

// index sets the rows' indexes, and reports whether they have any.
func (c *shortcut) index(s *shape, columns []*batch.Column, rows []int32) bool {
	shift := 0
	for i, k := range s.keys {
		column := columns[k.column]
		if shift += c.axes[i].bits; k.typ == batch.Text && column.Dict == nil || shift >= bits.Len(uint(c.limit)) {
			return false
		}
	}
	indexes, numbers := c.indexes[:len(rows)], c.numbers[:len(rows)]
	shift = 0
	for i, k := range s.keys {
		a, column := &c.axes[i], columns[k.column]
		if column.Dict != a.dict {
			a.dict = column.Dict
			c.forget()
		}
		if i == 0 {
			numbers = indexes
		}
		used := bits.Len64(number(numbers, column, rows))
		if i < len(s.keys)-1 && used > a.bits {
			a.bits = used
			c.forget()
			return false
		}
		if numbers = c.numbers[:len(rows)]; i > 0 {
			for j, n := range numbers {
				indexes[j] |= n << (shift & 63)
			}
		}
		shift += a.bits
	}
	return true
}

// number sets the rows' numbers on an axis, and returns all their bits.
func number(numbers []uint64, column *batch.Column, rows []int32) (all uint64) {
	nulls := column.Null
	if numbers = numbers[:len(rows)]; column.Type == batch.Text {
		codes := column.Codes[:len(nulls)]
		for i, row := range rows {
			n := uint64(codes[row]) + present(nulls[row])
			numbers[i], all = n, all|n
		}
		return all
	}
	values := column.Int[:len(nulls)]
	for i, row := range rows {
		n := min(uint64(values[row]), tooLarge) + present(nulls[row])
		numbers[i], all = n, all|n
	}
	return all
}

//go:noinline
func countKnown(targets []uint32, indexes []uint64, known []uint32, records address) (missed int) {
	for i, index := range indexes[:len(targets)] {
		var target uint32
		if index < uint64(len(known)) {
			target = known[index]
		}
		targets[i] = target
		*records.word(uintptr(target)) += oneRow
		missed += int((uint64(target) - 1) >> 63)
	}
	return missed
}

// learn is given the targets of the table's last step, which may be those of the rows that take returned.
func (c *shortcut) learn(targets []uint32) {
	asking := c.asking
	if c.asking = nil; len(asking) != len(targets) {
		return
	}
	for i, index := range asking {
		if index < uint64(c.limit) {
			if missing := int(index) + 1 - len(c.targets); missing > 0 {
				c.targets = append(c.targets, make([]uint32, missing)...)
			}
			c.targets[index] = targets[i]
		}
	}
}

func (c *shortcut) forget() { c.targets = c.targets[:0] }
