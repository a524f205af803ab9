package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/sink"
	"logkiln/internal/suggest"
	"logkiln/internal/usage"
)

// choice is one item of --fields.
type choice struct{ field, as string }

func parseChoices(items []string) ([]choice, error) {
	var choices []choice
	for _, item := range items {
		field, as, _ := strings.Cut(item, ":")
		c := choice{strings.TrimSpace(field), strings.TrimSpace(cmp.Or(as, field))}
		if c.field == "" || slices.ContainsFunc(choices, func(earlier choice) bool { return earlier.as == c.as }) {
			return nil, usage.Errorf("--fields: column %d needs a name of its own, as in ip,time:seen", len(choices)+1)
		}
		choices = append(choices, c)
	}
	return choices, nil
}

// projection chooses, orders and renames a table's columns.
type projection struct {
	columns []int
	names   []string
}

// project applies --fields to tables. Each keeps those of the chosen columns that it has.
func project(tables []sink.Table, choices []choice) ([]sink.Table, []projection, error) {
	projected, projections := slices.Clone(tables), make([]projection, len(tables))
	var known []string
	for i, table := range tables {
		p, out := &projections[i], &projected[i]
		out.Per, out.RankedBy = nil, ""
		for _, c := range choices {
			column := slices.Index(table.Schema.Names(), c.field)
			if column < 0 {
				continue
			}
			if slices.Contains(table.Per, c.field) && len(out.Per) == len(p.columns) {
				out.Per = append(out.Per, c.as)
			}
			if c.field == table.RankedBy {
				out.RankedBy = c.as
			}
			p.columns, p.names = append(p.columns, column), append(p.names, c.as)
		}
		out.Schema = p.schema(table.Schema)
		known = append(known, table.Schema.Names()...)
	}
	for _, c := range choices {
		if !slices.Contains(known, c.field) {
			return nil, nil, fmt.Errorf("--fields: %w", &suggest.UnknownError{Kind: "column", Name: c.field, Known: slices.Compact(slices.Sorted(slices.Values(known)))})
		}
	}
	for i, table := range tables {
		if len(projections[i].columns) == 0 {
			return nil, nil, usage.Errorf("--fields leaves the panel %s no column; --panel chooses the panels", table.Name)
		}
	}
	return projected, projections, nil
}

func (p *projection) schema(from batch.Schema) batch.Schema {
	fields := make([]batch.Field, len(p.columns))
	for i, column := range p.columns {
		fields[i] = from.Fields[column]
		fields[i].Name = p.names[i]
	}
	return from.With(fields)
}

type projectedStream struct {
	*projection
	from batch.Stream
}

func (s projectedStream) Schema() batch.Schema { return s.schema(s.from.Schema()) }

func (s projectedStream) Run(ctx context.Context, to batch.Consumer) error {
	return batch.Project(s.from, s.columns, s.Schema()).Run(ctx, to)
}
