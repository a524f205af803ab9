package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinks is how many symbolic links in a row Linux follows.
const maxLinks = 40

func (local) create(ctx context.Context, path string) (Pending, error) {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if old != nil && old.IsDir() {
		return nil, errIsFolder
	}
	target, isDescriptor, err := followLinks(path)
	if err != nil {
		return nil, err
	}
	if isDescriptor || old != nil && !old.Mode().IsRegular() {
		file, err := Abandonable(ctx, func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0) })
		return direct{file, ctx}, err
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	pending, err := newLocalPending(target, mode)
	if err == nil && old != nil {
		keepOwner(pending.File, old)
		// This undoes the umask. Where it fails, the file system has no permissions to keep.
		_ = pending.Chmod(mode)
	}
	return pending, err
}

func (local) createNew(_ context.Context, path string, data []byte) error {
	pending, err := newLocalPending(path, 0o666)
	if err != nil {
		return err
	}
	defer pending.Abort()
	if _, err := pending.Write(data); err != nil {
		return err
	}
	if err := pending.Sync(); err != nil {
		return err
	}
	if err := makeFolders(filepath.Dir(path), true); err != nil {
		return err
	}
	if err := pending.link(path); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// followLinks returns the file that writing to path would reach, which need not exist.
// A path such as /dev/stdout names an open descriptor, whose file must not be replaced.
func followLinks(path string) (target string, isDescriptor bool, err error) {
	for range maxLinks {
		dir, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir + "."); err == nil {
			dir = resolved
		}
		if dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/") {
			return path, true, nil
		}
		link, err := os.Readlink(path)
		if err != nil {
			return filepath.Join(dir, name), false, nil //nolint:nilerr // not a link: the end of the chain
		}
		if path = link; !filepath.IsAbs(link) {
			path = dir + string(filepath.Separator) + link
		}
	}
	return "", false, syscall.ELOOP
}

// direct is a pipe or device, where nothing can be held back.
type direct struct {
	*os.File
	ctx context.Context
}

func (d direct) Write(data []byte) (int, error) {
	return Abandonable(d.ctx, func() (int, error) { return d.File.Write(data) })
}

func (direct) Sync() error     { return nil }
func (d direct) Commit() error { return d.Close() }
func (d direct) Abort()        { _ = d.Close() }

// localPending is a file with no name where the system has those, so that a kill leaves nothing
// behind, and otherwise a hidden one.
type localPending struct {
	*os.File
	target  string
	hidden  string // "" while the file has no name
	durable bool
}

func newLocalPending(target string, mode fs.FileMode) (*localPending, error) {
	// The target's folders are made at the commit, so that a failed run leaves none.
	dir := nearestFolder(filepath.Dir(target))
	if file, err := openUnnamed(dir, mode); err == nil {
		return &localPending{File: file, target: target}, nil
	}
	hidden := filepath.Join(dir, hiddenName())
	file, err := os.OpenFile(hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return &localPending{File: file, target: target, hidden: hidden}, err
}

// hiddenName returns a new name that Hadoop, Spark and logkiln all pass over.
func hiddenName() string { return ".logkiln-" + rand.Text() + ".tmp" }

func (p *localPending) Sync() error {
	p.durable = true
	return p.File.Sync()
}

func (p *localPending) Commit() error {
	dir := filepath.Dir(p.target)
	if err := makeFolders(dir, p.durable); err != nil {
		return err
	}
	if err := p.replaceTarget(); err != nil || !p.durable {
		return err
	}
	return syncFolder(dir)
}

func (p *localPending) replaceTarget() error {
	if p.hidden == "" {
		err := p.link(p.target)
		if err == nil {
			return p.Close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		// Only a rename replaces a file, and it needs a name to start from.
		hidden := filepath.Join(filepath.Dir(p.target), hiddenName())
		if err := p.link(hidden); err != nil {
			return err
		}
		p.hidden = hidden
	}
	if err := p.Close(); err != nil {
		return err
	}
	return os.Rename(p.hidden, p.target)
}

// link gives the file another name, which must be free.
func (p *localPending) link(path string) error {
	if p.hidden == "" {
		return linkUnnamed(p.File, path)
	}
	return os.Link(p.hidden, path)
}

func (p *localPending) Abort() {
	_ = p.Close()
	if p.hidden != "" {
		_ = os.Remove(p.hidden)
	}
}
