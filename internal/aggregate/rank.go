package aggregate

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"logkiln/internal/spill"
)

// firstPruning is how many groups are gathered before the first cut to the best.
const firstPruning = 64

// census is what is known of all a query's groups together.
type census struct {
	groups int64
	// totals is a record whose count and sums are those of all groups merged.
	totals []uint64
}

func (p *plan) newCensus() *census { return &census{totals: make([]uint64, p.groups().fixed)} }

func (c *census) add(of *shape, other *census) {
	c.groups += other.groups
	of.merge(c.totals, other.totals)
}

// ranking is a query's groups in the order of its result, of which more than Limit may be left.
// A sort key is the values of Per, the ranking column reversed (unless ByKey), and the values of By.
// The value beside it is the record's header and states.
type ranking struct {
	runs []spill.Chain
	*census
}

// ranker is one thread's share of a ranking.
type ranker struct {
	*census
	set        *Set
	plan       *plan
	figure     *figure // nil if the rank is the count or a key
	sorter     *spill.Sorter
	pruneAt    int
	cutoffs    cutoffs
	key, value []byte
}

func (f *finisher) rank(ctx context.Context, query int) (ranking, error) {
	p := f.plans[query]
	rankers := make([]*ranker, f.budget.threads)
	err := f.eachGroup(ctx, query, func(thread int, records []uint64) error {
		if rankers[thread] == nil {
			rankers[thread] = &ranker{census: p.newCensus(), set: f.Set, plan: p, figure: p.rankFigure(),
				sorter: f.store.NewSorter(f.budget.sorter), pruneAt: max(firstPruning, p.Limit)}
		}
		return rankers[thread].add(records)
	})
	if err != nil {
		return ranking{}, err
	}
	all := ranking{census: p.newCensus()}
	var sorters []*spill.Sorter
	for _, r := range rankers {
		if r != nil {
			all.add(p.groups(), r.census)
			r.prune()
			sorters = append(sorters, r.sorter)
		}
	}
	if p.cut != nil {
		all.census = p.cut
	}
	all.runs, err = finishRuns(ctx, f.store, f.budget, sorters)
	return all, err
}

func (r *ranker) add(records []uint64) error {
	s := r.plan.groups()
	if err := r.tally(records); err != nil {
		return err
	}
	for ; ; records = records[s.size(records):] {
		if records = r.skipRare(records); len(records) == 0 {
			return nil
		}
		cut := r.cutoffOf(records)
		if cut != nil && r.fallsShort(records, cut) {
			continue
		}
		r.key = r.set.appendKeys(r.key[:0], s, records, 0, len(r.plan.Per))
		if !r.plan.ByKey {
			r.appendRank(records)
		}
		r.key = r.set.appendKeys(r.key, s, records, len(r.plan.Per), len(s.keys))
		if cut != nil && bytes.Compare(r.key, cut.key) > 0 {
			continue
		}
		r.value = appendState(r.value[:0], s, records)
		if err := r.sorter.Add(r.key, r.value); err != nil {
			return err
		}
		if r.sorter.Pending() > r.pruneAt {
			r.prune()
		}
	}
}

// tally adds groups to the census. It checks every one for overflow, and not only those that are
// shown, since which of them reach the sorter depends on the threads.
func (r *ranker) tally(records []uint64) error {
	p, s := r.plan, r.plan.groups()
	groups, rows := int64(0), uint64(0)
	for at := 0; at < len(records); at += s.size(records[at:]) {
		groups, rows = groups+1, rows+records[at]&^flagBits
	}
	r.groups += groups
	r.totals[0] += rows
	if !slices.ContainsFunc(p.Measures, func(m Measure) bool { return m.Kind == Sum }) {
		return nil
	}
	for ; len(records) > 0; records = records[s.size(records):] {
		s.mergeStates(r.totals, records)
		for i := range p.figures {
			if p.figures[i].overflows(records) {
				return fmt.Errorf("%s is too large for a 64-bit integer; use --avg, or split the rows with --by", p.Measures[i].Name())
			}
		}
	}
	return nil
}

func (r *ranker) appendRank(record []uint64) {
	s, rank, start := r.plan.groups(), r.plan.rank, len(r.key)
	if rank < len(s.keys) {
		r.key = r.set.appendKeys(r.key, s, record, rank, rank+1)
		spill.Reverse(r.key[start:])
	} else if word, null := r.rankValue(record); null {
		r.key = spill.AppendNull(r.key)
	} else {
		r.key = spill.AppendNumber(r.key, ^word)
	}
}

func (r *ranker) rankValue(record []uint64) (word uint64, null bool) {
	if r.figure == nil {
		return spill.OrderInt(int64(record[0] >> countShift)), false
	}
	return r.figure.value(record)
}

// prune drops the pending groups that are past Limit, and notes the cutoffs.
func (r *ranker) prune() {
	if r.plan.Limit == 0 {
		return
	}
	r.cutoffs.reset(min(maxCutoffBytes, r.set.budget.reserve))
	limit := limiter{plan: r.plan}
	r.sorter.Prune(func(key []byte) bool {
		place := limit.place(key)
		if place == r.plan.Limit {
			r.cutoffs.add(r.plan, key, len(limit.per))
		}
		return place <= r.plan.Limit
	})
	r.pruneAt = max(firstPruning, 3*r.sorter.Pending())
}

// limiter numbers sort keys that come in order.
type limiter struct {
	plan *plan
	per  []byte
	last int
}

// place returns the key's place, from 1, among those with its values of Per.
func (l *limiter) place(key []byte) int {
	if l.last == 0 || !bytes.HasPrefix(key, l.per) {
		l.per, l.last = append(l.per[:0], key[:l.plan.perLen(key)]...), 0
	}
	l.last++
	return l.last
}

// perLen returns how many bytes of a sort key are the values of Per.
func (p *plan) perLen(key []byte) (n int) {
	for range p.Per {
		n += spill.ValueLen(key[n:])
	}
	return n
}

// pack gives the groups of the result, in order, to yield in parts of about the given size. A group is
// its keys, written as a sort key, and then appendState's bytes. Yield returns a buffer for the next.
func (p *plan) pack(ctx context.Context, ranked ranking, size int, yield func(part []byte) ([]byte, error)) error {
	limit := limiter{plan: p}
	var part []byte
	err := spill.Merge(ctx, ranked.runs, func(key, state []byte) (err error) {
		if place := limit.place(key); p.Limit > 0 && place > p.Limit {
			return nil
		}
		part = append(append(append(part, limit.per...), p.skipRank(key[len(limit.per):])...), state...)
		if len(part) >= size {
			part, err = yield(part)
			part = part[:0]
		}
		return err
	})
	if err == nil && len(part) > 0 {
		_, err = yield(part)
	}
	return err
}

// skipRank returns the values of By, given a sort key without those of Per.
func (p *plan) skipRank(key []byte) []byte {
	if p.ByKey {
		return key
	}
	return key[spill.ValueLen(key):]
}
