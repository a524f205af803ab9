package aggregate

import "logkiln/internal/batch"

// maxBatchBytes ends a batch early where its keys are long.
const maxBatchBytes = 1 << 20

// rowBuffer is a batch that is filled a row at a time, at index Rows, and handed on when it is full.
type rowBuffer struct {
	*batch.Batch
	arena    batch.Arena
	capacity int
	bytes    int
	yield    func(*batch.Batch) error
}

func newRowBuffer(fields []batch.Field, capacity int, yield func(*batch.Batch) error) *rowBuffer {
	b := &rowBuffer{Batch: batch.New(fields), capacity: capacity, yield: yield}
	b.reset()
	return b
}

func (b *rowBuffer) reset() {
	b.Rows, b.bytes = 0, 0
	b.arena.Reset()
	for _, column := range b.Columns {
		column.Resize(b.capacity)
	}
}

// endRow counts a row of about the given size.
func (b *rowBuffer) endRow(bytes int) error {
	if b.Rows, b.bytes = b.Rows+1, b.bytes+bytes; b.Rows < b.capacity && b.bytes < maxBatchBytes {
		return nil
	}
	return b.flush()
}

func (b *rowBuffer) flush() error {
	if b.Rows == 0 {
		return nil
	}
	defer b.reset()
	for _, column := range b.Columns {
		column.Null = column.Null[:b.Rows]
		switch column.Type {
		case batch.Text:
			column.Text = column.Text[:b.Rows]
		case batch.Float:
			column.Float = column.Float[:b.Rows]
		default:
			column.Int = column.Int[:b.Rows]
		}
	}
	return b.yield(b.Batch)
}
