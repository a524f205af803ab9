package resume

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/zeebo/xxh3"

	"logkiln/internal/source"
	"logkiln/internal/storage"
)

const (
	endBytes = 4 << 10
	// settleTime is the coarsest clock of a file system. A younger file can change and keep its time.
	settleTime = 2 * time.Second
)

// ErrChanged is matched by errors about a file that was rotated or rewritten during a run.
var ErrChanged = errors.New("it was rotated or rewritten while it was read; run the command again")

// hashEnds hashes the first and last stored bytes of a file, within its pinned size.
func hashEnds(ctx context.Context, file *source.File) (uint64, error) {
	stored, err := storage.Open(ctx, file.StoredAt())
	if err != nil {
		return 0, err
	}
	defer stored.Close()
	ends := make([]byte, min(file.Size, 2*endBytes))
	head, tail := ends[:min(len(ends), endBytes)], ends[min(len(ends), endBytes):]
	if _, err = stored.ReadAt(head, 0); err == nil && len(tail) > 0 {
		_, err = stored.ReadAt(tail, file.Size-int64(len(tail)))
	}
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s: %w", file.Location, ErrChanged)
	}
	return xxh3.Hash(ends), err
}

// stampOf stands for a file as it is stored. A compressed file ends in a checksum of its content,
// so its stamp needs no name and outlasts rotation.
func stampOf(file *source.File, seed, name string, ends uint64) string {
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintf("%q %q %d %d %d", seed, name, file.Size, file.ModTime.UnixNano(), ends)))
}
