// Package sink writes results: as text, Parquet, a workbook or a table for people, to standard
// output, a file or a folder. docs/output.md specifies each type.
package sink

import (
	"context"
	"io"

	"logkiln/internal/account"
	"logkiln/internal/batch"
)

// Table describes a result before any log is read.
type Table struct {
	// Name is the panel's name, or "" for the lone result of a command other than report.
	Name  string
	Title string
	// Schema's fields are those of the result's rows. Its zone may be unknown yet: times are
	// shown in the zone of the result's own schema.
	Schema batch.Schema
	// Per names the leading columns within whose values the rows are ranked.
	Per []string
	// RankedBy names the column that gets shares and bars, or is "".
	RankedBy string
}

// Result is the rows of a Table.
type Result struct {
	Rows batch.Stream
	// Groups is how many rows there were before the cut to the top few, or 0.
	Groups int64
	// Total is the sum of the ranking column over all groups, or 0 where it does not add up.
	Total float64
}

// Output is a destination that is ready for the results of the tables it was opened with.
type Output interface {
	// Write runs one stream a table, in order, and publishes all or nothing. The summary is
	// complete once the streams have run; outputs add their own counts to it.
	Write(ctx context.Context, results []Result, summary *account.Summary) error
	// Close abandons what was not published.
	Close() error
}

// Options are the command line's choices of output.
type Options struct {
	// Destination is -o: "" or "-" for Stdout, a file, or a folder.
	Destination string
	// As is --as, or "" to go by the destination.
	As        string
	Delimiter string
	NoHeader  bool
	// Exact turns off the guard against spreadsheet formulas in CSV.
	Exact bool
	// Inputs are the files that must not be overwritten.
	Inputs []string
	Stdout io.Writer
}

// IsStdout reports whether the destination is standard output.
func (o Options) IsStdout() bool {
	return o.Destination == "" || o.Destination == "-" || o.Destination == "/dev/stdout"
}
