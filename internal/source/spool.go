package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
)

// StoredAt is where the file's bytes are.
func (f *File) StoredAt() string { return cmp.Or(f.Spooled, f.Location) }

// Spool copies a pipe to a temporary file, after which it reads like any other under its old name.
// The caller removes Spooled, even after an error.
func (f *File) Spool(ctx context.Context) error {
	pipe, err := f.stream.open(ctx)
	if err != nil {
		return f.named(err)
	}
	temporary, err := os.CreateTemp("", "logkiln-pipe-")
	if err == nil {
		f.Spooled, f.stream = temporary.Name(), nil
		f.Size, err = io.CopyBuffer(struct{ io.Writer }{temporary}, pipe, make([]byte, ChunkBytes))
		err = cmp.Or(err, temporary.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot keep a copy of %s; TMPDIR chooses the folder: %w", f.Name(), err)
	}
	return nil
}
