package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"logkiln/internal/storage"
)

// stream is a pipe whose first bytes are kept, so that it can be sampled before it is read.
type stream struct {
	pipe   io.Reader
	seen   bytes.Buffer
	opened bool
}

func newStream(pipe io.Reader) *stream {
	if file, ok := pipe.(*os.File); ok {
		storage.WidenPipe(file)
	}
	return &stream{pipe: pipe}
}

// peek reads from the start, and keeps what it reads.
func (s *stream) peek(ctx context.Context) io.Reader {
	return io.MultiReader(bytes.NewReader(s.seen.Bytes()), io.TeeReader(&abandonable{ctx: ctx, from: s.pipe}, &s.seen))
}

func (s *stream) open(ctx context.Context) (io.Reader, error) {
	if s.opened {
		return nil, errors.New("a pipe can be read only once; save it to a file first")
	}
	s.opened = true
	return io.MultiReader(&s.seen, &abandonable{ctx: ctx, from: s.pipe}), nil
}

// abandonable stops waiting for a silent pipe when the context ends. The read that was given up
// may still write to its buffer, so a cancelled run must not reuse it.
type abandonable struct {
	ctx  context.Context
	from io.Reader
}

func (a *abandonable) Read(into []byte) (int, error) {
	return storage.Abandonable(a.ctx, func() (int, error) { return fill(a.from, into) })
}

// fill is io.ReadFull, except that the end of the input is always io.EOF. That keeps it apart
// from the io.ErrUnexpectedEOF of a decompressor whose input is cut off.
func fill(from io.Reader, into []byte) (n int, err error) {
	for n < len(into) && err == nil {
		var more int
		more, err = from.Read(into[n:])
		n += more
	}
	return n, err
}
