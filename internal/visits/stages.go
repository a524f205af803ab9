package visits

import (
	"context"
	"errors"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
)

// twoStages computes sequences from a log, and then a result from those. The result is valid until
// release is called.
func twoStages(ctx context.Context, log batch.Stream, query aggregate.Query, options aggregate.Options,
	second func(sequences batch.Stream, options aggregate.Options) (batch.Stream, func() error, error),
) (result batch.Stream, release func() error, err error) {
	options.Memory /= 2
	first, releaseFirst, err := aggregate.Run(ctx, log, []aggregate.Query{query}, options)
	if err != nil {
		return nil, nil, err
	}
	if result, release, err = second(first[0].Rows, options); err != nil {
		return nil, nil, errors.Join(err, releaseFirst())
	}
	if err := releaseFirst(); err != nil {
		return nil, nil, errors.Join(err, release())
	}
	return result, release, nil
}
