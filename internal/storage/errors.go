package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

var errIsFolder = errors.New("it is a folder")

// failure words an error as "cannot read LOCATION: cause", without the system call and the
// temporary names that the store's own error has.
func failure(action, location string, err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // readers compare io.EOF by identity
		return err
	}
	switch cause := err.(type) { //nolint:errorlint // deeper errors were wrapped to add a reason
	case *fs.PathError:
		err = cause.Err
	case *os.LinkError:
		err = cause.Err
	}
	return fmt.Errorf("cannot %s %s: %w", action, location, err)
}

// namedFile, namedReader and namedPending add the location to a store's errors.
type namedFile struct {
	File
	location string
}

func (f namedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	return n, failure("read", f.location, err)
}

func (f namedFile) ReadRange(offset, length int64) io.ReadCloser {
	return namedReader{ReadCloser: f.File.ReadRange(offset, length), location: f.location}
}

type namedReader struct {
	io.ReadCloser
	location string
}

func (r namedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	return n, failure("read", r.location, err)
}

// namedPending also keeps a file from being committed after a failed write, or ended twice.
type namedPending struct {
	pending  Pending
	location string
	err      error
	ended    bool
}

func (p *namedPending) Write(data []byte) (n int, err error) {
	err = p.step(func() error {
		n, err = p.pending.Write(data)
		return err
	})
	return n, err
}

func (p *namedPending) Sync() error { return p.step(p.pending.Sync) }

func (p *namedPending) Commit() error {
	if err := p.step(p.pending.Commit); err != nil {
		p.Abort()
		return err
	}
	p.ended = true
	return nil
}

func (p *namedPending) Abort() {
	if !p.ended {
		p.ended = true
		p.pending.Abort()
	}
}

func (p *namedPending) step(do func() error) error {
	if p.err == nil && p.ended {
		return failure("write", p.location, fs.ErrClosed)
	}
	if p.err == nil {
		p.err = failure("write", p.location, do())
	}
	return p.err
}

// permissionError matches fs.ErrPermission, and says how to choose other credentials.
type permissionError struct{ text string }

func (e permissionError) Error() string { return e.text }
func (e permissionError) Unwrap() error { return fs.ErrPermission }
