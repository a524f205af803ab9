package source

import (
	"context"
	"io"
)

// Head returns up to n of the bytes as they are stored. A pipe keeps them for its reader.
func (f *File) Head(ctx context.Context, n int) ([]byte, error) {
	if f.stream != nil {
		return io.ReadAll(io.LimitReader(f.stream.peek(ctx), int64(n)))
	}
	stored, err := f.openPlain(ctx, 0, int64(n), int64(n), nil)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	return io.ReadAll(stored)
}

// OpenStored reads the bytes as they are stored.
func (f *File) OpenStored(ctx context.Context) (io.ReadCloser, error) {
	return f.openStored(ctx, f.Size, nil)
}
