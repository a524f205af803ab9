package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"logkiln/internal/batch"
)

const (
	// pageRows keeps a page's values in the processor's cache while they are encoded.
	pageRows = 32 << 10
	// pageBytes ends a page of long text early, for the same reason.
	pageBytes = 512 << 10
)

// Encoder builds row groups in memory, compressing each page as it fills. A new one holds next to
// nothing, so a caller may keep hundreds. It serves one goroutine at a time.
type Encoder struct {
	columns []columnEncoder
	rows    int64
	// TrialRows lets small row groups share one trial of how to compress each column, until they
	// have so many rows. A group's bytes then depend on the groups before it.
	TrialRows, sinceTrial int64
}

// EncodedGroup is a finished row group, which shares no memory with its Encoder.
type EncodedGroup struct {
	rows   int64
	chunks []chunk
}

// chunk is one column of a row group, as pages with their headers.
type chunk struct {
	meta              format.ColumnMetaData
	dictionary, pages []byte
}

// valueEncoder gathers the values of one column that are not NULL, a page at a time.
type valueEncoder interface {
	// add takes the rows from start to end.
	add(column *batch.Column, start, end int, anyNull bool)
	// full reports whether the page should end before it has pageRows rows.
	full() bool
	// appendPage appends the encoded values, and begins the next page.
	appendPage(page []byte, work *workspace) ([]byte, format.Encoding, error)
	// finish returns the dictionary's values in the plain encoding, valid until the next add,
	// sets the least and greatest value, and begins the next chunk.
	finish(statistics *format.Statistics) (dictionary []byte, count int)
	size() int
}

type columnEncoder struct {
	field   batch.Field
	values  valueEncoder
	rows    int    // of the open page
	nulls   []bool // of the open page; empty until it has a NULL
	chunk   chunk
	efforts efforts
}

type efforts struct {
	pages      [format.RLEDictionary + 1]effort // by encoding
	dictionary effort
}

// NewEncoder returns an encoder for batches of these fields.
func NewEncoder(fields []batch.Field) *Encoder {
	e := &Encoder{columns: make([]columnEncoder, len(fields))}
	for i, field := range fields {
		e.columns[i].field = field
		if field.Type == batch.Text {
			e.columns[i].values = &textEncoder{}
		} else {
			e.columns[i].values = &numberEncoder{physical: physicalTypes[field.Type]}
		}
	}
	return e
}

// Write adds a copy of the batch's rows to the open row group.
func (e *Encoder) Write(b *batch.Batch) error {
	e.rows += int64(b.Rows)
	for i := range e.columns {
		if err := e.columns[i].write(b.Columns[i], b.Rows); err != nil {
			return err
		}
	}
	return nil
}

// Rows returns the number of rows in the open row group.
func (e *Encoder) Rows() int64 { return e.rows }

// Size returns about how many bytes of memory the encoder holds. That includes the buffers that
// Finish keeps for the next row group: drop the encoder to free them.
func (e *Encoder) Size() int {
	size := 0
	for i := range e.columns {
		c := &e.columns[i]
		size += cap(c.chunk.pages) + cap(c.nulls) + c.values.size()
	}
	return size
}

// Finish returns the open row group, which may be empty, and begins the next.
func (e *Encoder) Finish() (*EncodedGroup, error) {
	group := &EncodedGroup{rows: e.rows, chunks: make([]chunk, len(e.columns))}
	if e.sinceTrial += e.rows; e.sinceTrial >= e.TrialRows {
		e.sinceTrial = 0
	}
	e.rows = 0
	for i := range e.columns {
		c := &e.columns[i]
		if err := c.finish(); err != nil {
			return nil, err
		}
		if group.chunks[i], c.chunk = c.chunk, (chunk{}); e.sinceTrial == 0 {
			c.efforts = efforts{}
		}
	}
	return group, nil
}

// reuse gives the next row group the memory of one that has been written.
func (e *Encoder) reuse(written *EncodedGroup) {
	for i, old := range written.chunks {
		e.columns[i].chunk = chunk{dictionary: old.dictionary[:0], pages: old.pages[:0]}
	}
}

// Rows returns the number of rows in the group.
func (g *EncodedGroup) Rows() int64 { return g.rows }

// Size returns the number of bytes that the group takes in a file, and about that in memory.
func (g *EncodedGroup) Size() int {
	size := 0
	for i := range g.chunks {
		size += int(g.chunks[i].meta.TotalCompressedSize)
	}
	return size
}

func (c *columnEncoder) write(column *batch.Column, rows int) error {
	// A page of long text can only end between steps, so a step must be small beside 2 GB.
	const step = 1024
	anyNull := column.AnyNull()
	for start := 0; start < rows; {
		end := min(rows, start+step, start+pageRows-c.rows)
		if anyNull || len(c.nulls) > 0 {
			c.nulls = append(c.nulls, make([]bool, c.rows-len(c.nulls))...)
			c.nulls = append(c.nulls, column.Null[start:end]...)
		}
		c.values.add(column, start, end, anyNull)
		c.rows += end - start
		if start = end; c.rows == pageRows || c.values.full() {
			if err := c.endPage(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *columnEncoder) endPage() error {
	if c.rows == 0 {
		return nil
	}
	work := workspaces.Get().(*workspace)
	defer workspaces.Put(work)
	page, nulls := appendLevels(work.page[:0], c.nulls, c.rows)
	page, encoding, err := c.values.appendPage(page, work)
	if err != nil {
		return err
	}
	work.page = page
	header := format.PageHeader{Type: format.DataPage}
	header.DataPageHeader.Set(format.DataPageHeader{
		NumValues:               int32(c.rows),
		Encoding:                encoding,
		DefinitionLevelEncoding: format.RLE,
		RepetitionLevelEncoding: format.RLE,
		Statistics:              format.Statistics{NullCount: int64(nulls)},
	})
	c.chunk.pages, err = work.appendSealed(c.chunk.pages, &c.chunk.meta, &header, encoding, page, &c.efforts.pages[encoding])
	c.chunk.meta.NumValues += int64(c.rows)
	c.chunk.meta.Statistics.NullCount += int64(nulls)
	c.rows, c.nulls = 0, c.nulls[:0]
	return err
}

func (c *columnEncoder) finish() error {
	if err := c.endPage(); err != nil {
		return err
	}
	meta := &c.chunk.meta
	meta.Type, meta.PathInSchema, meta.Codec = physicalTypes[c.field.Type], []string{c.field.Name}, format.Zstd
	meta.Encoding = append(meta.Encoding, format.RLE)
	dictionary, count := c.values.finish(&meta.Statistics)
	if count == 0 {
		return nil
	}
	work := workspaces.Get().(*workspace)
	defer workspaces.Put(work)
	header := format.PageHeader{Type: format.DictionaryPage}
	header.DictionaryPageHeader.Set(format.DictionaryPageHeader{NumValues: int32(count), Encoding: format.Plain})
	var err error
	c.chunk.dictionary, err = work.appendSealed(c.chunk.dictionary, meta, &header, format.Plain, dictionary, &c.efforts.dictionary)
	return err
}
