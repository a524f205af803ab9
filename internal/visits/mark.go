package visits

import (
	"context"
	"fmt"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
)

// firstByColumn follows the visitor and the time.
const firstByColumn = 2

// marked is the rows of a log that are a step of a funnel. Its columns are the visitor, the time, the
// fields of By, and an integer with a bit for each step that the row is. They are named by their
// position, so that no field of the log can clash with them.
type marked struct {
	log     batch.Stream
	steps   []*filter.Expr
	carried []int
	schema  batch.Schema
}

func (f *Funnel) mark(log batch.Stream) (*marked, error) {
	m := &marked{log: log, steps: f.options.Steps}
	var fields []batch.Field
	for i, name := range f.carried() {
		at, err := log.Schema().Index(name)
		if err != nil {
			return nil, err
		}
		m.carried, fields = append(m.carried, at), append(fields, batch.Field{Name: fmt.Sprint(i), Type: log.Schema().Fields[at].Type})
	}
	m.schema = log.Schema().With(append(fields, batch.Field{Name: "steps", Type: batch.Int}))
	return m, nil
}

func (m *marked) Schema() batch.Schema { return m.schema }

func (m *marked) Run(ctx context.Context, to batch.Consumer) error {
	return m.log.Run(ctx, batch.Before(to, func(next batch.Worker) batch.Worker {
		return &marker{Worker: next, marked: m, out: batch.New(m.schema.Fields)}
	}))
}

type marker struct {
	batch.Worker
	*marked
	filters []*filter.Filter
	bits    batch.Column
	rows    []int32
	out     *batch.Batch
}

func (m *marker) Write(b *batch.Batch) error {
	for _, step := range m.steps[len(m.filters):] {
		bound, err := step.Bind(m.log.Schema())
		if err != nil {
			return err
		}
		m.filters = append(m.filters, bound)
	}
	m.bits.Type = batch.Int
	m.bits.Resize(b.Rows)
	clear(m.bits.Int)
	for step, matcher := range m.filters {
		m.rows = matcher.Rows(b, m.rows[:0])
		for _, row := range m.rows {
			m.bits.Int[row] |= 1 << step
		}
	}
	m.rows = m.rows[:0]
	for row, steps := range m.bits.Int {
		if steps != 0 {
			m.rows = append(m.rows, int32(row))
		}
	}
	m.out.Rows = len(m.rows)
	for i, at := range m.carried {
		m.out.Columns[i].Gather(b.Columns[at], m.rows)
	}
	m.out.Columns[len(m.carried)].Gather(&m.bits, m.rows)
	return m.Worker.Write(m.out)
}
