package aggregate

import (
	"slices"

	"logkiln/internal/batch"
)

// plan is a query, resolved against its input.
type plan struct {
	Query
	schema batch.Schema
	// shapes has the groups first, and then the (group, value) pairs of each distinct measure.
	shapes []*shape
	// figures has one for each measure.
	figures []figure
	// rank is the ranking column of the result.
	rank int
	// cut holds the groups and totals that imported blocks stand for, if those were cut to their top.
	cut *census
}

func newPlan(query Query, input batch.Schema) (*plan, error) {
	schema, err := query.Schema(input)
	if err != nil {
		return nil, err
	}
	names := input.Names()
	var keys []int
	for _, name := range slices.Concat(query.Per, query.By) {
		keys = append(keys, slices.Index(names, name))
	}
	groups := newShape(input, keys)
	p := &plan{Query: query, schema: schema, shapes: []*shape{groups}, rank: slices.Index(schema.Names(), query.RankedBy())}
	if query.Sequences {
		groups.route = 1
	}
	for _, measure := range query.Measures {
		column := slices.Index(names, measure.Field)
		state := groups.addState(stateKindOf(measure.Kind, input.Fields[column].Type), column)
		p.figures = append(p.figures, figure{state: state, kind: measure.Kind, input: input.Fields[column].Type})
		if measure.Kind == Distinct && !slices.ContainsFunc(p.shapes[1:], func(pairs *shape) bool { return pairs.adds == state }) {
			pairs := newShape(input, append(slices.Clone(keys), column))
			pairs.adds = state
			p.shapes = append(p.shapes, pairs)
		}
	}
	// Pairs count their rows anyway, which may be all that the groups would learn from the scan.
	if len(p.shapes) > 1 && len(p.shapes)-1 == len(groups.states) {
		p.shapes[1].givesCount, groups.skipsScan = true, true
	}
	return p, nil
}

func (p *plan) groups() *shape { return p.shapes[0] }

// rankFigure returns the measure that is ranked by, or nil if that is the count or a key.
func (p *plan) rankFigure() *figure {
	if i := p.rank - len(p.groups().keys) - 1; i >= 0 {
		return &p.figures[i]
	}
	return nil
}
