package parquet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

const (
	// batchRows keeps a batch in the processor's cache.
	batchRows = 4096
	// largestGap is how many unwanted bytes between two columns are read to save a request.
	largestGap = 64 << 10
)

// Reader reads chosen fields from row groups of any number of files, reusing its memory.
// It serves one goroutine.
type Reader struct {
	fields       []batch.Field
	shown, walls *clock.Clock
	batch        *batch.Batch
	columns      []columnReader
	stored       []byte
	rowsLeft     int64
}

type columnReader struct {
	node   *node // nil where the file does not have the field
	chunks []*chunkReader
	nested nestedReader
}

// NewReader returns a reader of the schema's fields, which it finds by name. A field that a file
// does not have is NULL. Times that carry no zone are read in wallZone.
func NewReader(schema batch.Schema, wallZone *time.Location) *Reader {
	return &Reader{
		fields:  schema.Fields,
		shown:   clock.New(schema.Zone),
		walls:   clock.New(wallZone),
		batch:   batch.New(schema.Fields),
		columns: make([]columnReader, len(schema.Fields)),
	}
}

// CanRead reports whether a field of one type can be read as another.
func CanRead(stored, as batch.Type) bool {
	return stored == as || stored == batch.Int && (as == batch.Float || as == batch.Text) || stored == batch.Float && as == batch.Duration
}

// Read calls yield with each batch of a row group, and returns yield's error as it is.
func (r *Reader) Read(file *File, group int, yield func(*batch.Batch) error) error {
	if err := r.Begin(file, group); err != nil {
		return err
	}
	for {
		rows, err := r.Next()
		if rows == nil {
			return err
		}
		if err := yield(rows); err != nil {
			return err
		}
	}
}

// Next returns the next batch of the row group that was begun, or nil at its end or an error.
// Text that comes with a Dict stays valid; all else is valid until the next call.
func (r *Reader) Next() (*batch.Batch, error) {
	if r.rowsLeft == 0 {
		return nil, nil
	}
	if err := r.next(); err != nil {
		return nil, err
	}
	return r.batch, nil
}

// TakeNotUTF8 returns how many stored values got \xNN escapes since the last call.
func (r *Reader) TakeNotUTF8() (count int64) {
	for i := range r.columns {
		for _, chunk := range r.columns[i].chunks {
			count, chunk.notUTF8 = count+chunk.notUTF8, 0
		}
	}
	return count
}

// Stream returns all the file's rows, read on one goroutine, as the schema's fields.
func (f *File) Stream(schema batch.Schema) batch.Stream {
	return batch.Serial{Columns: schema, Produce: func(_ context.Context, yield func(*batch.Batch) error) error {
		reader := NewReader(schema, schema.Zone)
		for group := range f.RowGroups() {
			if err := reader.Read(f, group, yield); err != nil {
				return err
			}
		}
		return nil
	}}
}

// extent is where a chunk lies in the file.
type extent struct {
	start, end int64
	chunk      *chunkReader
}

// Begin reads all that Next needs of a row group from the file.
func (r *Reader) Begin(file *File, group int) (err error) {
	defer catchDamage(&err)
	r.rowsLeft = file.Rows(group)
	var extents []extent
	for i, field := range r.fields {
		column := &r.columns[i]
		if column.node = file.column(field.Name); column.node == nil || r.rowsLeft == 0 {
			column.node = nil
			continue
		}
		if !CanRead(column.node.typ, field.Type) {
			return fmt.Errorf("the column %s is %s, not %s", field.Name, column.node.typ, field.Type)
		}
		for j, leaf := range column.node.leaves {
			if j == len(column.chunks) {
				column.chunks = append(column.chunks, &chunkReader{walls: r.walls})
			}
			meta := &file.footer.RowGroups[group].Columns[leaf.firstLeaf].MetaData
			c := column.chunks[j]
			c.leaf, c.typ, c.codec, c.unread, c.left, c.dict = leaf, leaf.typ, meta.Codec, meta.NumValues, 0, nil
			c.dictionary.Int, c.dictionary.Float, c.dictionary.Text = c.dictionary.Int[:0], c.dictionary.Float[:0], nil
			if column.node.isFlat() {
				c.typ = field.Type
			}
			start := meta.DataPageOffset
			if offset := meta.DictionaryPageOffset; offset > 0 && (offset < start || start == 0) {
				start = offset
			}
			size := meta.TotalCompressedSize
			if start < 0 || size < 0 || size > file.size-start || meta.Type != leaf.Type.V || column.node.isFlat() && c.unread != r.rowsLeft {
				return damaged("the column %s is not as the footer describes it", field.Name)
			}
			extents = append(extents, extent{start, start + size, c})
		}
	}
	if err := r.fetch(file, extents); err != nil {
		return err
	}
	for i := range r.columns {
		if column := &r.columns[i]; column.node != nil && !column.node.isFlat() {
			column.nested.shown = r.shown
			column.nested.begin(column.node, column.chunks[:len(column.node.leaves)])
		}
	}
	return nil
}

// fetch gives each chunk its bytes, with one request for chunks that lie near each other.
func (r *Reader) fetch(file *File, extents []extent) error {
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	var requests []extent
	var total int64
	for _, e := range extents {
		if len(requests) == 0 || e.start > requests[len(requests)-1].end+largestGap {
			requests = append(requests, extent{start: e.start, end: e.start})
		}
		last := &requests[len(requests)-1]
		total += max(0, e.end-last.end)
		last.end = max(last.end, e.end)
	}
	r.stored = batch.Resized(r.stored, int(total))
	free := r.stored
	for _, request := range requests {
		size := request.end - request.start
		if err := readAt(file.source, free[:size], request.start); err != nil {
			return err
		}
		for ; len(extents) > 0 && extents[0].start <= request.end; extents = extents[1:] {
			extents[0].chunk.rest = free[extents[0].start-request.start : extents[0].end-request.start]
		}
		free = free[size:]
	}
	return nil
}

// next ends the batch where the first of its pages ends, since its text points into them.
func (r *Reader) next() (err error) {
	var at int
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w, in the column %s", err, r.fields[at].Name)
		}
	}()
	defer catchDamage(&err)
	rows := int(min(r.rowsLeft, batchRows))
	for at = range r.columns {
		if column := &r.columns[at]; column.node != nil && column.node.isFlat() {
			if err := column.chunks[0].fill(); err != nil {
				return err
			}
			rows = min(rows, column.chunks[0].left)
		}
	}
	for at = range r.columns {
		if err := r.columns[at].read(r.batch.Columns[at], rows); err != nil {
			return err
		}
	}
	r.batch.Rows, r.rowsLeft = rows, r.rowsLeft-int64(rows)
	return nil
}

func (c *columnReader) read(out *batch.Column, rows int) error {
	switch {
	case c.node == nil:
		out.Resize(rows)
		for row := range rows {
			out.SetNull(row)
		}
		return nil
	case c.node.isFlat():
		return c.chunks[0].read(out, rows)
	}
	return c.nested.read(out, rows)
}
