package derive

import (
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/geo"
	"logkiln/internal/usage"
)

// Plan computes some fields of the rows that meet a condition. What the condition does not need
// is computed for those rows alone. A Plan does not change, so goroutines may share it.
type Plan struct {
	// Inputs are the parser's keys, or the stored columns, that an evaluator is to be given.
	Inputs []batch.Field
	// UsesPlaces says that some field is a place.
	UsesPlaces bool

	columns       []*node
	inputColumns  []int
	early, late   []*recipe
	where         *filter.Expr
	whereSchema   batch.Schema
	whereColumns  []int
	carried       []int // computed early and used late
	outputColumns []int
}

// Plan returns the plan for some fields of a schema. Those that the catalog lacks, as where
// files of several formats are read together, are NULL.
func (c *Catalog) Plan(offered batch.Schema, names []string, where *filter.Expr) (*Plan, error) {
	return c.plan(names, where, func(name string) (*node, error) {
		i, err := offered.Index(name)
		if err != nil {
			return nil, err
		}
		if n := c.offered[name]; n != nil {
			return n, nil
		}
		return nullNode(offered.Fields[i].Type), nil
	})
}

// PlanWithin is Plan for what the format itself asks, which may name its internal fields.
func (c *Catalog) PlanWithin(names []string, where *filter.Expr) (*Plan, error) {
	plan, err := c.plan(names, where, c.node)
	if err != nil {
		return nil, usage.Errorf("format %s: %w", c.format.Name, err)
	}
	return plan, nil
}

func (c *Catalog) plan(names []string, where *filter.Expr, find func(string) (*node, error)) (*Plan, error) {
	all := slices.Concat(where.Fields(), names)
	nodes := make([]*node, len(all))
	for i, name := range all {
		var err error
		if nodes[i], err = find(name); err != nil {
			return nil, err
		}
	}
	tested, outputs := nodes[:len(where.Fields())], nodes[len(where.Fields()):]
	p := &Plan{where: where, whereSchema: c.schemaOf(all, tested)}
	p.UsesPlaces = slices.ContainsFunc(all, func(name string) bool { return slices.Contains(geo.Fields, name) && c.format.Field(name) == nil })
	if where != nil {
		if _, err := where.Bind(p.whereSchema); err != nil {
			return nil, err
		}
	}
	for _, n := range nodes {
		p.need(n)
	}
	for _, n := range tested {
		p.whereColumns = append(p.whereColumns, p.column(n))
		p.schedule(&p.early, n)
	}
	// Whether any time of a file parses must not hang on the few rows that a condition keeps.
	if times := c.nodes[c.format.Roles.Time]; slices.Contains(p.columns, times) {
		p.schedule(&p.early, times)
	}
	for _, n := range outputs {
		p.outputColumns = append(p.outputColumns, p.column(n))
		p.schedule(&p.late, n)
	}
	for i, n := range p.columns {
		usedLate := slices.Contains(outputs, n) || slices.ContainsFunc(p.late, func(r *recipe) bool { return slices.Contains(r.inputs, n) })
		if usedLate && !slices.Contains(p.late, n.recipe) {
			p.carried = append(p.carried, i)
		}
	}
	return p, nil
}

func (p *Plan) column(n *node) int { return slices.Index(p.columns, n) }

func (p *Plan) need(n *node) {
	if slices.Contains(p.columns, n) {
		return
	}
	p.columns = append(p.columns, n)
	if n.recipe == nil {
		p.Inputs = append(p.Inputs, batch.Field{Name: n.input, Type: n.Type})
		p.inputColumns = append(p.inputColumns, len(p.columns)-1)
		return
	}
	for _, input := range n.recipe.inputs {
		p.need(input)
	}
}

// schedule appends a column's recipe after those that it needs.
func (p *Plan) schedule(stage *[]*recipe, n *node) {
	if n.recipe == nil || slices.Contains(p.early, n.recipe) || slices.Contains(p.late, n.recipe) {
		return
	}
	for _, input := range n.recipe.inputs {
		p.schedule(stage, input)
	}
	*stage = append(*stage, n.recipe)
}

// InputNames returns the names of Inputs.
func (p *Plan) InputNames() []string { return batch.Schema{Fields: p.Inputs}.Names() }
