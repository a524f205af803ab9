package filter

import (
	"math"
	"slices"

	"logkiln/internal/batch"
)

// Filter is a condition compiled for one schema. It serves one goroutine at a time.
type Filter struct {
	test  test
	every []int32 // 0, 1, 2, …
}

// test finds the rows for which a condition is TRUE. Bind moves every NOT down to the leaves,
// so that no test has to tell FALSE from NULL.
type test interface {
	// keep writes those of the ascending rows that pass to the start of into, and returns them.
	// Into is at least as long as rows, and may be rows itself.
	keep(b *batch.Batch, rows, into []int32) []int32
}

// Bind checks the condition's names and types, and compiles it for batches of the schema.
// Times without an offset are in the schema's zone.
func (e *Expr) Bind(schema batch.Schema) (*Filter, error) {
	if e == nil {
		return &Filter{test: always}, nil
	}
	t, err := newCompiler(schema).compile(e, false)
	if err != nil {
		return nil, err
	}
	return &Filter{test: t}, nil
}

// Rows returns the rows for which the condition is TRUE, ascending, reusing into.
// It reads only the columns of the condition's Fields; the others may be nil.
func (f *Filter) Rows(b *batch.Batch, into []int32) []int32 {
	for len(f.every) < b.Rows {
		f.every = append(f.every, int32(len(f.every)))
	}
	return f.test.keep(b, f.every[:b.Rows], batch.Resized(into, b.Rows))
}

// Bounds returns an inclusive range in which an int, time or date field lies in every row that
// passes. Low is above high where no row can. A row may pass with NULL in the field only where
// the range is all of int64.
func (e *Expr) Bounds(schema batch.Schema, field string) (low, high int64) {
	column, unknown := schema.Index(field)
	f, err := e.Bind(schema)
	// A float's keys are not its values, and some files may have the same field as an int.
	if unknown != nil || err != nil || schema.Fields[column].Type == batch.Float {
		return math.MinInt64, math.MaxInt64
	}
	s := bounds(f.test, column)
	return s.low, s.high
}

func bounds(t test, column int) span {
	switch t := t.(type) {
	case allOf:
		common := everything
		for _, term := range t {
			s := bounds(term, column)
			common = span{max(common.low, s.low), min(common.high, s.high)}
		}
		return common
	case *anyOf:
		hull := nothing
		for _, term := range t.terms {
			if s := bounds(term, column); s.low <= s.high {
				hull = span{min(hull.low, s.low), max(hull.high, s.high)}
			}
		}
		return hull
	case *inSpan:
		if t.column == column && !t.not {
			return t.span
		}
	case *inNumbers:
		if t.column == column && !t.not {
			return span{slices.Min(t.members), slices.Max(t.members)}
		}
	}
	return everything
}

// allOf gives each term only the rows that passed those before it.
type allOf []test

// anyOf gives each term only the rows that failed those before it.
type anyOf struct {
	terms          []test
	failed, passed []int32
}

var always test = allOf(nil)

func never() test { return &anyOf{} }

func (t allOf) keep(b *batch.Batch, rows, into []int32) []int32 {
	if len(t) == 0 {
		return into[:copy(into, rows)]
	}
	for _, term := range t {
		rows = term.keep(b, rows, into)
	}
	return rows
}

func (t *anyOf) keep(b *batch.Batch, rows, into []int32) []int32 {
	t.failed = append(t.failed[:0], rows...)
	for _, term := range t.terms {
		t.passed = term.keep(b, t.failed, batch.Resized(t.passed, len(t.failed)))
		t.failed = without(t.failed, t.passed, t.failed)
	}
	return without(rows, t.failed, into)
}

// without writes the rows that are not among some, which is a subset of them, to into.
func without(rows, some, into []int32) []int32 {
	n, i := 0, 0
	for found := 0; found < len(some); i++ {
		row := rows[i]
		same := count(row == some[found])
		into[n] = row
		n += 1 - same
		found += same
	}
	return into[:n+copy(into[n:], rows[i:])]
}

// count compiles to no branch. Whether a row passes is hard to predict, so every loop here
// writes each row and then moves on by count.
func count(passes bool) int {
	if passes {
		return 1
	}
	return 0
}

type isNull struct {
	column int
	not    bool
}

func (t isNull) keep(b *batch.Batch, rows, into []int32) []int32 {
	null, n := b.Columns[t.column].Null, 0
	for _, row := range rows {
		into[n] = row
		n += count(null[row] != t.not)
	}
	return into[:n]
}

// present returns a column and those of the rows that are not NULL in it.
func present(b *batch.Batch, column int, rows, into []int32) (*batch.Column, []int32) {
	c := b.Columns[column]
	if c.AnyNull() {
		rows = isNull{column, true}.keep(b, rows, into)
	}
	return c, rows
}
