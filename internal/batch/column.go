package batch

import (
	"bytes"
	"slices"
	"strings"
	"unsafe"
)

// Batch is a few thousand rows, by column. Columns follow the order of the stream's Schema.
//
// A batch belongs to its producer, who reuses it: whoever is handed one must not change it, and
// must copy what it keeps. That includes the strings, which point into reused buffers.
type Batch struct {
	Rows    int
	Columns []*Column
	// Origin is set by a scan of logs.
	Origin Origin
}

// Origin says which part of a scan some lines came from.
type Origin struct {
	// Range is the place of their range among the scan's.
	Range int
	// Unfinished marks the range's last line where that has no newline, and so may yet grow.
	Unfinished bool
}

// Column holds one field's values. Null and the slice that Type names have one element a row;
// a NULL row holds the zero value there.
type Column struct {
	Type  Type
	Null  []bool
	Text  []string
	Int   []int64
	Float []float64

	// Dict and Codes are an optional shortcut for text that repeats. Where Dict is not nil,
	// Text[i] == Dict.Values[Codes[i]] for every row that is not NULL (a NULL row has code 0),
	// so that a consumer may do its work once a code.
	Dict  *Dict
	Codes []uint32
}

// Dict lists the values behind a column's codes. It is known by its address: while that stays
// the same, Values only grows and its strings stay valid. Values may repeat.
type Dict struct {
	Values []string
}

// Resize makes the column n rows long, none of them NULL, with values left for the caller to set.
func (c *Column) Resize(n int) {
	c.Null = Resized(c.Null, n)
	clear(c.Null)
	c.Dict = nil
	switch c.Type {
	case Text:
		c.Text = Resized(c.Text, n)
	case Float:
		c.Float = Resized(c.Float, n)
	default:
		c.Int = Resized(c.Int, n)
	}
}

// SetNull makes a row NULL.
func (c *Column) SetNull(row int) {
	c.Null[row] = true
	switch c.Type {
	case Text:
		c.Text[row] = ""
	case Float:
		c.Float[row] = 0
	default:
		c.Int[row] = 0
	}
}

// AnyNull reports whether some row is NULL, at the speed of a vector search.
func (c *Column) AnyNull() bool {
	return bytes.IndexByte(As[byte](c.Null), 1) >= 0
}

// Repeat makes c n rows of one text. It keeps its Dict while the text stays the same.
func (c *Column) Repeat(text string, n int) {
	dict := c.Dict
	if dict == nil || !slices.Equal(dict.Values, []string{text}) {
		dict = &Dict{Values: []string{text}}
	}
	c.Type = Text
	c.Resize(n)
	for row := range c.Text {
		c.Text[row] = text
	}
	c.Dict, c.Codes = dict, Resized(c.Codes, n)
	clear(c.Codes)
}

// Gather makes c the given rows of from, sharing its strings. From may be c itself if rows ascend.
func (c *Column) Gather(from *Column, rows []int32) {
	c.Type, c.Dict = from.Type, from.Dict
	c.Null = Gather(c.Null, from.Null, rows)
	switch c.Type {
	case Text:
		c.Text = Gather(c.Text, from.Text, rows)
	case Float:
		c.Float = Gather(c.Float, from.Float, rows)
	default:
		c.Int = Gather(c.Int, from.Int, rows)
	}
	if c.Dict != nil {
		c.Codes = Gather(c.Codes, from.Codes, rows)
	}
}

// Append adds a copy of from's rows that outlives from.
func (c *Column) Append(from *Column) {
	c.Dict = nil
	c.Null = append(c.Null, from.Null...)
	switch c.Type {
	case Text:
		for _, text := range from.Text {
			c.Text = append(c.Text, strings.Clone(text))
		}
	case Float:
		c.Float = append(c.Float, from.Float...)
	default:
		c.Int = append(c.Int, from.Int...)
	}
}

// New returns an empty batch with a column for each field.
func New(fields []Field) *Batch {
	b := &Batch{Columns: make([]*Column, len(fields))}
	for i, field := range fields {
		b.Columns[i] = &Column{Type: field.Type}
	}
	return b
}

// Append adds a copy of from's rows that outlives from.
func (b *Batch) Append(from *Batch) {
	b.Rows += from.Rows
	for i, column := range b.Columns {
		column.Append(from.Columns[i])
	}
}

// Resized returns a slice of n elements with any content, reusing s where it is large enough.
func Resized[T any](s []T, n int) []T {
	return slices.Grow(s[:0], n)[:n]
}

// Gather returns the given rows of from, reusing into. Into may be from if rows ascend.
func Gather[T any](into, from []T, rows []int32) []T {
	into = Resized(into, len(rows))
	for i, row := range rows {
		into[i] = from[row]
	}
	return into
}

// View returns the bytes as a string without copying. It changes when they do.
func View(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Bytes returns the string's bytes without copying. They must not be changed.
func Bytes(s string) []byte {
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

// As returns the same memory as a slice of another type, for which it must be aligned.
func As[To, From any](s []From) []To {
	size := uintptr(len(s)) * unsafe.Sizeof(*new(From)) / unsafe.Sizeof(*new(To))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), size)
}
