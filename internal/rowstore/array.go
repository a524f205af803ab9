package rowstore

import (
	"math"
	"slices"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

const (
	// maxSlots is where clearing and reading an array comes to cost more than listing the rows.
	maxSlots = 1 << 23
	// maxPerSlots bounds the rankings that a query keeps at once.
	maxPerSlots = 1 << 16
)

// arrayQuery is a query whose every possible group has a slot in an array, so that a row costs an
// addition and no hashing. It may count, sum integers and, if it has no keys, count distinct values.
type arrayQuery struct {
	aggregate.Query
	schema batch.Schema
	keys   []axis
	// slots and perSlots count the values that the keys can have together: all, and those of Per.
	slots, perSlots uint64
	// listedRows is set where there are too many slots, and each row's is listed instead.
	listedRows int64
	// A slot is stride numbers: the count, and then those of the figures.
	stride  int
	figures []figure // one for each measure
}

// axis numbers all the values that a column can have, with 0 for NULL.
type axis struct {
	column int
	size   uint64
	// weight is what a step on this axis adds to a slot.
	weight uint64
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
		a.dict, a.size = s.dicts[s.fields[column]], uint64(e.high)+1
		return a, !e.hasRest
	case kind == batch.Float:
		return a, false
	case !e.offMinutes:
		a.unit = clock.Minute
	}
	steps := uint64(e.high-e.low) / uint64(a.unit)
	a.size = steps + 2
	return a, steps < math.MaxUint32
}

// planArray returns nil for a query that an array cannot answer.
func planArray(query aggregate.Query, rows *Selection) *arrayQuery {
	schema, err := query.Schema(rows.schema)
	q := &arrayQuery{Query: query, schema: schema, slots: 1, perSlots: 1, stride: 1}
	names := slices.Concat(query.Per, query.By)
	if err != nil || query.Sequences || slices.Contains(names, query.RankedBy()) {
		return nil
	}
	for i, name := range names {
		key, ok := rows.axisOf(name)
		if !ok || key.size > math.MaxInt64/q.slots {
			return nil
		}
		if q.keys, q.slots = append(q.keys, key), q.slots*key.size; i < len(query.Per) {
			q.perSlots = q.slots
		}
	}
	for i, weight := 0, q.slots; i < len(q.keys); i++ {
		weight /= q.keys[i].size
		q.keys[i].weight = weight
	}
	if q.perSlots > maxPerSlots || q.slots > maxSlots && (len(query.Measures) > 0 || query.Limit == 0) {
		return nil
	}
	if q.slots > maxSlots {
		q.listedRows = rows.extentOf(0).rows
	}
	for _, measure := range query.Measures {
		column, _ := rows.schema.Index(measure.Field)
		f, e := figure{column: column}, rows.extentOf(column)
		mayOverflow := max(math.Abs(float64(e.low)), math.Abs(float64(e.high)))*float64(e.rows) > 1<<62
		switch values, ok := rows.axisOf(measure.Field); {
		case measure.Kind == aggregate.Distinct && len(q.keys) == 0 && ok && values.size <= 64*maxSlots:
			f.distinct = &values
		case measure.Kind != aggregate.Sum || schema.Fields[len(names)+1+len(q.figures)].Type == batch.Float || mayOverflow:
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

// bytes is the memory that so many counters take together.
func (q *arrayQuery) bytes(counters int) int64 {
	if q.slots > maxSlots {
		return 8 * (q.listedRows + int64(counters)*chunkSlots<<partitionBits)
	}
	bytes := 8 * q.slots * uint64(q.stride)
	for _, f := range q.figures {
		if f.distinct != nil {
			bytes += f.distinct.size / 8
		}
	}
	return int64(bytes) * int64(counters)
}
