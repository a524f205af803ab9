package visits

import (
	"context"
	"errors"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
)

// twoStages computes sequences from a log, walks them, and answers a last query from what that
// gives. The result is valid until release is called.
func twoStages(ctx context.Context, log batch.Stream, sequences aggregate.Query, walk func(batch.Stream) batch.Stream,
	last aggregate.Query, options aggregate.Options) (result aggregate.Result, release func() error, err error) {
	options.Memory /= 2
	first, releaseFirst, err := aggregate.Run(ctx, log, []aggregate.Query{sequences}, options)
	if err != nil {
		return result, nil, err
	}
	second, release, err := aggregate.Run(ctx, walk(first[0].Rows), []aggregate.Query{last}, options)
	if err != nil {
		return result, nil, errors.Join(err, releaseFirst())
	}
	if err := releaseFirst(); err != nil {
		return result, nil, errors.Join(err, release())
	}
	return second[0], release, nil
}

// reordered is some columns of a stream, chosen by name.
type reordered struct {
	from   batch.Stream
	schema batch.Schema
}

func (r reordered) Schema() batch.Schema { return r.schema }

func (r reordered) Run(ctx context.Context, to batch.Consumer) error {
	var columns []int
	for _, name := range r.schema.Names() {
		at, err := r.from.Schema().Index(name)
		if err != nil {
			return err
		}
		columns = append(columns, at)
	}
	return r.from.Run(ctx, wrapper{to, func(next batch.Worker) batch.Worker {
		return &reorderer{Worker: next, columns: columns}
	}})
}

type reorderer struct {
	batch.Worker
	columns []int
	out     batch.Batch
}

func (r *reorderer) Write(b *batch.Batch) error {
	r.out.Rows, r.out.Columns = b.Rows, r.out.Columns[:0]
	for _, at := range r.columns {
		r.out.Columns = append(r.out.Columns, b.Columns[at])
	}
	return r.Worker.Write(&r.out)
}
