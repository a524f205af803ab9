// Package dataset reads many Parquet files as one table, and passes over the files and row groups
// in which a condition cannot hold.
package dataset

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"logkiln/internal/batch"
	"logkiln/internal/parquet"
	"logkiln/internal/spill"
	"logkiln/internal/storage"
	"logkiln/internal/warehouse"
)

// footersAtOnce hides the delay of a remote store, where each footer is a request.
const footersAtOnce = 16

// Set is files that have these fields between them. A field that a file lacks is NULL there.
// It round-trips as JSON, and any number of goroutines may read it.
type Set struct {
	Fields []batch.Field `json:"fields"`
	Files  []*File       `json:"files"`
}

// File is what is known of a Parquet file without opening it.
type File struct {
	Location string `json:"location"`
	Size     int64  `json:"size"`
	Rows     int64  `json:"rows"`
	// Limits bounds the values of some int, time or date fields, NULL aside.
	Limits map[string]Range `json:"limits,omitempty"`
	// Partition holds the fields that the file's folders give for all its rows, NULL aside.
	Partition map[string]string `json:"partition,omitempty"`
	// Address finds a file of a table, which other runs may move.
	Address *warehouse.Address `json:"address,omitempty"`

	footer atomic.Pointer[parquet.File]
	// spooled holds what came through a pipe.
	spooled *os.File
}

// Spool saves Parquet from a pipe, whose footer comes last, in a file that has no name.
func Spool(location string, pipe io.Reader) (*File, error) {
	spooled, err := spill.CreateVanishing(os.TempDir())
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(spooled, pipe)
	return &File{Location: location, Size: size, spooled: spooled}, err
}

type handle interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

type spoolHandle struct{ *io.SectionReader }

func (spoolHandle) Close() error { return nil }

func (f *File) openHandle(ctx context.Context) (handle, error) {
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case f.spooled != nil:
		return spoolHandle{io.NewSectionReader(f.spooled, 0, f.Size)}, nil
	case f.Address != nil:
		return f.Address.Open(ctx)
	}
	return storage.Open(ctx, f.Location)
}

// Range is inclusive. It is empty where Low is above High.
type Range struct {
	Low  int64 `json:"low"`
	High int64 `json:"high"`
}

// Intersect returns the values that are in both ranges.
func (r Range) Intersect(other Range) Range {
	return Range{max(r.Low, other.Low), min(r.High, other.High)}
}

func (r Range) isEmpty() bool { return r.Low > r.High }

// Discover reads the footers of files that have a Location and a Size. Their fields are their
// columns, in the order met, and then the keys of folders named key=value. The zone is that of
// the first file that logkiln wrote, or nil.
func Discover(ctx context.Context, files []*File) (set Set, zone *time.Location, err error) {
	if err := readFooters(ctx, files); err != nil {
		return Set{}, nil, err
	}
	for _, file := range files {
		footer := file.footer.Load()
		if zone == nil {
			zone = footer.Zone()
		}
		for group := range footer.RowGroups() {
			file.Rows += footer.Rows(group)
		}
		if err := set.Add(Set{Fields: footer.Fields(), Files: []*File{file}}, file.Location); err != nil {
			return Set{}, nil, err
		}
	}
	return set, zone, set.addPartitions()
}

// Add appends the files of another set, which messages call by a name, and widens the fields to hold its own.
func (s *Set) Add(other Set, name string) error {
	for _, field := range other.Fields {
		switch i := indexOf(s.Fields, field.Name); {
		case i < 0:
			s.Fields = append(s.Fields, field)
		case parquet.CanRead(field.Type, s.Fields[i].Type):
		case parquet.CanRead(s.Fields[i].Type, field.Type):
			s.Fields[i] = field
		default:
			return fmt.Errorf("the column %s is %s in %s but %s in earlier files; read them apart, or as two inputs of sql", field.Name, field.Type, name, s.Fields[i].Type)
		}
	}
	s.Files = append(s.Files, other.Files...)
	return nil
}

func indexOf(fields []batch.Field, name string) int {
	return slices.IndexFunc(fields, func(f batch.Field) bool { return f.Name == name })
}

func readFooters(ctx context.Context, files []*File) error {
	failures := make([]error, len(files))
	var readers errgroup.Group
	readers.SetLimit(footersAtOnce)
	for i, file := range files {
		if file.footer.Load() != nil {
			continue
		}
		readers.Go(func() error {
			handle, _, err := file.open(ctx)
			if failures[i] = err; err != nil {
				return err
			}
			return handle.Close()
		})
	}
	err := readers.Wait()
	// The first in the order of the files, so that every run names the same one.
	return cmp.Or(append(failures, err)...)
}

// open returns a handle for the caller to close, and the file as read through it.
func (f *File) open(ctx context.Context) (io.Closer, *parquet.File, error) {
	handle, err := f.openHandle(ctx)
	if err != nil {
		return nil, nil, err
	}
	footer := f.footer.Load()
	if handle.Size() != f.Size {
		err = fmt.Errorf("the file has %d bytes, not the %d that it had; it was changed or damaged", handle.Size(), f.Size)
	} else if footer == nil {
		footer, err = parquet.Open(handle, f.Size)
	}
	if err != nil {
		handle.Close()
		return nil, nil, f.named(err)
	}
	f.footer.Store(footer)
	return handle, footer.WithSource(handle), nil
}

// named puts the file's location before an error, unless the store has done so.
func (f *File) named(err error) error {
	if err == nil || strings.Contains(err.Error(), f.Location+": ") {
		return err
	}
	return fmt.Errorf("%s: %w", f.Location, err)
}

// Hash tells the file's content from any other's, by its size and its ends. The last is the footer,
// which describes all the rest.
func (f *File) Hash(ctx context.Context) (string, error) {
	const endBytes = 4 << 20
	handle, err := f.openHandle(ctx)
	if err != nil {
		return "", err
	}
	defer handle.Close()
	hash := xxh3.New()
	ends := io.MultiReader(io.NewSectionReader(handle, 0, endBytes), io.NewSectionReader(handle, max(endBytes, f.Size-endBytes), endBytes))
	_, err = io.CopyBuffer(hash, ends, make([]byte, min(f.Size+1, endBytes)))
	return fmt.Sprintf("%d-%016x", f.Size, hash.Sum64()), f.named(err)
}
