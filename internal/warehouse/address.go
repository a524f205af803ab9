package warehouse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"logkiln/internal/storage"
)

// Address finds a file of one version of a table, whatever other runs do meanwhile.
type Address struct {
	Table   string `json:"table"`
	Version int64  `json:"version"`
	Path    string `json:"path"`
	// Staged is set for a file that this version added, and which may not be in place yet.
	Staged string `json:"staged,omitempty"`
}

// Address returns the address of one of this version's files.
func (t *Table) Address(file File) *Address {
	a := &Address{Table: t.Dir, Version: t.Version, Path: file.Path}
	if file.Version == t.Version {
		a.Staged = t.staging().location(file.Path)
	}
	return a
}

// Open opens the file wherever it is: still in staging, in place, or retired by a later version.
// A file only moves in that order, so looking in that order cannot miss it.
func (a *Address) Open(ctx context.Context) (storage.File, error) {
	location := storage.Join(a.Table, a.Path)
	places := []string{location}
	if a.Staged != "" {
		places = append(places, a.Staged, location)
	}
	opened, err := openFirst(ctx, places)
	if !errors.Is(err, fs.ErrNotExist) {
		return opened, err
	}
	folders, err := listIfThere(ctx, storage.Join(a.Table, retiredFolder))
	if err != nil {
		return nil, err
	}
	places = nil
	for _, folder := range slices.Backward(folders) {
		places = append(places, storage.Join(folder.Location, hiddenFromGlobs(a.Path)))
	}
	if opened, err = openFirst(ctx, places); !errors.Is(err, fs.ErrNotExist) {
		return opened, err
	}
	if latest, _ := Version(ctx, a.Table); latest > a.Version {
		return nil, fmt.Errorf("%s: the table changed while it was read; run the command again", a.Table)
	}
	return nil, fmt.Errorf("%s: it is missing from its table; restore it, load its logs again with --reload, or drop its day with compact --drop-before", location)
}

func openFirst(ctx context.Context, places []string) (storage.File, error) {
	for _, place := range places {
		if file, err := storage.Open(ctx, place); !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	return nil, fs.ErrNotExist
}

// hiddenFromGlobs names a file outside its day's folder, where a search for *.parquet must not find it.
func hiddenFromGlobs(filePath string) string {
	return strings.TrimSuffix(path.Base(filePath), path.Ext(filePath))
}
