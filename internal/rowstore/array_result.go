package rowstore

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
)

// value returns a slot's count if measure is -1, and else that measure.
func (c *arrayCounter) value(slot, measure int) (value int64, null bool) {
	cells := c.cells[slot*c.stride:]
	if measure < 0 {
		return cells[0], false
	}
	f := c.figures[measure]
	if f.distinct == nil {
		return cells[f.sumAt], cells[0] == 0 || f.nullsAt > 0 && cells[f.nullsAt] == cells[0]
	}
	for _, word := range c.seen[measure] {
		value += int64(bits.OnesCount64(word))
	}
	return value - int64(c.seen[measure][0]&1), false // NULL is no value
}

// numberOn returns a slot's number on the axis of a key.
func (c *arrayCounter) numberOn(slot, key int) int {
	for _, later := range c.keys[key+1:] {
		slot /= later.size
	}
	return slot % c.keys[key].size
}

func nullLast(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func (c *arrayCounter) compareKeys(a, b int) int {
	for i, key := range c.keys {
		m, n := c.numberOn(a, i), c.numberOn(b, i)
		switch {
		case m == n:
		case m == 0 || n == 0:
			return nullLast(m == 0, n == 0)
		case key.dict != nil:
			return strings.Compare(key.dict.Values[m], key.dict.Values[n])
		default:
			return cmp.Compare(m, n)
		}
	}
	return 0
}

// result ranks the slots that have rows, as aggregate.Query specifies.
func (c *arrayCounter) result() aggregate.Result {
	rank := slices.Index(c.schema.Names(), c.RankedBy())
	measure := rank - len(c.keys) - 1
	order := func(a, b int) int {
		x, xNull := c.value(a, measure)
		y, yNull := c.value(b, measure)
		if byFigure := cmp.Or(nullLast(xNull, yNull), cmp.Compare(y, x)); byFigure != 0 && !c.ByKey {
			return byFigure
		}
		return c.compareKeys(a, b)
	}
	var best []int
	var groups, total int64
	cutoff := -1
	cut := func() {
		if slices.SortFunc(best, order); c.Limit > 0 && len(best) > c.Limit {
			best, cutoff = best[:c.Limit], best[c.Limit-1]
		}
	}
	for slot := range c.slots {
		if c.cells[slot*c.stride] == 0 && len(c.keys) > 0 {
			continue
		}
		value, _ := c.value(slot, measure)
		groups, total = groups+1, total+value
		if cutoff < 0 || order(slot, cutoff) < 0 {
			if best = append(best, slot); len(best) == 2*c.Limit {
				cut()
			}
		}
	}
	cut()
	result := aggregate.Result{Rows: batch.Of(c.schema, c.batchOf(best)), Groups: groups}
	if measure < 0 || c.figures[measure].distinct == nil {
		result.Total = float64(total)
	}
	return result
}

func (c *arrayCounter) batchOf(slots []int) *batch.Batch {
	b := batch.New(c.schema.Fields)
	b.Rows = len(slots)
	for i, column := range b.Columns {
		column.Resize(b.Rows)
		for row, slot := range slots {
			if i >= len(c.keys) {
				column.Int[row], column.Null[row] = c.value(slot, i-len(c.keys)-1)
				continue
			}
			switch key, n := c.keys[i], c.numberOn(slot, i); {
			case n == 0:
				column.SetNull(row)
			case key.dict != nil:
				column.Text[row] = key.dict.Values[n]
			default:
				column.Int[row] = key.low + int64(n-1)*key.unit
			}
		}
	}
	return b
}
