// Package storage puts local files, HDFS and S3 behind one small interface.
//
// A location is a local path, hdfs://host:port/path or s3://bucket/key. Paths are taken as they
// are written, with no percent-decoding. Errors name the location; those for missing things match
// fs.ErrNotExist.
package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// Info describes a file or folder.
type Info struct {
	Location string
	Size     int64
	ModTime  time.Time
	IsDir    bool
	// IsStream marks a pipe or device, which has no size and can be read once, by ReadRange.
	IsStream bool
}

// File is an open file. Several goroutines may read it at once.
type File interface {
	// ReadAt costs a request on a remote store, so it suits footers and samples.
	io.ReaderAt
	// ReadRange reads consecutive bytes in one request. It ends early where the file does;
	// a negative length means all the rest. Errors come from Read.
	ReadRange(offset, length int64) io.ReadCloser
	// Size is the file's length when it was opened.
	Size() int64
	io.Closer
}

// Pending is a file that is being written. Nobody sees it until Commit.
type Pending interface {
	io.Writer
	// Sync makes what was written, and the Commit that follows, survive a power cut.
	Sync() error
	// Commit puts the file in place in one step, over any that was there.
	Commit() error
	// Abort discards the file. After Commit it does nothing.
	Abort()
}

// store is one file system. Its paths are locations without the scheme and host.
type store interface {
	// stat and list leave the location to their caller; list puts each entry's name there.
	stat(ctx context.Context, path string) (Info, error)
	list(ctx context.Context, dir string) ([]Info, error)
	open(ctx context.Context, path string) (File, error)
	create(ctx context.Context, path string) (Pending, error)
	createNew(ctx context.Context, path string, data []byte) error
	move(ctx context.Context, from, to string) error
	removeAll(ctx context.Context, path string) error
	removeIfEmpty(ctx context.Context, dir string) error
}

// Stat describes a location, following symbolic links.
func Stat(ctx context.Context, location string) (info Info, err error) {
	err = at(location, "read", func(s store, path string) error {
		info, err = s.stat(ctx, path)
		return err
	})
	info.Location = location
	return info, err
}

// List describes what is directly in a folder, sorted by name, following symbolic links.
// Links that lead nowhere are left out.
func List(ctx context.Context, dir string) (entries []Info, err error) {
	err = at(dir, "list", func(s store, path string) error {
		entries, err = s.list(ctx, path)
		return err
	})
	slices.SortFunc(entries, func(a, b Info) int { return strings.Compare(a.Location, b.Location) })
	for i := range entries {
		entries[i].Location = Join(dir, entries[i].Location)
	}
	return entries, err
}

// Open opens a file for reading. The context governs its reads too.
func Open(ctx context.Context, location string) (file File, err error) {
	err = at(location, "read", func(s store, path string) error {
		file, err = s.open(ctx, path)
		return err
	})
	if err != nil {
		return nil, err
	}
	return namedFile{File: file, location: location}, nil
}

// ReadFile returns a whole file.
func ReadFile(ctx context.Context, location string) ([]byte, error) {
	file, err := Open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	all := file.ReadRange(0, -1)
	defer all.Close()
	return io.ReadAll(all)
}

// Create begins a file. Commit makes any folders that it needs. A local file keeps the
// permissions of the one it replaces, symbolic links are followed, and pipes and devices are
// written directly.
func Create(ctx context.Context, location string) (pending Pending, err error) {
	err = at(location, "write", func(s store, path string) error {
		pending, err = s.create(ctx, path)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &namedPending{pending: pending, location: location}, nil
}

// CreateNew durably writes a file that nobody sees half-written. Of several callers with one
// location exactly one succeeds; the others get an error that matches fs.ErrExist. After any
// other error the file may or may not be there.
func CreateNew(ctx context.Context, location string, data []byte) error {
	return at(location, "write", func(s store, path string) error { return s.createNew(ctx, path, data) })
}

// Move renames a file within one store, over any that is there, and makes the folders that it
// needs. On S3 it is a copy and then a removal, so that a crash can leave both.
func Move(ctx context.Context, from, to string) error {
	return at(from, "move", func(s store, path string) error {
		root, toPath := split(to)
		if fromRoot, _ := split(from); root != fromRoot {
			return errors.New(to + " is on another store")
		}
		return s.move(ctx, path, toPath)
	})
}

// RemoveAll removes a file, or a folder with all that it holds. A missing one is no error.
func RemoveAll(ctx context.Context, location string) error {
	return at(location, "remove", func(s store, path string) error {
		if strings.Trim(path, "/") == "" {
			return errors.New("it is the root")
		}
		return ignoreMissing(s.removeAll(ctx, path))
	})
}

// RemoveIfEmpty removes a folder that holds nothing. A full or missing one is no error.
func RemoveIfEmpty(ctx context.Context, dir string) error {
	return at(dir, "remove", func(s store, path string) error { return ignoreMissing(s.removeIfEmpty(ctx, path)) })
}

// Same reports whether two locations are one existing file or folder.
func Same(ctx context.Context, a, b string) bool {
	storeA, pathA, errA := resolve(a)
	storeB, pathB, errB := resolve(b)
	if errA != nil || errB != nil || storeA != storeB {
		return false
	}
	if !IsLocal(a) {
		_, err := storeA.stat(ctx, pathA)
		return err == nil && strings.Trim(pathA, "/") == strings.Trim(pathB, "/")
	}
	infoA, errA := os.Stat(pathA)
	infoB, errB := os.Stat(pathB)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func at(location, action string, do func(s store, path string) error) error {
	s, path, err := resolve(location)
	if err != nil {
		return err
	}
	return failure(action, location, do(s, path))
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
