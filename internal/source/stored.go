package source

import (
	"errors"
	"io"
	"sync/atomic"

	"logkiln/internal/storage"
)

// overrunBytes is read past the end of a split, for the rest of its last line.
const overrunBytes = 16 << 10

var errCutShort = errors.New("the file was cut short while it was read; run again")

// storedReader reads a file's stored bytes from an offset up to its pinned end. It asks the store
// for no more than the caller is expected to need, and then for more in growing steps.
type storedReader struct {
	file      storage.File
	at, end   int64
	request   int64 // length of the next request
	body      io.ReadCloser
	bodyEnd   int64
	bytesRead *atomic.Int64
}

func (r *storedReader) Read(into []byte) (int, error) {
	if r.at >= r.end {
		return 0, io.EOF
	}
	if r.body == nil {
		r.bodyEnd = min(r.at+r.request, r.end)
		r.body = r.file.ReadRange(r.at, r.bodyEnd-r.at)
		r.request = max(r.request, 1<<20)
	}
	n, err := r.body.Read(into)
	r.at += int64(n)
	if r.bytesRead != nil {
		r.bytesRead.Add(int64(n))
	}
	switch {
	case r.at == r.bodyEnd:
		err, r.body = r.body.Close(), nil
	case errors.Is(err, io.EOF):
		err = errCutShort
	}
	return n, err
}

func (r *storedReader) Close() error {
	if r.body != nil {
		r.body.Close()
	}
	return r.file.Close()
}
