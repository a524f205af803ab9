package warehouse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"syscall"

	"logkiln/internal/storage"
)

// ErrNoTable is matched by Open's error for a location that has no manifest.
var ErrNoTable = errors.New("not a table; `logkiln load` makes one")

// Table is one version of a table. Version 0 is a table that has no commit yet.
type Table struct {
	Dir     string
	Version int64
	Manifest

	hasNoFolder bool
}

// Version returns a table's latest version, at the cost of one listing, or 0 for anything else.
func Version(ctx context.Context, dir string) (int64, error) {
	entries, err := listIfThere(ctx, storage.Join(dir, ManifestFolder))
	var latest int64
	for _, entry := range entries {
		latest = max(latest, manifestVersion(entry))
	}
	return latest, err
}

// Open reads a table's latest version. It changes nothing.
func Open(ctx context.Context, dir string) (*Table, error) {
	for missed := int64(-1); ; {
		version, err := Version(ctx, dir)
		if err != nil {
			return nil, err
		}
		if version == 0 {
			return nil, fmt.Errorf("%s: %w", dir, ErrNoTable)
		}
		t := &Table{Dir: dir, Version: version}
		text, err := storage.ReadFile(ctx, t.manifestLocation(version))
		if errors.Is(err, fs.ErrNotExist) && version != missed {
			missed = version // later commits have pruned it since the listing
			continue
		}
		if err != nil {
			return nil, err
		}
		if err = json.Unmarshal(text, &t.Manifest); err == nil {
			err = t.check()
		}
		if err != nil {
			return nil, fmt.Errorf("cannot use the manifest %s: %w", t.manifestLocation(version), err)
		}
		return t, nil
	}
}

// OpenOrNew is Open, but takes a folder that is missing or holds nobody's files for a new table.
func OpenOrNew(ctx context.Context, dir string) (*Table, error) {
	// Listing first keeps the files of a first commit that is under way from looking foreign.
	entries, err := storage.List(ctx, dir)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("%s is a file, and a table is a folder", dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	hasNoFolder := err != nil
	t, err := Open(ctx, dir)
	if !errors.Is(err, ErrNoTable) {
		return t, err
	}
	for _, entry := range entries {
		if name := storage.Base(entry.Location); !storage.IsBookkeeping(name) && name != "lost+found" {
			return nil, fmt.Errorf("%s is not a table and already holds %s; load into a new or empty folder", dir, name)
		}
	}
	return &Table{Dir: dir, hasNoFolder: hasNoFolder}, nil
}

// Location returns where a file is once its commit has been published.
func (t *Table) Location(file File) string { return storage.Join(t.Dir, file.Path) }

// isStale reports whether there is a later version.
func (t *Table) isStale(ctx context.Context) bool {
	latest, err := Version(ctx, t.Dir)
	return err == nil && latest > t.Version
}

func (t *Table) staging() Staging {
	return Staging{Dir: storage.Join(t.Dir, stagingFolder, t.Run), Version: t.Version}
}

func (t *Table) manifestLocation(version int64) string {
	return storage.Join(t.Dir, ManifestFolder, fmt.Sprintf("%010d.json", version))
}

// manifestVersion returns 0 for an entry that is no manifest.
func manifestVersion(entry storage.Info) int64 {
	number, isJSON := strings.CutSuffix(storage.Base(entry.Location), ".json")
	if version, err := strconv.ParseInt(number, 10, 64); isJSON && err == nil {
		return version
	}
	return 0
}

func listIfThere(ctx context.Context, dir string) ([]storage.Info, error) {
	entries, err := storage.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return entries, err
}
