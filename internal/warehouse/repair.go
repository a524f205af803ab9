package warehouse

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"logkiln/internal/storage"
)

const (
	// keptManifests is how far a run can fall behind between listing a manifest and reading it.
	keptManifests = 10
	// retirement is how long a replaced file stays for reads that began before it was replaced.
	retirement = time.Hour

	retiredStamp = "20060102T150405Z"
)

// repair makes the folder show this version to outside readers, and removes what no run can need
// any more. It only rolls forward, so any number of runs may do it, at once or after a crash.
func (t *Table) repair(ctx context.Context) error {
	if t.Version == 0 {
		return nil
	}
	runs, err := listIfThere(ctx, storage.Join(t.Dir, stagingFolder))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(runs, func(run storage.Info) bool { return storage.Base(run.Location) == t.Run }) {
		if err := t.publish(ctx); err != nil {
			return err
		}
	}
	// A run is named for the version that it would be. Those up to this one are done or have lost.
	for _, run := range runs {
		number, _, _ := strings.Cut(storage.Base(run.Location), "-")
		if version, _ := strconv.ParseInt(number, 10, 64); version <= t.Version {
			// A run that has lost may still be writing there. It, or the next repair, removes the rest.
			_ = removeAll(ctx, run.Location)
		}
	}
	if len(runs) > 0 {
		_ = removeIfEmpty(ctx, storage.Join(t.Dir, stagingFolder))
	}
	return t.prune(ctx)
}

// IsPublished reports whether the folder shows this version to outside readers.
func (t *Table) IsPublished(ctx context.Context) (bool, error) {
	staged, err := listIfThere(ctx, t.staging().Dir)
	return len(staged) == 0, err
}

// publish takes old files away before it brings new ones, so that outside readers never count a row twice.
func (t *Table) publish(ctx context.Context) error {
	retired := storage.Join(t.Dir, retiredFolder, t.Committed.Format(retiredStamp))
	if err := inParallel(stepsAtOnce, t.Retired, func(p string) error {
		return moveOnce(ctx, storage.Join(t.Dir, p), storage.Join(retired, hiddenFromGlobs(p)))
	}); err != nil {
		return err
	}
	if err := inParallel(stepsAtOnce, t.Dropped, func(p string) error { return removeAll(ctx, storage.Join(t.Dir, p)) }); err != nil {
		return err
	}
	added := slices.DeleteFunc(slices.Concat(t.Files, t.Rejects), func(f File) bool { return f.Version != t.Version })
	if err := inParallel(stepsAtOnce, added, func(f File) error { return moveOnce(ctx, t.staging().location(f.Path), t.Location(f)) }); err != nil {
		return err
	}

	var emptied []string
	days := t.Days()
	for _, p := range slices.Concat(t.Retired, t.Dropped) {
		if _, isKept := slices.BinarySearch(days, File{Path: p}.Day()); !isKept {
			emptied = append(emptied, storage.Join(t.Dir, path.Dir(p)))
		}
	}
	slices.Sort(emptied)
	return inParallel(stepsAtOnce, slices.Compact(emptied), func(dir string) error { return removeIfEmpty(ctx, dir) })
}

// prune removes old manifests, the temporary files of killed commits, and files whose retirement is over.
func (t *Table) prune(ctx context.Context) error {
	entries, err := listIfThere(ctx, storage.Join(t.Dir, ManifestFolder))
	if err != nil {
		return err
	}
	retired, err := listIfThere(ctx, storage.Join(t.Dir, retiredFolder))
	if err != nil {
		return err
	}
	var old []string
	for _, entry := range entries {
		version := manifestVersion(entry)
		isLitter := strings.HasSuffix(entry.Location, ".tmp") && time.Since(entry.ModTime) > retirement
		if isLitter || version > 0 && version <= t.Version-keptManifests {
			old = append(old, entry.Location)
		}
	}
	for _, folder := range retired {
		if since, err := time.Parse(retiredStamp, storage.Base(folder.Location)); err == nil && time.Since(since) > retirement {
			old = append(old, folder.Location)
		}
	}
	return inParallel(stepsAtOnce, old, func(location string) error { return removeAll(ctx, location) })
}
