package batch

import "context"

// Stream is rows in order: a scan, a ranking, a query's result.
type Stream interface {
	Schema() Schema
	// Run hands every row to the consumer and returns when all parts have been emitted.
	Run(ctx context.Context, to Consumer) error
}

// Consumer takes a stream's rows on several goroutines and still sees them in order.
//
// The stream cuts its rows into parts of consecutive rows. One Worker is given all the batches
// of a part, in order, and then Cut is called. Workers run at once, each on one goroutine at a
// time; the functions that Cut returns are called one at a time, in the order of the parts.
type Consumer interface {
	// NewWorker may be called from several goroutines at once.
	NewWorker() Worker
	// PartBytes is how many bytes of input the consumer would like in one part, or 0 for any.
	PartBytes() int
}

// Worker is the share of a Consumer that runs on one goroutine.
type Worker interface {
	Write(b *Batch) error
	// Cut ends a part, which may be empty. The worker goes on to its next part before emit is
	// called, so the two must share no buffer. Emit is nil where order does not matter.
	Cut() (emit func() error, err error)
}

// Serial is a Stream that one goroutine produces, by calling yield for each batch.
type Serial struct {
	Columns Schema
	Produce func(ctx context.Context, yield func(*Batch) error) error
}

// bytesPerValue turns a consumer's wish for input bytes into a count of values.
const bytesPerValue = 12

// Schema implements Stream.
func (s Serial) Schema() Schema { return s.Columns }

// Run implements Stream.
func (s Serial) Run(ctx context.Context, to Consumer) error {
	worker := to.NewWorker()
	partBytes := 0
	cut := func() error {
		partBytes = 0
		emit, err := worker.Cut()
		if err != nil || emit == nil {
			return err
		}
		return emit()
	}
	err := s.Produce(ctx, func(b *Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := worker.Write(b); err != nil {
			return err
		}
		if partBytes += b.Rows * len(b.Columns) * bytesPerValue; partBytes < to.PartBytes() {
			return nil
		}
		return cut()
	})
	if err != nil {
		return err
	}
	return cut()
}

// Of returns a stream of the given batches.
func Of(schema Schema, batches ...*Batch) Stream {
	return Serial{Columns: schema, Produce: func(_ context.Context, yield func(*Batch) error) error {
		for _, b := range batches {
			if err := yield(b); err != nil {
				return err
			}
		}
		return nil
	}}
}

// Each calls visit with the stream's rows in order, one call at a time. Visit may keep the batch.
// It copies every value, so it suits results and not scans that must be fast.
func Each(ctx context.Context, stream Stream, visit func(*Batch) error) error {
	return stream.Run(ctx, copier{fields: stream.Schema().Fields, visit: visit})
}

// Collect returns all the stream's rows as one batch that the caller owns.
func Collect(ctx context.Context, stream Stream) (*Batch, error) {
	all := New(stream.Schema().Fields)
	err := Each(ctx, stream, func(b *Batch) error {
		all.Append(b)
		return nil
	})
	return all, err
}

type copier struct {
	fields []Field
	visit  func(*Batch) error
	part   *Batch
}

func (c copier) PartBytes() int { return 0 }

func (c copier) NewWorker() Worker {
	c.part = New(c.fields)
	return &c
}

func (c *copier) Write(b *Batch) error {
	c.part.Append(b)
	return nil
}

func (c *copier) Cut() (func() error, error) {
	part := c.part
	if part.Rows == 0 {
		return nil, nil
	}
	c.part = New(c.fields)
	return func() error { return c.visit(part) }, nil
}
