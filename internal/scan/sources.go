package scan

import (
	"context"
	"io"
	"slices"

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
	f, err := find(ctx, inputs, stdin)
	if err != nil {
		return nil, err
	}
	kept := &found{files: slices.DeleteFunc(f.files, func(file File) bool { return isUnwanted(file.Location) })}
	s := &Sources{found: kept}
	for _, file := range kept.files {
		if file.Stored == nil {
			kept.logs = append(kept.logs, file.File)
		} else if file.Stored.Address == nil {
			kept.parquet = append(kept.parquet, file.Stored)
		}
	}
	for _, t := range f.tables {
		if !isUnwanted(t.Dir) {
			kept.tables, s.Tables = append(kept.tables, t), append(s.Tables, t.Table)
		}
	}
	s.Logs, s.Parquet = kept.logs, kept.parquet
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
