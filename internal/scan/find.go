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
	"logkiln/internal/warehouse"
)

// found is the files that inputs name, in order, and the same by kind.
type found struct {
	files   []File
	logs    []*source.File
	parquet []*dataset.File
	tables  []table
}

func find(ctx context.Context, inputs []string, stdin io.Reader) (*found, error) {
	f := &found{}
	for _, input := range inputs {
		if input == source.Stdin {
			files, err := source.Expand(ctx, []string{input}, stdin)
			if stdin = nil; err == nil {
				err = f.addFiles(ctx, files)
			}
			if err != nil {
				return nil, err
			}
			continue
		}
		matches, err := source.Match(ctx, input)
		if err == nil {
			err = f.addMatches(ctx, matches)
		}
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *found) addMatches(ctx context.Context, matches []storage.Info) error {
	var files []*source.File
	for _, match := range matches {
		if match.IsDir {
			switch stored, err := warehouse.Open(ctx, match.Location); {
			case err == nil:
				if err := errors.Join(f.addFiles(ctx, files), f.addTable(stored)); err != nil {
					return err
				}
				files = nil
				continue
			case !errors.Is(err, warehouse.ErrNoTable):
				return err
			}
		}
		inside, err := source.FilesOf(ctx, match)
		if err != nil {
			return err
		}
		files = append(files, inside...)
	}
	return f.addFiles(ctx, files)
}

// addFiles knows Parquet by its ending or, since Hive gives its files none, by its first bytes.
// Those are not looked at once a file has turned out to be a log.
func (f *found) addFiles(ctx context.Context, files []*source.File) error {
	anyLog := false
	for _, file := range files {
		hasBytes := file.Size > 0 || file.IsStream()
		isParquet := hasBytes && strings.HasSuffix(strings.ToLower(file.Location), ".parquet")
		if hasBytes && !isParquet && !anyLog {
			head, err := file.Head(ctx, parquet.MagicBytes)
			if err != nil {
				return err
			}
			isParquet = parquet.HasMagic(head)
			anyLog = !isParquet
		}
		if !isParquet {
			f.files, f.logs = append(f.files, File{File: file}), append(f.logs, file)
			continue
		}
		stored, err := storedFile(ctx, file)
		if err != nil {
			return err
		}
		f.parquet = append(f.parquet, stored)
		f.addStored(stored)
	}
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
