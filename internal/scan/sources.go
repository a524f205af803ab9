package scan

import (
	"context"
	"io"

	"logkiln/internal/dataset"
	"logkiln/internal/source"
	"logkiln/internal/warehouse"
)

// Sources is what inputs name, by kind, for a caller that reads only some of it.
type Sources struct {
	Logs    []*source.File
	Parquet []*dataset.File
	Tables  []*warehouse.Table

	found *found
}

// Find lists what inputs name, without the files and tables whose location isUnwanted.
func Find(ctx context.Context, inputs []string, stdin io.Reader, isUnwanted func(location string) bool) (*Sources, error) {
	f, err := find(ctx, inputs, stdin, isUnwanted)
	if err != nil {
		return nil, err
	}
	s := &Sources{Logs: f.logs, Parquet: f.parquet, found: f}
	for _, t := range f.tables {
		s.Tables = append(s.Tables, t.Table)
	}
	return s, nil
}

// Open is the function Open for these sources.
func (s *Sources) Open(ctx context.Context, options Options) (*Input, error) {
	plan, err := s.found.plan(ctx, options)
	if err != nil {
		return nil, err
	}
	return FromPlan(plan)
}
