package aggregate

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

// sequences is the result of a Sequences query. Its records were partitioned by their first key, so
// each partition can be sorted by itself, and be a part of the stream.
type sequences struct {
	set        *Set
	plan       *plan
	partitions [][]packed
}

// Schema implements batch.Stream.
func (s *sequences) Schema() batch.Schema { return s.plan.schema }

// Run implements batch.Stream. As the parts have no order, each is emitted when it is done.
func (s *sequences) Run(ctx context.Context, to batch.Consumer) error {
	var next atomic.Int64
	var emitting sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for range s.set.budget.threads {
		group.Go(func() error {
			w := sequencer{set: s.set, shape: s.plan.groups(), sorter: s.set.store.NewSorter(s.set.budget.sorter + s.set.budget.mergeTable)}
			worker := to.NewWorker()
			w.rows = newRowBuffer(s.plan.schema.Fields, 4*stepRecords, worker.Write)
			for i := next.Add(1) - 1; i < int64(len(s.partitions)); i = next.Add(1) - 1 {
				if err := w.write(ctx, s.partitions[i]); err != nil {
					return err
				}
				emit, err := worker.Cut()
				if err == nil && emit != nil {
					emitting.Lock()
					err = emit()
					emitting.Unlock()
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// sequencer is one thread's share of the work.
type sequencer struct {
	set      *Set
	shape    *shape
	sorter   *spill.Sorter
	rows     *rowBuffer
	unpacker unpacker
	key      []byte
}

func (w *sequencer) write(ctx context.Context, partition []packed) error {
	for _, chain := range partition {
		if err := w.unpacker.read(chain, w.sort); err != nil {
			return err
		}
	}
	if err := w.sorter.Drain(ctx, w.writeRow); err != nil {
		return err
	}
	return w.rows.flush()
}

func (w *sequencer) sort(records []uint64) error {
	s, first := w.shape, w.shape.firstKeys(1)
	for ; len(records) > 0; records = records[s.size(records):] {
		// The first key only has to bring rows together, which its words do without reading any text.
		w.key = append(w.key[:0], batch.As[byte](records[1:first.end])...)
		if k := &s.keys[0]; k.typ != batch.Text || k.cell(records).tailBytes() > 0 {
			w.key = w.set.appendKeys(w.key, s, records, 0, 1)
		}
		w.key = w.set.appendKeys(w.key, s, records, 1, 2)
		if err := w.sorter.Add(w.key, batch.As[byte](records[:s.size(records)])); err != nil {
			return err
		}
	}
	return nil
}

func (w *sequencer) writeRow(_, value []byte) error {
	// The copy is aligned for words, and outlives the call, so short texts can be used where they lie.
	room := w.rows.arena.Reserve(len(value))
	value = batch.Bytes(w.rows.arena.Keep(append(room, value...)))
	record, row := batch.As[uint64](value), w.rows.Rows
	for i := range w.shape.keys {
		switch k, column := &w.shape.keys[i], w.rows.Columns[i]; {
		case k.isNull(record):
			column.SetNull(row)
		case k.typ == batch.Text:
			column.Text[row] = w.set.textOf(w.shape, record, i)
		default:
			spill.SetNumber(column, row, record[k.at])
		}
	}
	w.rows.Columns[len(w.shape.keys)].Int[row] = int64(record[0] >> countShift)
	return w.rows.endRow(len(value))
}
