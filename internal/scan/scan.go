package scan

import (
	"context"
	"sync/atomic"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/derive"
	"logkiln/internal/filter"
	"logkiln/internal/source"
)

// Request says which rows and fields a scan gives.
type Request struct {
	Fields []string
	Where  *filter.Expr
	// Hint is a condition whose failing rows may or may not be left out, as suits stored rows.
	Hint *filter.Expr
	// OnReject, if set, is given each rejected line and bad value, in order, one at a time.
	OnReject func(account.Reject) error
	// Ranges are the parts of logs to read, in order. If nil, all files are read whole.
	Ranges []Range
	// Partial leaves it to the caller to Judge the tallies.
	Partial bool
}

// Range is the lines of a log that begin at Start or later and before End. In a file that is
// not Splittable, both are the beginnings of lines.
type Range struct {
	// File is its place in the plan's files.
	File       int
	Start, End int64
	// State is what the file's earlier lines came to. Lines are numbered on from its count.
	State State
}

// State is what must be known of a file's earlier lines to read on.
type State struct {
	account.Counts
	// Header is the line that names the columns, in files where that can change.
	Header string `json:"header,omitempty"`
}

// Whole returns the range of all of a file.
func Whole(file int) Range { return Range{File: file, End: source.ToEnd} }

// Scan is a batch.Stream of an input's rows, in order. One Run at a time may use it.
type Scan struct {
	input   *Input
	request Request
	schema  batch.Schema
	plans   []*derive.Plan // one for each format

	tallies []Tally
	// orderless is set once the consumer has shown that the order of parts is nothing to it.
	orderless atomic.Bool
	// Done and Total are the stored bytes that the run has read and will read, for any goroutine
	// to show. Pipes add nothing to either.
	Done, Total atomic.Int64
}

// Select checks a request.
func (in *Input) Select(request Request) (*Scan, error) {
	if in.plan.Empty {
		request.Where = nil // its fields' types are not known
	}
	s := &Scan{input: in, request: request, schema: in.schema.With(nil)}
	if request.Where != nil {
		if _, err := request.Where.Bind(in.schema); err != nil {
			return nil, err
		}
	}
	for _, name := range request.Fields {
		i, err := in.schema.Index(name)
		if err != nil {
			return nil, err
		}
		s.schema.Fields = append(s.schema.Fields, in.schema.Fields[i])
	}
	rowCondition := in.withoutWholeDays(request.Where)
	for _, catalog := range in.catalogs {
		plan, err := catalog.Plan(in.schema, request.Fields, rowCondition)
		if err != nil {
			return nil, err
		}
		s.plans = append(s.plans, plan)
	}
	return s, nil
}

// Schema implements batch.Stream.
func (s *Scan) Schema() batch.Schema { return s.schema }

// Run implements batch.Stream.
func (s *Scan) Run(ctx context.Context, to batch.Consumer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.tallies = nil
	s.orderless.Store(false)
	s.Done.Store(0)
	s.Total.Store(0)
	lanes, err := s.lanes(ctx, to.PartBytes())
	if err != nil {
		return err
	}
	if err := runLanes(ctx, cancel, s, lanes, to); err != nil || s.request.Partial {
		return err
	}
	return s.input.Judge(s.tallies)
}

// Tallies says what became of each range's lines in the last run.
func (s *Scan) Tallies() []Tally { return s.tallies }

// Summary says what became of all lines in the last run.
func (s *Scan) Summary() account.Summary { return s.Summarize(s.tallies) }
