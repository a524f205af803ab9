package aggregate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

// Sort returns a stream's rows in the order of ByKey over all its columns, without grouping them. They
// are valid until release is called.
func Sort(ctx context.Context, rows batch.Stream, options Options) (sorted batch.Stream, release func() error, err error) {
	schema := rows.Schema()
	p, err := newPlan(Query{By: schema.Names(), ByKey: true}, schema)
	if err != nil {
		return nil, nil, err
	}
	s := &sorting{budget: newBudget(options, 1), state: appendState(nil, p.groups(), make([]uint64, p.groups().fixed))}
	s.store = spill.NewStore(s.budget.store, options.TempDir)
	var ranked ranking
	if err = rows.Run(ctx, s); err == nil {
		ranked.runs, err = finishRuns(ctx, s.store, s.budget, s.sorters)
	}
	if err != nil {
		return nil, nil, errors.Join(err, s.store.Close())
	}
	columns := make([]int, len(schema.Fields))
	for i := range columns {
		columns[i] = i
	}
	return batch.Project(p.rows(ranked, s.budget), columns, schema), s.store.Close, nil
}

// finishRuns ends the sorters side by side, and returns runs that can be merged at once.
func finishRuns(ctx context.Context, store *spill.Store, b budget, sorters []*spill.Sorter) ([]spill.Chain, error) {
	runs, errs := make([][]spill.Chain, len(sorters)), make([]error, len(sorters))
	var group sync.WaitGroup
	for i, sorter := range sorters {
		group.Go(func() { runs[i], errs[i] = sorter.Finish() })
	}
	group.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return store.Narrow(ctx, slices.Concat(runs...), b.sorter*b.threads)
}

// sorting is the consumer of Sort.
type sorting struct {
	budget budget
	store  *spill.Store
	state  []byte // the same for every row

	mutex   sync.Mutex
	sorters []*spill.Sorter
}

func (s *sorting) PartBytes() int { return 0 }

func (s *sorting) NewWorker() batch.Worker {
	w := &sortWorker{sorter: s.store.NewSorter(s.budget.sorter + s.budget.mergeTable), state: s.state}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sorters = append(s.sorters, w.sorter)
	return w
}

type sortWorker struct {
	sorter     *spill.Sorter
	key, state []byte
}

func (w *sortWorker) Write(b *batch.Batch) error {
	for row := range b.Rows {
		w.key = w.key[:0]
		for _, column := range b.Columns {
			w.key = spill.AppendValue(w.key, column, row)
		}
		if err := w.sorter.Add(w.key, w.state); err != nil {
			return err
		}
	}
	return nil
}

func (w *sortWorker) Cut() (func() error, error) { return nil, nil }
