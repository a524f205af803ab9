package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"logkiln/internal/storage"
)

// errClosedPipe says that the reader of the results has gone, as head does once it has enough.
// That is no failure, and deserves no message.
var errClosedPipe = errors.New("standard output was closed")

// stdout words the errors of standard output, and lets a signal end a run whose reader has stalled.
type stdout struct {
	ctx    context.Context
	file   *os.File
	isFile bool
}

func newStdout(ctx context.Context, file *os.File) stdout {
	storage.WidenPipe(file)
	info, err := file.Stat()
	return stdout{ctx: ctx, file: file, isFile: err == nil && info.Mode().IsRegular()}
}

// Fd lets outputs see whether it is a terminal.
func (s stdout) Fd() uintptr { return s.file.Fd() }

func (s stdout) Write(data []byte) (n int, err error) {
	if s.isFile {
		n, err = s.file.Write(data)
	} else {
		n, err = storage.Abandonable(s.ctx, func() (int, error) { return s.file.Write(data) })
	}
	if errors.Is(err, syscall.EPIPE) {
		return n, errClosedPipe
	}
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		return n, fmt.Errorf("cannot write to standard output: %w", failed.Err)
	}
	return n, err
}
