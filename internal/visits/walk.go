package visits

import (
	"cmp"
	"context"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

// The first columns of the sequences that are walked.
const (
	visitorColumn = 0
	timeColumn    = 1
)

// walker turns the rows of one visitor after another, in time order, into rows of its own.
type walker interface {
	// step is given each row. First says that it is a visitor's first, and that end was called.
	step(r row, first bool)
	// end follows a visitor's last row.
	end()
	// kept returns the rows that the walker remembers, to be copied before their batch is reused.
	kept() []*row
}

// walk is the stream of what walkers make of the result of an aggregate.Query with Sequences.
type walk struct {
	sequences batch.Stream
	schema    batch.Schema
	newWalker func(out *batch.Batch) walker
}

func (w walk) Schema() batch.Schema { return w.schema }

func (w walk) Run(ctx context.Context, to batch.Consumer) error {
	return w.sequences.Run(ctx, batch.Before(to, func(next batch.Worker) batch.Worker {
		out := batch.New(w.schema.Fields)
		return &walkWorker{next: next, out: out, walker: w.newWalker(out)}
	}))
}

type walkWorker struct {
	next   batch.Worker
	out    *batch.Batch
	walker walker
	last   row // the previous one of this part, if any
}

func (w *walkWorker) Write(b *batch.Batch) error {
	for i := range b.Rows {
		r := row{b, i}
		first := w.last.batch == nil || !r.sameVisitor(w.last)
		if first && w.last.batch != nil {
			w.walker.end()
		}
		w.walker.step(r, first)
		w.last = r
	}
	for _, r := range append(w.walker.kept(), &w.last) {
		if r.batch == b {
			*r = r.clone()
		}
	}
	return w.flush()
}

func (w *walkWorker) Cut() (func() error, error) {
	if w.last.batch != nil {
		w.walker.end()
		w.last = row{}
	}
	if err := w.flush(); err != nil {
		return nil, err
	}
	return w.next.Cut()
}

func (w *walkWorker) flush() error {
	if w.out.Rows == 0 {
		return nil
	}
	defer empty(w.out)
	return w.next.Write(w.out)
}

func empty(b *batch.Batch) {
	b.Rows = 0
	for _, column := range b.Columns {
		column.Resize(0)
	}
}

// row is a place in a batch.
type row struct {
	batch *batch.Batch
	index int
}

func (r row) time() int64 { return r.batch.Columns[timeColumn].Int[r.index] }

// count returns how many rows of the log this one stands for.
func (r row) count() int64 { return r.batch.Columns[len(r.batch.Columns)-1].Int[r.index] }

func (r row) sameVisitor(other row) bool {
	if column := r.batch.Columns[visitorColumn]; column.Type == batch.Text {
		return column.Text[r.index] == other.batch.Columns[visitorColumn].Text[other.index]
	}
	return r.compareAt(other, visitorColumn) == 0
}

// compare orders rows by some columns, with NULL last.
func (r row) compare(other row, columns []int) int {
	for _, column := range columns {
		if order := r.compareAt(other, column); order != 0 {
			return order
		}
	}
	return 0
}

func (r row) compareAt(other row, column int) int {
	a, i, b, j := r.batch.Columns[column], r.index, other.batch.Columns[column], other.index
	switch {
	case a.Null[i] || b.Null[j]:
		return cmp.Compare(boolValue(a.Null[i]), boolValue(b.Null[j]))
	case a.Type == batch.Text:
		return strings.Compare(a.Text[i], b.Text[j])
	case a.Type == batch.Float:
		return cmp.Compare(spill.OrderFloat(a.Float[i]), spill.OrderFloat(b.Float[j]))
	}
	return cmp.Compare(a.Int[i], b.Int[j])
}

func (r row) clone() row {
	copied := &batch.Batch{Rows: 1}
	for i, from := range r.batch.Columns {
		column := &batch.Column{Type: from.Type}
		if r.appendTo(column, i); column.Type == batch.Text {
			column.Text[0] = strings.Clone(column.Text[0])
		}
		copied.Columns = append(copied.Columns, column)
	}
	return row{batch: copied}
}

// appendTo appends one of the row's values to a column, sharing its text.
func (r row) appendTo(to *batch.Column, column int) {
	from := r.batch.Columns[column]
	to.Null = append(to.Null, from.Null[r.index])
	switch to.Type {
	case batch.Text:
		to.Text = append(to.Text, from.Text[r.index])
	case batch.Float:
		to.Float = append(to.Float, from.Float[r.index])
	default:
		to.Int = append(to.Int, from.Int[r.index])
	}
}

func appendInt(to *batch.Column, value int64) {
	to.Null, to.Int = append(to.Null, false), append(to.Int, value)
}

func boolValue(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
