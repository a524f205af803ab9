package derive

import (
	"errors"
	"fmt"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/format"
)

// defineOwn follows a field's definition in its format.
func (c *Catalog) defineOwn(field *format.Field) (*node, error) {
	n, err := c.sourceOf(field)
	if err != nil {
		return nil, err
	}
	if n.Type != batch.Text {
		if field.Part != "" || field.Match != "" || len(field.Decode) > 0 || field.Default != "" || field.Type != batch.Text && field.Type != n.Type {
			return nil, fmt.Errorf("it is made from a value of type %s, and only text can be cut up or given a type", n.Type)
		}
		return n, nil
	}
	if field.Part != "" {
		if n, err = partOf(n, field.Part); err != nil {
			return nil, err
		}
	}
	if field.Match != "" {
		if n, err = matchOf(n, field.Match, field.Group); err != nil {
			return nil, err
		}
	}
	for _, name := range field.Decode {
		if n, err = decoded(n, name); err != nil {
			return nil, err
		}
	}
	if field.Default != "" {
		n = withDefault(n, field.Default)
	}
	return c.typed(n, field)
}

func (c *Catalog) sourceOf(field *format.Field) (*node, error) {
	switch {
	case field.Absent:
		return nullNode(batch.Text), nil
	case field.Key != "" && field.ParserKey() == "" || len(field.From) > 0 && field.When != "":
		return nil, errors.New("give one of key, from and when")
	case field.When != "":
		return c.condition(field.When)
	case len(field.From) == 0:
		return c.keyNode(field.ParserKey()), nil
	}
	sources, err := c.nodesOf(field.From)
	if err != nil {
		return nil, err
	}
	as := sources[0].Type
	switch {
	case slices.ContainsFunc(sources, func(n *node) bool { return n.Type != as }):
		return nil, errors.New("the fields that it is made from differ in type")
	case field.Sum && as != batch.Int && as != batch.Duration:
		return nil, errors.New("sum adds ints or durations")
	case field.Join != "" && as != batch.Text:
		return nil, errors.New("join joins text")
	case field.Sum:
		return computed(as, stateless(sum), sources...), nil
	}
	return combined(sources, field.Join), nil
}

func (c *Catalog) nodesOf(names []string) ([]*node, error) {
	nodes := make([]*node, len(names))
	for i, name := range names {
		var err error
		if nodes[i], err = c.node(name); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// combined joins the values that are not NULL, or without a separator takes the first.
func combined(sources []*node, separator string) *node {
	present := slices.DeleteFunc(slices.Clone(sources), func(n *node) bool { return n.absent })
	switch {
	case len(present) == 0:
		return sources[0]
	case len(present) == 1:
		return present[0]
	case separator == "":
		return computed(present[0].Type, stateless(firstOf), present...)
	}
	return computed(batch.Text, func(e *Evaluator) step { return joiner(&e.arena, separator) }, present...)
}

func firstOf(in []*batch.Column, out *batch.Column, rows int) {
	for row := range rows {
		from := in[0]
		for i := 1; from.Null[row] && i < len(in); i++ {
			from = in[i]
		}
		switch out.Null[row] = from.Null[row]; out.Type {
		case batch.Text:
			out.Text[row] = from.Text[row]
		case batch.Float:
			out.Float[row] = from.Float[row]
		default:
			out.Int[row] = from.Int[row]
		}
	}
}

func joiner(arena *batch.Arena, separator string) step {
	return func(in, out []*batch.Column, rows int) error {
		out[0].Resize(rows)
		for row := range rows {
			size := 0
			for _, column := range in {
				size += len(column.Text[row]) + len(separator)
			}
			joined, null := arena.Reserve(size), true
			for _, column := range in {
				if column.Null[row] {
					continue
				}
				if !null {
					joined = append(joined, separator...)
				}
				joined, null = append(joined, column.Text[row]...), false
			}
			out[0].Text[row], out[0].Null[row] = arena.Keep(joined), null
		}
		return nil
	}
}

func sum(in []*batch.Column, out *batch.Column, rows int) {
	clear(out.Int)
	for _, column := range in {
		for row := range rows {
			if out.Int[row] += column.Int[row]; column.Null[row] || out.Null[row] {
				out.SetNull(row)
			}
		}
	}
}

func withDefault(text *node, value string) *node {
	return computed(batch.Text, stateless(func(in []*batch.Column, out *batch.Column, _ int) {
		copy(out.Text, in[0].Text)
		for row, null := range in[0].Null {
			if null {
				out.Text[row] = value
			}
		}
	}), text)
}

// condition returns a bool that is true where the expression is, and false elsewhere.
func (c *Catalog) condition(text string) (*node, error) {
	expr, err := filter.Parse(text)
	if err != nil {
		return nil, err
	}
	inputs, err := c.nodesOf(expr.Fields())
	if err != nil {
		return nil, err
	}
	schema := c.schemaOf(expr.Fields(), inputs)
	if _, err := expr.Bind(schema); err != nil {
		return nil, err
	}
	return computed(batch.Bool, func(*Evaluator) step {
		bound, err := expr.Bind(schema)
		var passed []int32
		return func(in, out []*batch.Column, rows int) error {
			if err != nil {
				return err
			}
			out[0].Resize(rows)
			clear(out[0].Int)
			passed = bound.Rows(&batch.Batch{Rows: rows, Columns: in}, passed)
			for _, row := range passed {
				out[0].Int[row] = 1
			}
			return nil
		}
	}, inputs...), nil
}

func (c *Catalog) schemaOf(names []string, nodes []*node) batch.Schema {
	schema := batch.Schema{Zone: c.options.Zone}
	for i, n := range nodes {
		schema.Fields = append(schema.Fields, batch.Field{Name: names[i], Type: n.Type})
	}
	return schema
}
