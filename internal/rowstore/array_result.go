package rowstore

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
)

// group is a slot that has rows.
type group struct {
	slot  uint64
	count int64
}

// value returns a group's count if measure is -1, and else that measure.
func (c *arrayCounter) value(g group, measure int) (value int64, null bool) {
	if measure < 0 {
		return g.count, false
	}
	f, cells := c.figures[measure], c.cells[int(g.slot)*c.stride:]
	if f.distinct == nil {
		return cells[f.sumAt], g.count == 0 || f.nullsAt > 0 && cells[f.nullsAt] == g.count
	}
	for _, word := range c.seen[measure] {
		value += int64(bits.OnesCount64(word))
	}
	return value - int64(c.seen[measure][0]&1), false // NULL is no value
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

func compareKeys(keys []axis, a, b group) int {
	for _, key := range keys {
		m, n := key.numberOf(a.slot), key.numberOf(b.slot)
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

// ranking keeps the best groups of each value of Per, as aggregate.Query specifies.
type ranking struct {
	*arrayCounter
	measure       int
	best          []leaders // by the number of the value of Per
	groups, total int64
}

// leaders has up to twice the limit. Once it has been cut, only a group before cutoff can win.
type leaders struct {
	groups []group
	cutoff *group
}

func (c *arrayCounter) newRanking() *ranking {
	return &ranking{arrayCounter: c, measure: slices.Index(c.schema.Names(), c.RankedBy()) - len(c.keys) - 1, best: make([]leaders, c.perSlots)}
}

func (r *ranking) order(a, b group) int {
	x, xNull := r.value(a, r.measure)
	y, yNull := r.value(b, r.measure)
	switch {
	case r.ByKey || x == y && xNull == yNull:
		return compareKeys(r.keys[len(r.Per):], a, b)
	case xNull != yNull:
		return nullLast(xNull, yNull)
	}
	return cmp.Compare(y, x)
}

func (r *ranking) add(g group) {
	value, _ := r.value(g, r.measure)
	r.groups, r.total = r.groups+1, r.total+value
	r.offer(g)
}

func (r *ranking) offer(g group) {
	l := &r.best[0]
	if len(r.Per) > 0 {
		l = &r.best[g.slot/r.keys[len(r.Per)-1].weight]
	}
	if l.cutoff == nil || r.order(g, *l.cutoff) < 0 {
		if l.groups = append(l.groups, g); len(l.groups) == 2*r.Limit {
			r.cut(l)
		}
	}
}

func (r *ranking) cut(l *leaders) {
	if slices.SortFunc(l.groups, r.order); r.Limit > 0 && len(l.groups) > r.Limit {
		l.groups, l.cutoff = l.groups[:r.Limit], &l.groups[r.Limit-1]
	}
}

func (c *arrayCounter) rank(threads int) *ranking {
	all := c.newRanking()
	if c.list == nil {
		for slot := range c.slots {
			if count := c.cells[int(slot)*c.stride]; count > 0 || len(c.keys) == 0 {
				all.add(group{slot, count})
			}
		}
		return all
	}
	shares := make([]*ranking, threads)
	var counting sync.WaitGroup
	for i := range shares {
		counting.Go(func() {
			shares[i] = c.newRanking()
			c.list.count(i, threads, shares[i].add)
		})
	}
	counting.Wait()
	for _, share := range shares {
		all.groups, all.total = all.groups+share.groups, all.total+share.total
		for _, l := range share.best {
			for _, g := range l.groups {
				all.offer(g)
			}
		}
	}
	return all
}

func (c *arrayCounter) result(threads int) aggregate.Result {
	r := c.rank(threads)
	var rows []group
	for i := range r.best {
		r.cut(&r.best[i])
		rows = append(rows, r.best[i].groups...)
	}
	slices.SortStableFunc(rows, func(a, b group) int { return compareKeys(c.keys[:len(c.Per)], a, b) })
	result := aggregate.Result{Rows: batch.Of(c.schema, c.batchOf(rows)), Groups: r.groups}
	if r.measure < 0 || c.figures[r.measure].distinct == nil {
		result.Total = float64(r.total)
	}
	return result
}

func (c *arrayCounter) batchOf(groups []group) *batch.Batch {
	b := batch.New(c.schema.Fields)
	b.Rows = len(groups)
	for i, column := range b.Columns {
		column.Resize(b.Rows)
		for row, g := range groups {
			if i >= len(c.keys) {
				column.Int[row], column.Null[row] = c.value(g, i-len(c.keys)-1)
				continue
			}
			switch key, n := c.keys[i], c.keys[i].numberOf(g.slot); {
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
