// Package aggregate groups and ranks rows: exactly, within a memory budget, and with the same
// result for any number of threads.
//
// Each row becomes a record of words: its key and its share of the group's state. A worker merges
// records in a table that fits the cache, and appends what overflows to partitions by hash, which
// go to disk past the budget. At the end each partition is merged in cache, or split again if it
// is too large, and only its best groups are kept.
//
// A distinct count is a second grouping, by key and value, whose groups then each add one to the first.
package aggregate

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

// Options bound what a Set uses.
type Options struct {
	// Memory is in bytes, for all the queries together. Zero means 1 GiB.
	Memory int64
	// Threads is how many workers will feed the set, and how many finish it. Zero means all cores.
	Threads int
	// TempDir is where to spill, or "" for the system's temporary folder.
	TempDir string
}

// Result is the answer to a Query.
type Result struct {
	// Rows may be run any number of times until the Set is closed.
	Rows batch.Stream
	// Groups is how many rows there were before the cut to Limit.
	Groups int64
	// Total is the sum of the ranking column over all groups, or 0 unless that is a count or a sum.
	Total float64
}

// Set computes several queries from one stream. Feed it as a batch.Consumer or by Import; when that
// has ended, call one of Results, Export and ExportTop, once; then Close it.
type Set struct {
	input  batch.Schema
	plans  []*plan
	budget budget
	store  *spill.Store
	// dictionaries has one for each text column of the input that is a key, else nil.
	dictionaries []*dictionary
	// seed is random so that no input can be made to fall into one partition.
	seed uint64

	mutex   sync.Mutex
	workers []*worker

	importing sync.Mutex
	importer  *importer
}

// New returns a set that computes the queries from batches of the input schema.
func New(input batch.Schema, queries []Query, options Options) (*Set, error) {
	s := &Set{input: input, seed: rand.Uint64(), dictionaries: make([]*dictionary, len(input.Fields))}
	var shapes []*shape
	for _, query := range queries {
		p, err := newPlan(query, input)
		if err != nil {
			return nil, err
		}
		s.plans, shapes = append(s.plans, p), append(shapes, p.shapes...)
	}
	s.budget = newBudget(options, len(shapes))
	s.store = spill.NewStore(s.budget.store, options.TempDir)
	s.makeDictionaries(shapes)
	return s, nil
}

// Run computes queries from a stream. The results are valid until release is called.
func Run(ctx context.Context, rows batch.Stream, queries []Query, options Options) (results []Result, release func() error, err error) {
	s, err := New(rows.Schema(), queries, options)
	if err != nil {
		return nil, nil, err
	}
	if delegate, ok := rows.(Delegate); ok {
		err = delegate.Aggregate(ctx, queries, s)
	} else {
		err = rows.Run(ctx, s)
	}
	if err == nil {
		results, err = s.Results(ctx)
	}
	if err != nil {
		return nil, nil, errors.Join(err, s.Close())
	}
	return results, s.Close, nil
}

// Delegate is a stream whose rows are elsewhere, and are better grouped there.
type Delegate interface {
	// Aggregate imports into the set what the queries come to.
	Aggregate(ctx context.Context, queries []Query, into *Set) error
}

func (s *Set) makeDictionaries(shapes []*shape) {
	uses := map[int]int{}
	for _, shape := range shapes {
		for _, key := range shape.keys {
			if key.typ == batch.Text {
				uses[key.column]++
			}
		}
	}
	room := newAllowance(s.budget.dictionaries)
	for column, n := range uses {
		s.dictionaries[column] = newDictionary(s.store, room, n > 1)
	}
}

// PartBytes implements batch.Consumer.
func (s *Set) PartBytes() int { return 0 }

// NewWorker implements batch.Consumer.
func (s *Set) NewWorker() batch.Worker { return s.newWorker() }

// Results returns the answers, in the order of the queries.
func (s *Set) Results(ctx context.Context) ([]Result, error) {
	f := s.newFinisher()
	results := make([]Result, len(s.plans))
	for i, p := range s.plans {
		if p.Sequences {
			results[i].Rows = &sequences{set: s, plan: p, partitions: f.partition(f.takeCounters(i, 0))}
			continue
		}
		ranked, err := f.rank(ctx, i)
		if err != nil {
			return nil, err
		}
		results[i] = p.result(ranked, s.budget)
	}
	return results, nil
}

// Close frees the set's memory and its spill file. No worker or result may be running, or run later.
func (s *Set) Close() error {
	s.workers, s.importer = nil, nil
	return s.store.Close()
}
