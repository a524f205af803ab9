package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync/atomic"

	"logkiln/internal/storage"
)

// ToEnd as an offset means the end of the content, wherever that is.
const ToEnd = math.MaxInt64

// Open reads the file's content from its start. Errors name the file.
func (f *File) Open(ctx context.Context) (io.ReadCloser, error) {
	return f.OpenRange(ctx, 0, ToEnd, nil)
}

// OpenRange reads the content from start up to end. Stored bytes that it reads are added to
// bytesRead, if that is not nil. Start must be 0 unless the file has been sampled.
func (f *File) OpenRange(ctx context.Context, start, end int64, bytesRead *atomic.Int64) (io.ReadCloser, error) {
	if start > 0 && !f.Packed {
		return f.openPlain(ctx, start, end, end, bytesRead)
	}
	stored, err := f.openStored(ctx, f.Size, bytesRead)
	if err != nil {
		return nil, err
	}
	content, _, err := unpack(stored, f.Encoding)
	if err == nil {
		_, err = io.CopyN(io.Discard, content, start)
	}
	if errors.Is(err, io.EOF) {
		err = errCutShort
	}
	if err != nil {
		stored.Close()
		return nil, f.named(err)
	}
	return namedReader{io.LimitReader(content, end-start), stored, f}, nil
}

// openPlain reads a file that is not packed, of which the caller expects to need up to expected.
func (f *File) openPlain(ctx context.Context, start, expected, end int64, bytesRead *atomic.Int64) (io.ReadCloser, error) {
	file, err := storage.Open(ctx, f.StoredAt())
	if err != nil {
		return nil, err
	}
	end = min(end, f.Size)
	stored := &storedReader{file: file, at: start, end: end, request: min(expected, end) - start, bytesRead: bytesRead}
	return namedReader{stored, stored, f}, nil
}

func (f *File) openStored(ctx context.Context, expected int64, bytesRead *atomic.Int64) (io.ReadCloser, error) {
	if f.stream == nil {
		return f.openPlain(ctx, 0, expected, ToEnd, bytesRead)
	}
	pipe, err := f.stream.open(ctx)
	if err != nil {
		return nil, f.named(err)
	}
	return io.NopCloser(pipe), nil
}

// Name is how messages call the file.
func (f *File) Name() string {
	if f.Location == Stdin {
		return "standard input"
	}
	return f.Location
}

func (f *File) named(err error) error {
	if strings.Contains(err.Error(), f.Name()+": ") {
		return err
	}
	return fmt.Errorf("%s: %w", f.Name(), err)
}

type namedReader struct {
	from io.Reader
	io.Closer
	file *File
}

func (r namedReader) Read(into []byte) (int, error) {
	n, err := r.from.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.file.named(err)
	}
	return n, err
}
