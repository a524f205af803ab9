package batch

import "context"

// Project returns some columns of a stream, by their positions, under another schema.
func Project(from Stream, columns []int, schema Schema) Stream {
	return projection{from, columns, schema}
}

type projection struct {
	from    Stream
	columns []int
	schema  Schema
}

func (p projection) Schema() Schema { return p.schema }

func (p projection) Run(ctx context.Context, to Consumer) error {
	return p.from.Run(ctx, Before(to, func(next Worker) Worker { return &projector{Worker: next, columns: p.columns} }))
}

type projector struct {
	Worker
	columns []int
	out     Batch
}

func (w *projector) Write(b *Batch) error {
	w.out.Rows, w.out.Columns = b.Rows, w.out.Columns[:0]
	for _, column := range w.columns {
		w.out.Columns = append(w.out.Columns, b.Columns[column])
	}
	return w.Worker.Write(&w.out)
}

// Before returns a consumer that puts a worker of wrap's making before each of another's.
func Before(to Consumer, wrap func(next Worker) Worker) Consumer { return wrapper{to, wrap} }

type wrapper struct {
	Consumer
	wrap func(next Worker) Worker
}

func (w wrapper) NewWorker() Worker { return w.wrap(w.Consumer.NewWorker()) }
