package warehouse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"logkiln/internal/storage"
)

// maxRaces is how often a change may lose to other commits before it gives up.
const maxRaces = 100

var errLostRace = errors.New("other runs kept committing first; run the command again when the table is quieter")

// Change is the next version of a table, which nobody sees before it is committed.
type Change struct {
	Manifest
	// Base is the version that it starts from.
	Base    *Table
	Staging Staging

	isBegun bool
	// mayBeCommitted keeps the staged files, which then belong to the table.
	mayBeCommitted bool
}

// Update finishes what earlier runs left undone, lets edit build the next version, and commits
// that if edit called Begin. Where another run commits first, edit is called again on top of
// that run's version. Open is Open or OpenOrNew. Update returns the version that is then current.
func Update(ctx context.Context, dir string, open func(context.Context, string) (*Table, error), edit func(*Change) error) (*Table, error) {
	for lost := range maxRaces {
		release := takeTurn(ctx, dir, lost > 0)
		table, err := tryUpdate(ctx, dir, open, edit)
		if release(); !errors.Is(err, errLostRace) {
			return table, err
		}
	}
	return nil, fmt.Errorf("%s: %w", dir, errLostRace)
}

func tryUpdate(ctx context.Context, dir string, open func(context.Context, string) (*Table, error), edit func(*Change) error) (*Table, error) {
	base, err := open(ctx, dir)
	if err != nil {
		return nil, err
	}
	c := newChange(base)
	next, err := c.apply(ctx, edit)
	if err == nil || c.mayBeCommitted {
		return next, err
	}
	c.abandon(context.WithoutCancel(ctx))
	// The winner of a race removes the loser's staging, so any error may come of that.
	if ctx.Err() == nil && base.isStale(ctx) {
		return nil, errLostRace
	}
	return nil, err
}

func newChange(base *Table) *Change {
	c := &Change{Manifest: base.Manifest, Base: base}
	c.Layout, c.ID, c.Run = layout, cmp.Or(c.ID, randomName()), fmt.Sprintf("%d-%s", base.Version+1, randomName())
	c.Files, c.Rejects, c.Retired, c.Dropped = slices.Clone(c.Files), slices.Clone(c.Rejects), nil, nil
	c.Staging = Staging{Dir: storage.Join(base.Dir, stagingFolder, c.Run), Version: base.Version + 1}
	return c
}

func (c *Change) apply(ctx context.Context, edit func(*Change) error) (*Table, error) {
	if err := c.Base.repair(ctx); err != nil {
		return nil, err
	}
	if err := edit(c); err != nil || !c.isBegun {
		return c.Base, err
	}
	return c.commit(ctx)
}

// Begin makes the staging folder, whose presence after the commit means "not yet published".
// It must come before anything is staged.
func (c *Change) Begin(ctx context.Context) (err error) {
	if c.isBegun {
		return nil
	}
	c.isBegun = true
	// Another run that tidies up may remove the empty parent just as it is made.
	for range 3 {
		if err = writeFile(ctx, storage.Join(c.Staging.Dir, "begun"), func(io.Writer) error { return nil }); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

// Add puts staged files after those that the table has. Files that are not added are never published.
func (c *Change) Add(staged Staged) {
	c.Files = append(c.Files, staged.Files...)
	c.Rejects = append(c.Rejects, staged.Rejects...)
}

func (c *Change) commit(ctx context.Context) (*Table, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// From here on Ctrl-C would only leave work for the next run.
	ctx = context.WithoutCancel(ctx)
	slices.SortStableFunc(c.Files, func(a, b File) int { return strings.Compare(a.Day(), b.Day()) })
	c.Committed = time.Now().UTC().Truncate(time.Second)
	text, err := json.Marshal(c.Manifest)
	if err != nil {
		return nil, err
	}
	next := &Table{Dir: c.Base.Dir, Version: c.Staging.Version, Manifest: c.Manifest}
	location := next.manifestLocation(next.Version)
	err = step(func() error { return storage.CreateNew(ctx, location, text) })
	if errors.Is(err, fs.ErrExist) {
		return nil, errLostRace
	}
	if err != nil {
		// A server may still carry out a request that has timed out. A local failure is final.
		_, statErr := storage.Stat(ctx, location)
		c.mayBeCommitted = !storage.IsLocal(location) || !errors.Is(statErr, fs.ErrNotExist)
		return nil, err
	}
	latest, err := Version(ctx, next.Dir)
	if latest >= next.Version+keptManifests {
		// The number was free only because its manifest had been pruned.
		return nil, errLostRace
	}
	if c.mayBeCommitted = true; err == nil {
		err = next.repair(ctx)
	}
	if err != nil && !next.isStale(ctx) {
		return nil, fmt.Errorf("the change is committed, and the next load or compact will finish putting its files in place: %w", err)
	}
	return next, nil
}

// abandon leaves what it cannot remove to the next commit.
func (c *Change) abandon(ctx context.Context) {
	if !c.isBegun {
		return
	}
	_ = removeAll(ctx, c.Staging.Dir)
	_ = removeIfEmpty(ctx, storage.Join(c.Base.Dir, stagingFolder))
	if c.Base.hasNoFolder {
		_ = removeIfEmpty(ctx, c.Base.Dir)
	}
}
