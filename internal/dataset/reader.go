package dataset

import (
	"context"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/parquet"
)

// Reader reads splits of a Set. It serves one goroutine.
type Reader struct {
	*parquet.Reader
	set    *Set
	fields []batch.Field
	rows   batch.Batch
}

// NewReader returns a reader of the schema's fields. Times that carry no zone are read in wallZone.
func (s *Set) NewReader(schema batch.Schema, wallZone *time.Location) *Reader {
	return &Reader{Reader: parquet.NewReader(schema, wallZone), set: s, fields: schema.Fields}
}

// Read calls yield with each batch of the split, and returns yield's error as it is.
func (r *Reader) Read(ctx context.Context, split Split, yield func(*batch.Batch) error) error {
	file := r.set.Files[split.File]
	handle, opened, err := file.open(ctx)
	if err != nil {
		return err
	}
	defer handle.Close()
	constants := map[int]*constant{}
	for i, field := range r.fields {
		if value, found := file.Partition[field.Name]; found {
			constants[i] = newConstant(value, field.Type)
		}
	}
	var stopped error
	err = r.Reader.Read(opened, split.Group, func(stored *batch.Batch) error {
		r.rows.Rows, r.rows.Columns = stored.Rows, append(r.rows.Columns[:0], stored.Columns...)
		for i, constant := range constants {
			r.rows.Columns[i] = constant.rows(stored.Rows)
		}
		if stopped = ctx.Err(); stopped == nil {
			stopped = yield(&r.rows)
		}
		return stopped
	})
	if err != nil && stopped == nil {
		return file.named(err)
	}
	return err
}
