package dataset

import (
	"context"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/parquet"
)

// Reader reads files of a Set, a split at a time. It serves one goroutine at a time.
type Reader struct {
	stored    *parquet.Reader
	fields    []batch.Field
	file      *File
	constants map[int]*constant
	rows      batch.Batch
}

// NewReader returns a reader of the schema's fields. Times that carry no zone are read in wallZone.
func NewReader(schema batch.Schema, wallZone *time.Location) *Reader {
	return &Reader{stored: parquet.NewReader(schema, wallZone), fields: schema.Fields, constants: map[int]*constant{}}
}

// Begin fetches a row group.
func (r *Reader) Begin(ctx context.Context, file *File, group int) error {
	handle, opened, err := file.open(ctx)
	if err != nil {
		return err
	}
	defer handle.Close()
	r.file = file
	clear(r.constants)
	for i, field := range r.fields {
		if value, found := file.Partition[field.Name]; found {
			r.constants[i] = newConstant(value, field.Type)
		}
	}
	return file.named(r.stored.Begin(opened, group))
}

// Next returns the row group's next batch, as parquet.Reader does, and how many of its values
// got \xNN escapes.
func (r *Reader) Next() (rows *batch.Batch, notUTF8 int64, err error) {
	stored, err := r.stored.Next()
	if stored == nil {
		return nil, 0, r.file.named(err)
	}
	r.rows.Rows, r.rows.Columns = stored.Rows, append(r.rows.Columns[:0], stored.Columns...)
	for i, constant := range r.constants {
		r.rows.Columns[i] = constant.rows(stored.Rows)
	}
	return &r.rows, r.stored.TakeNotUTF8(), nil
}
