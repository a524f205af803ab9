package spill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
)

// file is created on the first write. Writers claim ranges of it, so they need no lock.
type file struct {
	dir    string
	once   sync.Once
	handle *os.File
	err    error
	size   atomic.Int64
}

// extent is a range of the file that holds whole records.
type extent struct {
	offset int64
	length int
}

func (f *file) claim(n int) (offset int64) { return f.size.Add(int64(n)) - int64(n) }

func (f *file) write(data []byte, offset int64) error {
	f.once.Do(func() {
		f.dir = cmp.Or(f.dir, os.TempDir())
		f.handle, f.err = CreateVanishing(f.dir)
	})
	err := f.err
	if err == nil {
		_, err = f.handle.WriteAt(data, offset)
	}
	if err != nil {
		return fmt.Errorf("cannot write what exceeds the memory to %s: %w; make room there, set TMPDIR to another folder or raise --memory", f.dir, cause(err))
	}
	return nil
}

func (f *file) read(into []byte, offset int64) error {
	if _, err := f.handle.ReadAt(into, offset); err != nil {
		return fmt.Errorf("cannot read back a temporary file in %s: %w", f.dir, cause(err))
	}
	return nil
}

// cause drops the name of a file that the user cannot see.
func cause(err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		return withPath.Err
	}
	return err
}

func (f *file) close() error {
	if f.handle == nil {
		return nil
	}
	handle := f.handle
	f.handle, f.err = nil, fs.ErrClosed
	return handle.Close()
}
