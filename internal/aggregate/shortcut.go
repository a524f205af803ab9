package aggregate

import (
	"slices"

	"logkiln/internal/batch"
)

// shortcut takes rows straight to their records in a table, where the key is nothing, a small integer
// or a Dict's code: it remembers the record of each such number. Other rows go the usual way.
type shortcut struct {
	limit int // on the length of targets
	dict  *batch.Dict
	// targets is indexed by one more than the number, with 0 for NULL. It has the decoy for the unknown.
	targets []uint32
	indexes [stepRecords]uint64
	rest    []int32
	// asking has the indexes of the rows in rest, until the table has found their records.
	asking []uint64
}

// newShortcut returns nil for a shape that can have none.
func newShortcut(s *shape, memory int) *shortcut {
	if len(s.keys) > 1 || len(s.keys) == 1 && slices.Contains([]batch.Type{batch.Float, batch.Time, batch.Duration}, s.keys[0].typ) {
		return nil
	}
	return &shortcut{limit: memory / 4}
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
	indexes := c.indexes[:len(rows)]
	if len(s.keys) == 0 {
		return true
	}
	column := columns[s.keys[0].column]
	nulls := column.Null
	if column.Type != batch.Text {
		values := column.Int[:len(nulls)]
		for i, row := range rows {
			// A negative number must not land on NULL's index.
			indexes[i] = (uint64(values[row]) + present(nulls[row])) | uint64(values[row]>>63)
		}
		return true
	}
	if column.Dict == nil {
		return false
	}
	if column.Dict != c.dict {
		c.dict = column.Dict
		c.forget()
	}
	codes := column.Codes[:len(nulls)]
	for i, row := range rows {
		indexes[i] = uint64(codes[row]) + present(nulls[row])
	}
	return true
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
