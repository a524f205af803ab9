package rowstore

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
)

// Selection is a batch.Stream of some of a snapshot's rows and fields.
type Selection struct {
	snapshot Snapshot
	schema   batch.Schema
	where    *filter.Expr
	threads  int
	// fields and tested are positions in the store's schema: of the stream's fields, and of where's.
	fields, tested []int
	blocks         []*block
	dicts          []*batch.Dict // for each field of the store
	// codesOnly, if set, names text fields of which the consumer reads nothing but Codes.
	codesOnly func(field string) bool
}

// Select returns the rows for which where is true.
func (s Snapshot) Select(fields []string, where *filter.Expr, threads int) (*Selection, error) {
	all := s.Schema()
	if _, err := where.Bind(all); err != nil {
		return nil, err
	}
	selection := &Selection{snapshot: s, schema: all.With(nil), where: where, threads: max(threads, 1), dicts: s.dicts}
	for _, name := range fields {
		at, err := all.Index(name)
		if err != nil {
			return nil, err
		}
		selection.fields, selection.schema.Fields = append(selection.fields, at), append(selection.schema.Fields, all.Fields[at])
	}
	for i := range s.blocks {
		selection.blocks = append(selection.blocks, &s.blocks[i])
	}
	for at, field := range all.Fields {
		if !slices.Contains(where.Fields(), field.Name) {
			continue
		}
		selection.tested = append(selection.tested, at)
		if field.Type == batch.Time || field.Type == batch.Date {
			low, high := where.Bounds(all, field.Name)
			selection.blocks = slices.DeleteFunc(selection.blocks, func(b *block) bool {
				p := b.columns[at]
				return p.high < low || p.low > high
			})
		}
	}
	return selection, nil
}

// Schema implements batch.Stream.
func (s *Selection) Schema() batch.Schema { return s.schema }

// Run implements batch.Stream. Each block is a part.
func (s *Selection) Run(ctx context.Context, to batch.Consumer) error {
	emits := make([]func() error, len(s.blocks))
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range s.threads {
		group.Go(func() error {
			r, err := s.newReader()
			worker := to.NewWorker()
			for i := next.Add(1) - 1; err == nil && i < int64(len(s.blocks)); i = next.Add(1) - 1 {
				if err = r.read(ctx, s.blocks[i]); err == nil && r.out.Rows > 0 {
					err = worker.Write(&r.out)
				}
				if err == nil {
					emits[i], err = worker.Cut()
				}
			}
			return err
		})
	}
	// Emitting at the end costs a grouping nothing, since it has no order to keep.
	err := group.Wait()
	for _, emit := range emits {
		if err == nil && emit != nil {
			err = emit()
		}
	}
	return err
}

// Last returns up to so many of the last rows, the very last first.
func (s *Selection) Last(count int) batch.Stream {
	return batch.Serial{Columns: s.schema, Produce: func(ctx context.Context, yield func(*batch.Batch) error) error {
		r, err := s.newReader()
		reversed := batch.New(s.schema.Fields)
		for i, wanted := len(s.blocks)-1, count; err == nil && i >= 0 && wanted > 0; i-- {
			if err = r.read(ctx, s.blocks[i]); err != nil || r.out.Rows == 0 {
				continue
			}
			rows := make([]int32, min(wanted, r.out.Rows))
			for j := range rows {
				rows[j] = int32(r.out.Rows - 1 - j)
			}
			for j, column := range reversed.Columns {
				column.Gather(r.out.Columns[j], rows)
			}
			reversed.Rows, wanted = len(rows), wanted-len(rows)
			err = yield(reversed)
		}
		return err
	}}
}

// blockReader unpacks the fields that the filter tests, and then the others for the rows that passed.
type blockReader struct {
	filter         *filter.Filter
	tested, fields []*columnReader
	in, out        batch.Batch
	passed         []int32
}

func (s *Selection) newReader() (*blockReader, error) {
	all := s.snapshot.Schema()
	bound, err := s.where.Bind(all)
	r := &blockReader{filter: bound, in: batch.Batch{Columns: make([]*batch.Column, len(all.Fields))}}
	readerOf := func(field int) *columnReader {
		return &columnReader{field: field, dict: s.dicts[field], column: batch.Column{Type: all.Fields[field].Type}}
	}
	for _, field := range s.tested {
		reader := readerOf(field)
		r.tested, r.in.Columns[field] = append(r.tested, reader), &reader.column
	}
	for _, field := range s.fields {
		reader := readerOf(field)
		reader.codesOnly = s.codesOnly != nil && s.codesOnly(all.Fields[field].Name)
		r.fields, r.out.Columns = append(r.fields, reader), append(r.out.Columns, &reader.column)
	}
	return r, err
}

func (r *blockReader) read(ctx context.Context, b *block) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, reader := range r.tested {
		if err := reader.read(b, nil); err != nil {
			return err
		}
	}
	r.in.Rows = b.rows
	r.passed = r.filter.Rows(&r.in, r.passed)
	rows := r.passed
	switch r.out.Rows = len(rows); len(rows) {
	case 0:
		return nil
	case b.rows:
		rows = nil
	}
	for _, reader := range r.fields {
		if err := reader.read(b, rows); err != nil {
			return err
		}
	}
	return nil
}
