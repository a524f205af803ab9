package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// local is this machine's file system.
type local struct{}

func describe(info fs.FileInfo) Info {
	return Info{
		Location: info.Name(), Size: info.Size(), ModTime: info.ModTime(),
		IsDir: info.IsDir(), IsStream: !info.IsDir() && !info.Mode().IsRegular(),
	}
}

func (local) stat(_ context.Context, path string) (Info, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Info{}, err
	}
	return describe(info), nil
}

func (local) list(_ context.Context, dir string) ([]Info, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	infos := make([]Info, 0, len(entries))
	for _, entry := range entries {
		info, err := os.Stat(Join(dir, entry.Name()))
		if err == nil {
			infos = append(infos, describe(info))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, failure("read", entry.Name(), err)
		}
	}
	return infos, nil
}

func (local) open(_ context.Context, path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = errIsFolder
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return localFile{File: file, info: describe(info)}, nil
}

type localFile struct {
	*os.File
	info Info
}

func (f localFile) Size() int64 { return f.info.Size }

func (f localFile) ReadRange(offset, length int64) io.ReadCloser {
	if length < 0 {
		length = math.MaxInt64 - offset
	}
	if f.info.IsStream && offset == 0 {
		return io.NopCloser(io.LimitReader(f.File, length))
	}
	return io.NopCloser(io.NewSectionReader(f.File, offset, length))
}

func (local) move(_ context.Context, from, to string) error {
	if err := makeFolders(filepath.Dir(to), true); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(to))
}

func (local) removeAll(_ context.Context, path string) error { return os.RemoveAll(path) }

func (local) removeIfEmpty(_ context.Context, dir string) error {
	err := syscall.Rmdir(dir)
	// ErrExist covers "directory not empty".
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// makeFolders makes a folder and its parents; if durable, they survive a power cut.
func makeFolders(dir string, durable bool) error {
	existing := nearestFolder(dir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for ; durable && dir != existing; dir = filepath.Dir(dir) {
		if err := syncFolder(filepath.Dir(dir)); err != nil {
			return err
		}
	}
	return nil
}

// nearestFolder returns dir, or the closest of its parents that exists.
func nearestFolder(dir string) string {
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func syncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot open a folder for syncing
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Some network file systems sync no folders.
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
