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
