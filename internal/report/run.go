package report

import (
	"context"
	"errors"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/sink"
)

// Run computes the panels from rows, which have the fields of Fields. The results are valid until
// release is called.
func (r *Report) Run(ctx context.Context, rows batch.Stream, options aggregate.Options) (results []sink.Result, release func() error, err error) {
	if r.visits != nil {
		options.Memory /= 2 // Finish takes the other half
	}
	computed, releaseComputed, err := aggregate.Run(ctx, rows, r.queries, options)
	if err != nil {
		return nil, nil, err
	}
	results, releaseResults, err := r.Finish(ctx, computed, options)
	if err != nil {
		return nil, nil, errors.Join(err, releaseComputed())
	}
	return results, func() error { return errors.Join(releaseResults(), releaseComputed()) }, nil
}

// Finish turns the results of Queries, wherever they were computed, into those of Tables. These
// are valid as long as computed is, and until release is called.
func (r *Report) Finish(ctx context.Context, computed []aggregate.Result, options aggregate.Options) (results []sink.Result, release func() error, err error) {
	results, release = make([]sink.Result, len(r.tables)), func() error { return nil }
	if at := r.timelineAt(); at >= 0 {
		// The step comes from all rows together, so that every value of --per has the same one.
		minutes, err := batch.Collect(ctx, computed[r.minutesAt].Rows)
		if err != nil {
			return nil, nil, err
		}
		timeline := newTimeline(computed[r.sources[at].at].Rows, r.per, minutes, r.span)
		results[at] = sink.Result{Rows: timeline, Total: float64(timeline.rows)}
	}
	var ofVisits []aggregate.Result
	if len(r.visitQueries) > 0 {
		if ofVisits, release, err = aggregate.Run(ctx, r.visits.Visits(computed[r.visitsAt].Rows), r.visitQueries, options); err != nil {
			return nil, nil, err
		}
	}
	for i, source := range r.sources {
		from := computed
		if source.ofVisits {
			from = ofVisits
		}
		if result := from[source.at]; i != r.timelineAt() {
			results[i] = sink.Result{Rows: result.Rows, Groups: result.Groups, Total: result.Total}
		}
	}
	return results, release, nil
}
