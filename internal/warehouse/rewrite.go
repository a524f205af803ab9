package warehouse

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/parquet"
)

// mergedBytes is the size that small files are merged up to: one HDFS block.
const mergedBytes = 128 << 20

// rewrite is neighbouring files of one day, and the file that takes their place.
type rewrite struct {
	from []File
	to   []File // one, or none
}

// Remove takes out the rows and rejects of the given origins. It must come before Add.
func (c *Change) Remove(ctx context.Context, origins map[Origin]bool, threads int) error {
	isGoing := func(origin Origin) bool { return origins[origin] }
	c.Rejects = slices.DeleteFunc(c.Rejects, func(file File) bool {
		if isGoing(file.Origins[0]) {
			c.Dropped = append(c.Dropped, file.Path)
		}
		return isGoing(file.Origins[0])
	})
	var rewrites []*rewrite
	for _, file := range c.Files {
		if slices.ContainsFunc(file.Origins, isGoing) {
			rewrites = append(rewrites, &rewrite{from: []File{file}})
		}
	}
	return c.rewrite(ctx, rewrites, origins, threads)
}

// DropBefore removes the days before the given one, and keeps their rows out of later loads.
// Rows without a time stay.
func (c *Change) DropBefore(ctx context.Context, day int64) error {
	name := DayName(min(max(day, FirstNamedDay), LastNamedDay))
	if name <= c.FirstDay {
		return nil
	}
	c.FirstDay = name
	c.Files = slices.DeleteFunc(c.Files, func(file File) bool {
		if file.Day() < name {
			c.Dropped = append(c.Dropped, file.Path)
		}
		return file.Day() < name
	})
	return c.Begin(ctx)
}

// Merge joins each day's small files, keeping the order of their rows, and gives every file all
// the table's fields.
func (c *Change) Merge(ctx context.Context, threads int) error {
	var rewrites []*rewrite
	for files := c.Files; len(files) > 0; {
		n, size := 1, files[0].Bytes
		// A file of half the size is left alone, or each day's would be copied at every run.
		isSmall := func(file File) bool { return file.Bytes < mergedBytes/2 }
		for ; isSmall(files[0]) && n < len(files) && isSmall(files[n]) && files[n].Day() == files[0].Day() && size+files[n].Bytes <= mergedBytes; n++ {
			size += files[n].Bytes
		}
		if n > 1 || files[0].Fields < len(c.Fields) {
			rewrites = append(rewrites, &rewrite{from: files[:n]})
		}
		files = files[n:]
	}
	if err := c.rewrite(ctx, rewrites, nil, threads); err != nil {
		return err
	}
	return c.mergeRejects(ctx)
}

func (c *Change) rewrite(ctx context.Context, rewrites []*rewrite, without map[Origin]bool, threads int) error {
	if len(rewrites) == 0 {
		return nil
	}
	schema, err := c.Schema()
	if err != nil {
		return err
	}
	if err := c.Begin(ctx); err != nil {
		return err
	}
	err = inParallel(max(threads, 1), rewrites, func(r *rewrite) error {
		if !slices.ContainsFunc(r.from[0].Origins, func(origin Origin) bool { return !without[origin] }) {
			return nil
		}
		file, err := c.Staging.writeDay(ctx, schema, r.from[0].Day(), func(writer *parquet.Writer) ([]stretch, error) {
			return newCopier(schema, writer, without).copyAll(ctx, c.Base, r.from)
		})
		r.to = []File{file}
		return err
	})
	if err != nil {
		return err
	}
	replacements := map[string][]File{}
	for _, r := range rewrites {
		for _, file := range r.from {
			replacements[file.Path], c.Retired = nil, append(c.Retired, file.Path)
		}
		replacements[r.from[0].Path] = r.to
	}
	var files []File
	for _, file := range c.Files {
		if replacement, isReplaced := replacements[file.Path]; isReplaced {
			files = append(files, replacement...)
		} else {
			files = append(files, file)
		}
	}
	c.Files = files
	return nil
}

// copier copies the rows of files into one, leaving out those of some origins.
type copier struct {
	groupWriter
	reader  *parquet.Reader
	without map[Origin]bool

	unread, written []stretch
	rows            []int32
	gathered        *batch.Batch
}

func newCopier(schema batch.Schema, writer *parquet.Writer, without map[Origin]bool) *copier {
	c := &copier{groupWriter: groupWriter{fields: schema.Fields}, reader: parquet.NewReader(schema, schema.Zone), without: without, gathered: batch.New(schema.Fields)}
	c.begin(writer)
	return c
}

func (c *copier) copyAll(ctx context.Context, table *Table, files []File) ([]stretch, error) {
	for _, file := range files {
		if err := c.copy(ctx, table, file); err != nil {
			return nil, err
		}
	}
	return c.written, c.flush()
}

func (c *copier) copy(ctx context.Context, table *Table, file File) error {
	stored, err := table.Address(file).Open(ctx)
	if err != nil {
		return err
	}
	defer stored.Close()
	footer, err := parquet.Open(stored, stored.Size())
	if err == nil {
		c.unread, err = readStretches(footer)
	}
	for group := 0; err == nil && group < footer.RowGroups(); group++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		err = c.reader.Read(footer, group, c.copyBatch)
	}
	if err != nil {
		return fmt.Errorf("cannot rewrite %s: %w", table.Location(file), err)
	}
	return nil
}

func readStretches(footer *parquet.File) (stretches []stretch, err error) {
	err = json.Unmarshal([]byte(footer.Metadata(originsKey)), &stretches)
	var unexplained int64
	for group := range footer.RowGroups() {
		unexplained += footer.Rows(group)
	}
	for _, s := range stretches {
		unexplained -= max(s.Rows, 0)
	}
	if err != nil || unexplained != 0 {
		return nil, fmt.Errorf("another program has written it: its footer has no true %s", originsKey)
	}
	return stretches, nil
}

func (c *copier) copyBatch(b *batch.Batch) error {
	c.rows = c.rows[:0]
	for row := 0; row < b.Rows; {
		next := &c.unread[0]
		n := int(min(max(next.Rows, 0), int64(b.Rows-row)))
		if !c.without[next.Origin] {
			c.written = extend(c.written, stretch{next.Origin, int64(n)})
			for i := range n {
				c.rows = append(c.rows, int32(row+i))
			}
		}
		if row, next.Rows = row+n, next.Rows-int64(n); next.Rows <= 0 {
			c.unread = c.unread[1:]
		}
	}
	if len(c.rows) < b.Rows {
		b = gather(c.gathered, b, c.rows)
	}
	return c.write(b)
}
