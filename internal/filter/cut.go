package filter

import "logkiln/internal/batch"

// CutRange splits a conjunction into the terms that say no more than that an int, time or date
// field lies in a range, and the rest. Bounds gives exactly that range for the first.
func (e *Expr) CutRange(schema batch.Schema, field string) (ranged, rest *Expr) {
	if e != nil && e.op == "AND" {
		for _, term := range e.terms {
			more, other := term.CutRange(schema, field)
			ranged, rest = And(ranged, more), And(rest, other)
		}
		return ranged, rest
	}
	column, unknown := schema.Index(field)
	if f, err := e.Bind(schema); unknown == nil && err == nil {
		if t, isSpan := f.test.(*inSpan); isSpan && t.column == column && !t.not && t.span != everything {
			return e, nil
		}
	}
	return nil, e
}
