//go:build cgo

package query

import (
	"context"
	"fmt"
	"sync"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"logkiln/internal/batch"
)

// queuedChunks is how far a scan may run ahead of DuckDB, for each thread. A longer queue wakes
// threads less often, and leaves the processor's cache sooner.
const queuedChunks = 32

// storedPartBytes lets each worker decode row groups of its own, of the columns of most queries.
const storedPartBytes = 12 << 20

// feed is one scan of a table. The scan's workers build DuckDB's vectors and queue them in input
// order; DuckDB takes them on one thread where that order shows in the result, and else on all.
type feed struct {
	table   *table
	fields  []batch.Field
	targets []duckdb.IdxT // where each field goes in DuckDB's chunk

	// DuckDB sets up every scan of a query at once, and may never read some.
	started sync.Once
	ctx     context.Context
	cancel  context.CancelFunc
	queue   chan *chunk
	err     error // set before the queue is closed
	// built holds the chunks that DuckDB has not taken, which are in memory that Go does not free.
	built sync.Map
}

// chunk is at most a vector's length of rows.
type chunk struct {
	rows    int
	vectors []duckdb.Vector
}

func newFeed(t *table, fields []batch.Field, targets []duckdb.IdxT) *feed {
	f := &feed{table: t, fields: fields, targets: targets, queue: make(chan *chunk, queuedChunks*t.engine.threads)}
	f.ctx, f.cancel = context.WithCancel(t.engine.ctx)
	return f
}

// fill gives out the next rows, or leaves it empty at the end.
func (f *feed) fill(out duckdb.DataChunk) error {
	f.started.Do(func() { f.table.engine.scans.Go(f.scan) })
	select {
	case <-f.ctx.Done():
		return f.ctx.Err()
	case next, ok := <-f.queue:
		if !ok {
			return f.err
		}
		for i, vector := range next.vectors {
			duckdb.VectorReferenceVector(duckdb.DataChunkGetVector(out, f.targets[i]), vector)
		}
		duckdb.DataChunkSetSize(out, duckdb.IdxT(next.rows))
		f.free(next)
		return nil
	}
}

func (f *feed) scan() {
	defer close(f.queue)
	if f.err = f.run(); f.err != nil && f.ctx.Err() == nil {
		f.table.engine.fail(f.err)
	}
}

func (f *feed) run() error {
	if f.table.wasRead.Swap(true) && f.table.Once {
		if f.table.FieldsUnknown {
			return nil
		}
		return fmt.Errorf("the query reads %s more than once, which a pipe does not allow; save it to a file", f.table.Name)
	}
	stream, err := f.table.Select(batch.Schema{Fields: f.fields}.Names(), f.table.hint)
	if err != nil {
		return err
	}
	return stream.Run(f.ctx, f)
}

// stop ends the scan, once DuckDB wants no more of it.
func (f *feed) stop() {
	f.cancel()
	f.started.Do(func() { close(f.queue) })
	for next := range f.queue {
		f.free(next)
	}
	for unsent := range f.built.Range {
		f.free(unsent.(*chunk))
	}
}

func (f *feed) free(c *chunk) {
	f.built.Delete(c)
	for i := range c.vectors {
		duckdb.DestroyVector(&c.vectors[i])
	}
}

// PartBytes implements batch.Consumer.
func (f *feed) PartBytes() int {
	if f.table.IsStored {
		return storedPartBytes
	}
	return 0
}

// NewWorker implements batch.Consumer.
func (f *feed) NewWorker() batch.Worker { return &feedWorker{feed: f} }

type feedWorker struct {
	feed    *feed
	builder vectorBuilder
	part    []*chunk
}

func (w *feedWorker) Write(b *batch.Batch) error {
	size := int(duckdb.VectorSize())
	for start := 0; start < b.Rows; start += size {
		c := &chunk{rows: min(size, b.Rows-start), vectors: make([]duckdb.Vector, len(w.feed.fields))}
		for i := range c.vectors {
			c.vectors[i] = w.builder.build(b.Columns[i], start, start+c.rows)
		}
		w.feed.built.Store(c, nil)
		w.part = append(w.part, c)
	}
	return nil
}

func (w *feedWorker) Cut() (func() error, error) {
	part := w.part
	w.part = nil
	return func() error {
		for _, c := range part {
			select {
			case w.feed.queue <- c:
			case <-w.feed.ctx.Done():
				return w.feed.ctx.Err()
			}
		}
		return nil
	}, nil
}
