package filter

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

// Every type but text is compared by key: an int64 that sorts as the value does.

// span is the keys from low to high, both included.
type span struct{ low, high int64 }

var (
	everything = span{math.MinInt64, math.MaxInt64}
	nothing    = span{math.MaxInt64, math.MinInt64}
)

// floatKey sorts as DuckDB does: -0 equals 0, and NaN equals itself and is above all else.
func floatKey(f float64) int64 {
	switch {
	case math.IsNaN(f):
		return math.MaxInt64
	case f < 0:
		return -int64(math.Float64bits(-f))
	}
	return int64(math.Float64bits(math.Abs(f)))
}

// keyReader gives the keys of a column.
type keyReader struct {
	column int
	floats []int64
}

func (r *keyReader) keys(b *batch.Batch, rows, into []int32) (keys []int64, notNull []int32) {
	c, rows := present(b, r.column, rows, into)
	if c.Type != batch.Float {
		return c.Int, rows
	}
	r.floats = batch.Resized(r.floats, len(c.Float))
	for _, row := range rows {
		r.floats[row] = floatKey(c.Float[row])
	}
	return r.floats, rows
}

// exact returns the value of a number that the lexer has accepted.
func exact(number string) *big.Rat {
	r, _ := new(big.Rat).SetString(number)
	return r
}

var literalExamples = map[batch.Type]string{
	batch.Int:      "a number",
	batch.Float:    "a number",
	batch.Bool:     "TRUE or FALSE",
	batch.Time:     "a time such as '2016-11-10 08:30:00' (--since and --until also take today and 7d)",
	batch.Date:     "a date such as '2016-11-10'",
	batch.Duration: "seconds, or a length such as '250ms'",
}

// number returns a literal's key in a field's type. It need not be whole, nor fit an int64.
func (c compiler) number(f field, v value) (*big.Rat, error) {
	text := strings.TrimSpace(v.text)
	isNumber := text != "" && numberLength(text) == len(text)
	switch f.Type {
	case batch.Int:
		if isNumber {
			return exact(text), nil
		}
	case batch.Float:
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			return big.NewRat(floatKey(n), 1), nil
		}
	case batch.Bool:
		if truth, err := strconv.ParseBool(strings.ToLower(text)); err == nil {
			return big.NewRat(int64(count(truth)), 1), nil
		}
	case batch.Duration:
		if isNumber {
			return new(big.Rat).Mul(exact(text), big.NewRat(int64(time.Second), 1)), nil
		}
		if length, err := time.ParseDuration(text); err == nil {
			return big.NewRat(int64(length), 1), nil
		}
	default:
		stamp, err := readStamp(text)
		switch {
		case err != nil || stamp.NoYear:
		case f.Type == batch.Date:
			return big.NewRat(clock.FloorDiv(stamp.Wall, clock.Day), 1), nil
		default:
			return big.NewRat(c.clock.Resolve(stamp), 1), nil
		}
	}
	return new(big.Rat), fmt.Errorf("%s is of type %s, so it compares with %s", f.Name, f.Type, literalExamples[f.Type])
}

// compareNumber turns every comparison with a literal into one test of a span.
func compareNumber(column int, holds outcomes, point *big.Rat) test {
	t := &inSpan{keyReader: keyReader{column: column}, not: holds.less && holds.greater}
	holds = holds.invertedIf(t.not)
	one := big.NewInt(1)
	floor := new(big.Int).Div(point.Num(), point.Denom())
	ceiling := new(big.Int).Add(floor, big.NewInt(int64(count(!point.IsInt()))))
	low, high := ceiling, floor
	if !holds.equal {
		low, high = new(big.Int).Add(floor, one), new(big.Int).Sub(ceiling, one)
	}
	if holds.less || !low.IsInt64() && low.Sign() < 0 {
		low = big.NewInt(math.MinInt64)
	}
	if holds.greater || !high.IsInt64() && high.Sign() > 0 {
		high = big.NewInt(math.MaxInt64)
	}
	switch {
	case low.Cmp(high) <= 0:
		t.span = span{low.Int64(), high.Int64()}
		return t
	case t.not:
		return isNull{column, true}
	}
	return never()
}

// inSpan holds a span that is not empty.
type inSpan struct {
	keyReader
	span
	not bool
}

func (t *inSpan) keep(b *batch.Batch, rows, into []int32) []int32 {
	keys, rows := t.keys(b, rows, into)
	low, width, not, n := t.low, uint64(t.high-t.low), count(t.not), 0
	for _, row := range rows {
		into[n] = row
		n += count(uint64(keys[row]-low) <= width) ^ not
	}
	return into[:n]
}

// inNumbers holds sorted members, at least one.
type inNumbers struct {
	keyReader
	members []int64
	not     bool
}

func (c compiler) inNumbers(f field, literals []value, not bool) (test, error) {
	t := &inNumbers{keyReader: keyReader{column: f.column}, not: not}
	for _, v := range literals {
		point, err := c.number(f, v)
		if err != nil {
			return nil, err
		}
		if point.IsInt() && point.Num().IsInt64() {
			t.members = append(t.members, point.Num().Int64())
		}
	}
	if t.members == nil {
		return combine(true, constant(not), isNull{f.column, true}), nil
	}
	slices.Sort(t.members)
	return t, nil
}

func (t *inNumbers) keep(b *batch.Batch, rows, into []int32) []int32 {
	keys, rows := t.keys(b, rows, into)
	members, n := t.members, 0
	for _, row := range rows {
		key, at := keys[row], 0
		for left := len(members); left > 1; left -= left / 2 {
			at += left / 2 & -count(members[at+left/2] <= key)
		}
		into[n] = row
		n += count(members[at] == key != t.not)
	}
	return into[:n]
}

// betweenFields compares two fields of each row.
type betweenFields struct {
	left, right int
	holds       outcomes
	order       func(left, right *batch.Column, row int32) int
}

func (c compiler) compareFields(left field, holds outcomes, right field) (test, error) {
	t := betweenFields{left: left.column, right: right.column, holds: holds}
	both := func(types ...batch.Type) bool {
		return slices.Contains(types, left.Type) && slices.Contains(types, right.Type)
	}
	switch {
	case both(batch.Text):
		t.order = func(a, b *batch.Column, row int32) int { return strings.Compare(a.Text[row], b.Text[row]) }
	case left.Type == right.Type && left.Type != batch.Float:
		t.order = func(a, b *batch.Column, row int32) int { return cmp.Compare(a.Int[row], b.Int[row]) }
	case both(batch.Int, batch.Float, batch.Duration):
		t.order = func(a, b *batch.Column, row int32) int {
			return cmp.Compare(floatKey(asFloat(a, row)), floatKey(asFloat(b, row)))
		}
	case both(batch.Time, batch.Date):
		t.order = func(a, b *batch.Column, row int32) int { return cmp.Compare(c.asInstant(a, row), c.asInstant(b, row)) }
	default:
		return nil, fmt.Errorf("%s is of type %s and %s of type %s, which do not compare", left.Name, left.Type, right.Name, right.Type)
	}
	return t, nil
}

func asFloat(c *batch.Column, row int32) float64 {
	switch c.Type {
	case batch.Float:
		return c.Float[row]
	case batch.Duration:
		return float64(c.Int[row]) / float64(time.Second)
	}
	return float64(c.Int[row])
}

func (c compiler) asInstant(column *batch.Column, row int32) int64 {
	if column.Type == batch.Date {
		return c.clock.StartOf(column.Int[row])
	}
	return column.Int[row]
}

func (t betweenFields) keep(b *batch.Batch, rows, into []int32) []int32 {
	left, rows := present(b, t.left, rows, into)
	right, rows := present(b, t.right, rows, into)
	n := 0
	for _, row := range rows {
		into[n] = row
		n += count(t.holds.has(t.order(left, right, row)))
	}
	return into[:n]
}
