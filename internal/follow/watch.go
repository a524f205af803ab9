package follow

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"logkiln/internal/resume"
	"logkiln/internal/source"
	"logkiln/internal/storage"
)

const (
	// headBytes of a log tell it from its neighbours.
	headBytes = 4 << 10
	// searchFor is how long a rotated log is looked for, since it may be renamed and then compressed.
	searchFor = 10 * time.Second
	// timeSlack is the coarsest clock of a file system.
	timeSlack = 2 * time.Second
)

// watcher says which files have changed. A log that is rotated to a name outside the inputs is
// still watched there, or the lines written just before and after its rotation would be lost.
type watcher struct {
	inputs   []string
	encoding string
	// all is the latest listing, and shrank says that it lacks a file that was read.
	all    []*source.File
	shrank bool

	read    map[string]stamp
	known   map[string]sighting
	lost    []sighting
	rotated map[string]bool
}

type stamp struct{ size, time int64 }

func stampOf(file *source.File) stamp { return stamp{file.Size, file.ModTime.UnixNano()} }

// sighting is how a local log looked when it last changed.
type sighting struct {
	stamp
	location string
	identity os.FileInfo
	head     []byte
	lostAt   time.Time
}

func newWatcher(inputs []string, encoding string) *watcher {
	return &watcher{inputs: inputs, encoding: encoding, read: map[string]stamp{}, rotated: map[string]bool{}}
}

// isRotation reports whether a file went away or was replaced between two looks at it.
func isRotation(err error) bool { return errors.Is(err, resume.ErrChanged) }

// changed lists the files that differ from when they were done, older logs first.
func (w *watcher) changed(ctx context.Context) (files []*source.File, failure error) {
	var named []*source.File
	for _, input := range w.inputs {
		found, err := source.Expand(ctx, []string{input}, nil)
		// A log may be absent for a while after its rotation, and a glob may match nothing then.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !storage.IsPattern(input) {
			failure = cmp.Or(failure, err)
		}
		named = append(named, slices.DeleteFunc(found, (*source.File).IsStream)...)
	}
	w.noticeRotations(ctx, named)
	w.all = nil
	listed := map[string]bool{}
	for _, file := range append(w.findRotated(ctx), named...) {
		if listed[file.Location] {
			continue
		}
		file.Encoding, listed[file.Location], w.all = w.encoding, true, append(w.all, file)
		if w.read[file.Location] != stampOf(file) {
			files = append(files, file)
		}
	}
	before := len(w.read)
	maps.DeleteFunc(w.read, func(location string, _ stamp) bool { return !listed[location] })
	w.shrank = w.shrank || len(w.read) < before
	return files, failure
}

func (w *watcher) done(files []*source.File) {
	w.shrank = false
	for _, file := range files {
		w.read[file.Location] = stampOf(file)
	}
}

func (w *watcher) noticeRotations(ctx context.Context, files []*source.File) {
	now := map[string]sighting{}
	for _, file := range files {
		seen := w.known[file.Location]
		if storage.IsLocal(file.Location) && seen.stamp != stampOf(file) {
			seen = sight(ctx, file)
		}
		if seen.identity != nil {
			now[file.Location] = seen
		}
	}
	for location, old := range w.known {
		if seen, ok := now[location]; !ok || !os.SameFile(old.identity, seen.identity) || !bytes.HasPrefix(seen.head, old.head) {
			old.lostAt = time.Now()
			w.lost = append(w.lost, old)
		}
	}
	w.known = now
	w.lost = slices.DeleteFunc(w.lost, func(old sighting) bool { return time.Since(old.lostAt) > searchFor })
}

// sight passes over errors: a file that cannot be read matches no log, and reading it says why.
func sight(ctx context.Context, file *source.File) sighting {
	seen := sighting{stamp: stampOf(file), location: file.Location}
	seen.identity, _ = os.Stat(file.Location)
	if content, err := file.Open(ctx); err == nil {
		seen.head, _ = io.ReadAll(io.LimitReader(content, headBytes))
		content.Close()
	}
	return seen
}

// findRotated returns the files that logs have been rotated to.
func (w *watcher) findRotated(ctx context.Context) (files []*source.File) {
	for _, old := range w.lost {
		neighbours, _ := storage.List(ctx, filepath.Dir(old.location))
		for _, other := range neighbours {
			if !other.IsDir && !other.IsStream && !w.rotated[other.Location] && old.became(ctx, other) {
				w.rotated[other.Location] = true
			}
		}
	}
	for _, location := range slices.Sorted(maps.Keys(w.rotated)) {
		if info, err := storage.Stat(ctx, location); err == nil {
			files = append(files, &source.File{Location: location, Size: info.Size, ModTime: info.ModTime})
		} else {
			delete(w.rotated, location)
		}
	}
	return files
}

// became reports whether a file is the log under a new name. It must begin as the log did, and
// two of three signs must agree: a name such as access.log.1, the same inode, and some content.
func (old sighting) became(ctx context.Context, other storage.Info) bool {
	if other.ModTime.Before(old.identity.ModTime().Add(-timeSlack)) {
		return false
	}
	name := filepath.Base(old.location)
	stem := regexp.QuoteMeta(strings.TrimSuffix(name, filepath.Ext(name)))
	isNamedSo, _ := regexp.MatchString(`^(`+regexp.QuoteMeta(name)+`[-._]|`+stem+`[-._]\d)`, filepath.Base(other.Location))
	identity, _ := os.Stat(other.Location)
	isSame := os.SameFile(old.identity, identity)
	isLikely := isNamedSo && isSame || len(old.head) > 0 && (isNamedSo || isSame)
	return isLikely && bytes.HasPrefix(sight(ctx, &source.File{Location: other.Location, Size: other.Size}).head, old.head)
}
