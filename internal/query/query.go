// Package query runs SQL over streams of batches, in an embedded DuckDB. It is the only package
// that needs cgo; without it, Prepare says so.
//
// DuckDB sees nothing but the tables that it is given: it opens no file or address of its own, and
// neither installs nor loads an extension.
package query

import (
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
)

// Table is an input under the name that SQL knows it by.
type Table struct {
	Name   string
	Fields []batch.Field
	// FieldsUnknown marks an input without rows, which has any other field that the query names.
	FieldsUnknown bool
	// Rows is a guess at the table's size, by which joins choose the side to keep in memory.
	Rows int64
	// Once marks an input that can be read only once. A query that needs it again gets a copy.
	Once bool
	// IsStored marks rows in Parquet, whose scan a hint makes cheaper.
	IsStored bool
	// Select returns the rows as these fields, which may be none. It is called for each scan in
	// the query, and the streams may run at once or be cancelled before their end.
	// The query has no use for rows that fail the hint, so any of those may be left out.
	Select func(fields []string, hint *filter.Expr) (batch.Stream, error)
}

// Options are the settings of a query.
type Options struct {
	// Zone is the zone that times are shown, bucketed and written in.
	Zone *time.Location
	// ShowOffset is passed on to the result's schema.
	ShowOffset bool
	// Threads and Memory, in bytes, bound DuckDB. Past its memory it spills to a temporary folder.
	Threads int
	Memory  int64
}

// Result is a query that is ready to run, once.
type Result interface {
	batch.Stream
	// Close frees DuckDB and its temporary folder.
	Close() error
}
