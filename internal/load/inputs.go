package load

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"logkiln/internal/source"
	"logkiln/internal/storage"
)

// inputs lists a load's files anew for each attempt, and keeps what pipes gave the first.
type inputs struct {
	names []string
	table string
	stdin io.Reader
	pipes map[string]*source.File
}

func (in *inputs) list(ctx context.Context) ([]*source.File, error) {
	table, err := storage.Absolute(in.table)
	if err != nil {
		return nil, err
	}
	var all []*source.File
	for _, name := range in.names {
		if pipe := in.pipes[name]; pipe != nil {
			all = append(all, pipe)
			continue
		}
		files, err := source.Expand(ctx, []string{name}, in.stdin)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			// A file is read twice: to see what is new in it, and then to parse that.
			if file.IsStream() {
				if in.pipes == nil {
					in.pipes = map[string]*source.File{}
				}
				in.pipes[file.Location] = file
				if err := file.Spool(ctx); err != nil {
					return nil, err
				}
			}
		}
		all = append(all, files...)
	}
	// The table may be in the folder of its logs.
	return slices.DeleteFunc(all, func(file *source.File) bool {
		location, _ := storage.Absolute(file.StoredAt())
		return strings.HasPrefix(filepath.ToSlash(location), filepath.ToSlash(table)+"/"+"date=")
	}), nil
}

func (in *inputs) close() {
	for _, pipe := range in.pipes {
		_ = os.Remove(pipe.Spooled)
	}
}
