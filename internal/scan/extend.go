package scan

import (
	"context"
	"fmt"
	"slices"

	"logkiln/internal/format"
	"logkiln/internal/source"
)

// IsStored reports whether some of the rows come from a table or Parquet.
func (in *Input) IsStored() bool { return in.plan.Stored != nil }

// Recognise says how logs that appeared or grew since Open are read with the input's fields and zone.
func (in *Input) Recognise(ctx context.Context, files []*source.File) ([]File, error) {
	options := in.plan.Options
	if options.Zone = in.plan.Zone; len(in.plan.Formats) == 1 {
		options.Use = in.plan.Formats[0]
	}
	plan, err := planLogs(ctx, files, options)
	if err != nil {
		return nil, err
	}
	for i, file := range plan.Files {
		name := plan.Formats[file.Format].Name
		known := slices.IndexFunc(in.plan.Formats, func(f *format.Format) bool { return f.Name == name })
		if known < 0 && !plan.Empty {
			return nil, fmt.Errorf("%s is in the format %s, which no input had at the start; start again to read it", file.Name(), name)
		}
		plan.Files[i].Format = max(known, 0)
	}
	return plan.Files, nil
}

// WithFiles returns the input with other files, each from its plan or from Recognise.
func (in *Input) WithFiles(files []File) *Input {
	other := *in
	other.plan.Files = files
	return &other
}
