package warehouse

import (
	"context"
	"time"

	"github.com/gofrs/flock"

	"logkiln/internal/storage"
)

const turnPoll = 20 * time.Millisecond

// takeTurn keeps a long run on a local table from losing to short ones for ever: runs share a lock
// until they have lost once, and then hold it alone. Commits are safe without it, so a table that
// cannot be locked, or is not there yet, goes without.
func takeTurn(ctx context.Context, dir string, hasLost bool) (release func()) {
	if !storage.IsLocal(dir) {
		return func() {}
	}
	lock := flock.New(storage.Join(dir, ManifestFolder, "turn"), flock.SetPermissions(0o666))
	take := lock.TryRLockContext
	if hasLost {
		take = lock.TryLockContext
	}
	_, _ = take(ctx, turnPoll)
	return func() { _ = lock.Close() }
}
