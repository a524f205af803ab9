package aggregate

import (
	"fmt"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
)

// worker feeds rows to counters of its own.
type worker struct {
	set *Set
	builder
	// counters has, for each query, one for each shape.
	counters [][]*counter
	// selections has one for each query. Those with the same Where share it.
	selections []*selection
	scratch    table
	unpacker   unpacker
}

// selection is the rows of a batch that a Where keeps.
type selection struct {
	where  *filter.Expr
	filter *filter.Filter
	rows   []int32
	valid  bool
}

func (s *Set) newWorker() *worker {
	w := &worker{set: s, scratch: table{work: new(step)}, builder: builder{encoders: make([]encoder, len(s.dictionaries))}}
	for column, d := range s.dictionaries {
		w.encoders[column].dictionary = d
	}
	byText := map[string]*selection{}
	for _, p := range s.plans {
		counters := make([]*counter, len(p.shapes))
		for i, of := range p.shapes {
			counters[i] = s.newCounter(of, w.scratch.work)
			counters[i].shortcut = newShortcut(of, s.budget.scanTable/2)
		}
		text := p.Where.String()
		if byText[text] == nil {
			byText[text] = &selection{where: p.Where}
		}
		w.counters, w.selections = append(w.counters, counters), append(w.selections, byText[text])
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.workers = append(s.workers, w)
	return w
}

// Write implements batch.Worker.
func (w *worker) Write(b *batch.Batch) error {
	w.next(b.Rows)
	for _, selection := range w.selections {
		selection.valid = false
	}
	for i, counters := range w.counters {
		rows, err := w.selected(w.selections[i], b)
		if err != nil {
			return err
		}
		for _, c := range counters {
			if err := w.count(c, b.Columns, rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// Cut implements batch.Worker.
func (w *worker) Cut() (func() error, error) { return nil, nil }

func (w *worker) selected(s *selection, b *batch.Batch) (rows []int32, err error) {
	if s.where == nil {
		return w.all, nil
	}
	if s.filter == nil {
		if s.filter, err = s.where.Bind(w.set.input); err != nil {
			return nil, err
		}
	}
	if !s.valid {
		s.rows, s.valid = s.filter.Rows(b, s.rows[:0]), true
	}
	return s.rows, nil
}

func (w *worker) count(c *counter, columns []*batch.Column, rows []int32) error {
	s := c.table.shape
	if s.skipsScan {
		return nil
	}
	for piece := range slices.Chunk(rows, stepRecords) {
		if piece = c.unknownRows(&w.builder, columns, piece); len(piece) == 0 {
			continue
		}
		records := w.keys(s, columns, piece)
		for _, state := range s.states {
			state.start(records, s.fixed, columns[state.column], piece)
		}
		if err := w.add(c, w.addTails(s, records, piece)); err != nil {
			return err
		}
	}
	return nil
}

// add gives records to a counter, and then keeps the worker within its memory.
func (w *worker) add(c *counter, records []uint64) error {
	if len(records) > maxRecordWords && c.table.shape.largest(records) > maxRecordWords {
		return fmt.Errorf("a row's key is over %d MiB long; group by fewer or shorter fields", maxRecordWords*8>>20)
	}
	before := c.held()
	if c.add(records); c.held() == before {
		return nil
	}
	if err := c.compact(&w.scratch, &w.unpacker, min(w.set.budget.mergeTable, maxScanTable)); err != nil {
		return err
	}
	for {
		held, largest := 0, c
		for _, counters := range w.counters {
			for _, other := range counters {
				if held += other.held(); other.held() > largest.held() {
					largest = other
				}
			}
		}
		if held <= w.set.budget.scan {
			return nil
		}
		if err := largest.partitions.Spill(); err != nil {
			return err
		}
		largest.compactAt = firstCompaction
	}
}
