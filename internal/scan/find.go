package scan

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"logkiln/internal/dataset"
	"logkiln/internal/parquet"
	"logkiln/internal/source"
	"logkiln/internal/storage"
	"logkiln/internal/usage"
	"logkiln/internal/warehouse"
)

// found is the files that inputs name, in order, and the same by kind.
type found struct {
	files   []File
	logs    []*source.File
	parquet []*dataset.File
	tables  []table
}

// find leaves out the files and tables whose location isUnwanted, unless that is nil.
func find(ctx context.Context, inputs []string, stdin io.Reader, isUnwanted func(location string) bool) (*found, error) {
	f := &found{}
	for _, input := range inputs {
		if input == source.Stdin {
			files, err := source.Expand(ctx, []string{input}, stdin)
			if stdin = nil; err == nil {
				err = f.addFile(ctx, files[0], new(kinds))
			}
			if err != nil {
				return nil, err
			}
			continue
		}
		var met kinds
		matches, err := source.Match(ctx, input)
		if err == nil {
			err = f.addEntries(ctx, matches, isUnwanted, &met)
		}
		if err != nil {
			return nil, err
		}
		// Rows are often stored beside the logs that they came from, and would count twice.
		if met.log != "" && met.stored != "" {
			return nil, usage.Errorf("%s has both logs, such as %s, and stored rows, %s, which may be the same lines; name only the ones to read", input, met.log, met.stored)
		}
	}
	return f, nil
}

// kinds has the location of a log that one input has, and of a table or a Parquet file, or "".
type kinds struct{ log, stored string }

func (f *found) addEntries(ctx context.Context, entries []storage.Info, isUnwanted func(string) bool, met *kinds) error {
	for _, entry := range entries {
		var err error
		switch {
		case isUnwanted != nil && isUnwanted(entry.Location):
		case entry.IsDir:
			err = f.addFolder(ctx, entry, isUnwanted, met)
		default:
			var file *source.File
			if file, err = source.FileOf(ctx, entry); err == nil {
				err = f.addFile(ctx, file, met)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *found) addFolder(ctx context.Context, folder storage.Info, isUnwanted func(string) bool, met *kinds) error {
	table, err := warehouse.Open(ctx, folder.Location)
	if err == nil {
		met.stored = folder.Location
		return f.addTable(table)
	}
	if !errors.Is(err, warehouse.ErrNoTable) {
		return err
	}
	inside, err := source.Flatten(ctx, []storage.Info{folder}, warehouse.ManifestFolder)
	if err != nil {
		return err
	}
	return f.addEntries(ctx, inside, isUnwanted, met)
}

// addFile knows Parquet by its ending or, since Hive gives its files none, by its first bytes.
// Those are not looked at once a file of the same input has turned out to be a log.
func (f *found) addFile(ctx context.Context, file *source.File, met *kinds) error {
	hasBytes := file.Size > 0 || file.IsStream()
	isParquet := hasBytes && strings.HasSuffix(strings.ToLower(file.Location), ".parquet")
	if hasBytes && !isParquet && met.log == "" {
		head, err := file.Head(ctx, parquet.MagicBytes)
		if err != nil {
			return err
		}
		if isParquet = parquet.HasMagic(head); !isParquet {
			met.log = file.Location
		}
	}
	if !isParquet {
		f.files, f.logs = append(f.files, File{File: file}), append(f.logs, file)
		return nil
	}
	stored, err := storedFile(ctx, file)
	if err != nil {
		return err
	}
	met.stored, f.parquet = file.Location, append(f.parquet, stored)
	f.addStored(stored)
	return nil
}

func storedFile(ctx context.Context, file *source.File) (*dataset.File, error) {
	if !file.IsStream() {
		return &dataset.File{Location: file.Location, Size: file.Size}, nil
	}
	pipe, err := file.OpenStored(ctx)
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	return dataset.Spool(file.Location, pipe)
}

func (f *found) addStored(stored *dataset.File) {
	f.files = append(f.files, File{File: &source.File{Location: stored.Location, Size: stored.Size}, Stored: stored})
}

// plan decides how to read the files. Logs beside stored rows must be of their format's family.
func (f *found) plan(ctx context.Context, options Options) (Plan, error) {
	if f.parquet == nil && f.tables == nil {
		return planLogs(ctx, f.logs, options)
	}
	plan, err := f.planStored(ctx, options)
	if err != nil {
		return Plan{}, err
	}
	var logs Plan
	if slices.ContainsFunc(f.logs, func(log *source.File) bool { return log.Size > 0 || log.IsStream() }) {
		if logs, err = f.planLogsBeside(ctx, &plan); err != nil {
			return Plan{}, err
		}
	}
	for _, file := range f.files {
		if file.Stored == nil {
			if len(logs.Files) == 0 {
				continue // Hadoop leaves empty files among its parts
			}
			file, logs.Files = logs.Files[0], logs.Files[1:]
			file.Format++
		}
		plan.Files = append(plan.Files, file)
	}
	plan.Formats = append(plan.Formats, logs.Formats...)
	return plan, nil
}

func (f *found) planLogsBeside(ctx context.Context, stored *Plan) (Plan, error) {
	options, main := stored.Options, stored.Formats[0]
	if options.Zone = stored.Zone; f.tables != nil && options.Format == "" && main.Family == "" {
		options.Use = f.tables[0].format
	}
	logs, err := planLogs(ctx, f.logs, options)
	if err != nil || logs.Empty {
		return Plan{}, err
	}
	if !isKin(main, logs.Formats[0]) {
		first := f.files[slices.IndexFunc(f.files, func(file File) bool { return file.Stored != nil })]
		return Plan{}, kinError(first.Location, main, f.logs[0].Name(), logs.Formats[0])
	}
	return logs, nil
}
