package rowstore

import (
	"context"
	"errors"
	"slices"
	"sync"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
)

// Answers are the results of some queries. They are valid until Release is called.
type Answers struct {
	Results []aggregate.Result
	// Rows is how many rows the queries were asked of.
	Rows    int64
	Release func() error
}

// aggregateOnce makes one pass, and leaves to package aggregate all that cannot be counted in an array.
func (s Snapshot) aggregateOnce(ctx context.Context, where *filter.Expr, queries []aggregate.Query, options aggregate.Options) (*Answers, error) {
	var fields []string
	for _, query := range queries {
		fields = append(fields, query.Fields()...)
	}
	selection, err := s.Select(slices.Compact(slices.Sorted(slices.Values(fields))), where, options.Threads)
	if err != nil {
		return nil, err
	}
	both := &tee{schema: selection.schema}
	arrays := make([]*arrayQuery, len(queries))
	var others []aggregate.Query
	var spelt []string
	room := options.Memory / 2
	for i, query := range queries {
		if a := planArray(query, selection); a != nil && a.bytes(selection.threads) <= room {
			room -= a.bytes(selection.threads)
			arrays[i], both.arrays, spelt = a, append(both.arrays, a), append(spelt, query.Where.Fields()...)
		} else {
			others, spelt = append(others, query), append(spelt, query.Fields()...)
		}
	}
	selection.codesOnly = func(field string) bool { return !slices.Contains(spelt, field) }
	options.Memory -= options.Memory/2 - room
	if both.set, err = aggregate.New(selection.schema, others, options); err != nil {
		return nil, err
	}
	if err := selection.Run(ctx, both); err != nil {
		return nil, errors.Join(err, both.set.Close())
	}
	computed, err := both.set.Results(ctx)
	if err != nil {
		return nil, errors.Join(err, both.set.Close())
	}
	answers := &Answers{Release: both.set.Close}
	for _, worker := range both.workers {
		answers.Rows += worker.rows
	}
	for _, a := range arrays {
		if a == nil {
			answers.Results, computed = append(answers.Results, computed[0]), computed[1:]
			continue
		}
		at := slices.Index(both.arrays, a)
		total := both.workers[0].counters[at]
		for _, worker := range both.workers[1:] {
			total.merge(worker.counters[at])
		}
		answers.Results = append(answers.Results, total.result(selection.threads))
	}
	return answers, nil
}

// tee feeds the arrays and the set.
type tee struct {
	schema batch.Schema
	arrays []*arrayQuery
	set    *aggregate.Set

	mutex   sync.Mutex
	workers []*teeWorker
}

func (t *tee) PartBytes() int { return 0 }

func (t *tee) NewWorker() batch.Worker {
	w := &teeWorker{Worker: t.set.NewWorker()}
	for _, a := range t.arrays {
		w.counters = append(w.counters, a.newCounter(t.schema))
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.workers = append(t.workers, w)
	return w
}

type teeWorker struct {
	batch.Worker
	counters []*arrayCounter
	rows     int64
}

func (w *teeWorker) Write(b *batch.Batch) error {
	w.rows += int64(b.Rows)
	for _, counter := range w.counters {
		counter.add(b)
	}
	return w.Worker.Write(b)
}
