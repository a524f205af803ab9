package aggregate

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/batch"
)

const (
	// Up to this many records, merging the workers' tables directly beats partitioning them.
	fewRecords = 32 << 10
	// A partition that is too large is seldom so by much, and is split fewer ways.
	maxSplit = 16
)

// finisher merges what the workers have counted.
type finisher struct {
	*Set
	mergers []merger // one a thread
}

// visitor is given merged records: each key comes once, on some thread. They are valid during the call.
type visitor func(thread int, records []uint64) error

// merger is one thread's share of a finisher.
type merger struct {
	counter
	unpacker
}

func (s *Set) newFinisher() *finisher {
	f := &finisher{Set: s, mergers: make([]merger, s.budget.threads)}
	for i := range f.mergers {
		f.mergers[i].counter = counter{table: table{work: new(step)}, store: s.store, fanOut: min(s.budget.partitions, maxSplit)}
	}
	for _, w := range s.workers {
		w.builder, w.scratch = builder{}, table{}
	}
	return f
}

// takeCounters takes the workers' counters for one shape of a query.
func (f *finisher) takeCounters(query, shape int) (counters []*counter) {
	for _, w := range f.workers {
		counters, w.counters[query][shape] = append(counters, w.counters[query][shape]), nil
	}
	return counters
}

// eachGroup visits the complete groups of a query.
func (f *finisher) eachGroup(ctx context.Context, query int, visit visitor) error {
	p := f.plans[query]
	counters := f.takeCounters(query, 0)
	if len(p.shapes) > 1 {
		fromPairs, buffers := make([]*counter, f.budget.threads), make([][]uint64, f.budget.threads)
		for thread := range fromPairs {
			fromPairs[thread] = f.newCounter(p.groups(), f.mergers[thread].table.work)
		}
		for i, pairs := range p.shapes[1:] {
			err := f.merge(ctx, pairs, f.takeCounters(query, 1+i), func(thread int, records []uint64) error {
				for len(records) > 0 {
					buffers[thread], records = pairsToGroups(buffers[thread], records, pairs, p.groups())
					fromPairs[thread].add(buffers[thread])
					if err := f.relieve(fromPairs[thread]); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		counters = append(counters, fromPairs...)
	}
	return f.merge(ctx, p.groups(), counters, visit)
}

// pairsToGroups turns the first few pairs into what they add to their groups, and returns the rest.
func pairsToGroups(out, records []uint64, pairs, groups *shape) (made, rest []uint64) {
	value := pairs.keys[len(groups.keys)]
	keep := flagBits &^ hasTail &^ value.nullFlag
	if pairs.givesCount {
		keep |= ^uint64(flagBits)
	}
	out = batch.Resized(out, stepRecords*groups.fixed)
	clear(out)
	end := 0
	for len(records) > 0 && end+groups.fixed <= len(out) {
		pair, group := records[:pairs.size(records)], out[end:end+groups.fixed]
		records, end = records[len(pair):], end+groups.fixed
		copyWords(addressOf(group), addressOf(pair), uintptr(groups.keyEnd))
		group[0] &= keep
		group[pairs.adds.at] = present(value.isNull(pair))
		if pair[0]&hasTail == 0 {
			continue
		}
		tail := pair[pairs.fixed+1:]
		if value.typ == batch.Text {
			tail = tail[:len(tail)-wordsFor(value.cell(pair).tailBytes())]
		}
		if len(tail) > 0 {
			group[0] |= hasTail
			out = append(out, make([]uint64, max(end+1+len(tail)-len(out), 0))...)
			out[end] = uint64(len(tail))
			end += 1 + copy(out[end+1:], tail)
		}
	}
	return out[:end], records
}

// relieve spills partitions that were made after the scan, unless there is memory to spare.
func (f *finisher) relieve(c *counter) error {
	if c.held() > f.budget.reserve && f.store.Crowded() {
		return c.partitions.Spill()
	}
	return nil
}

// merge visits each key of the counters once.
func (f *finisher) merge(ctx context.Context, of *shape, counters []*counter, visit visitor) error {
	records := 0
	for _, c := range counters {
		records += c.table.count
	}
	if records <= fewRecords && !slices.ContainsFunc(counters, func(c *counter) bool { return c.partitions != nil }) {
		m := &f.mergers[0]
		m.table.start(of, f.seed, f.budget.mergeTable)
		for _, c := range counters {
			m.mergeAll(c.table.groups())
		}
		return f.endMerge(ctx, 0, visit)
	}

	partitions := f.partition(counters)
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for thread := range f.mergers {
		group.Go(func() error {
			f.mergers[thread].table.start(of, 0, f.budget.mergeTable)
			for i := next.Add(1) - 1; i < int64(len(partitions)); i = next.Add(1) - 1 {
				if err := f.mergePartition(ctx, thread, partitions[i], nextSeed(f.seed), visit); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// partition empties the counters, and returns the chains of each partition.
func (f *finisher) partition(counters []*counter) [][]packed {
	partitions := make([][]packed, f.budget.partitions)
	for _, c := range counters {
		c.flush()
		for i := range partitions {
			partitions[i] = append(partitions[i], c.partitions.take(i))
		}
		c.table = table{}
	}
	return partitions
}

func (f *finisher) mergePartition(ctx context.Context, thread int, chains []packed, seed uint64, visit visitor) error {
	m := &f.mergers[thread]
	m.table.seed = seed
	for _, chain := range chains {
		err := m.drain(chain, func(records []uint64) error {
			m.mergeAll(records)
			return f.relieve(&m.counter)
		})
		if err != nil {
			return err
		}
	}
	return f.endMerge(ctx, thread, visit)
}

// mergeAll never bypasses the table, so a single key cannot be split again and again.
func (m *merger) mergeAll(records []uint64) {
	for _, rest := m.table.add(records); len(rest) > 0; _, rest = m.table.add(rest) {
		m.flush()
	}
}

// endMerge visits the merger's table or, if that overflowed, merges each of its partitions.
func (f *finisher) endMerge(ctx context.Context, thread int, visit visitor) error {
	m := &f.mergers[thread]
	if err := ctx.Err(); err != nil {
		return err
	}
	if m.partitions == nil {
		defer m.table.clear()
		return visit(thread, m.table.groups())
	}
	m.flush()
	partitions, seed := m.partitions, nextSeed(m.table.seed)
	m.partitions = nil
	for i := range partitions.Len() {
		if err := f.mergePartition(ctx, thread, []packed{partitions.take(i)}, seed, visit); err != nil {
			return err
		}
	}
	return nil
}
