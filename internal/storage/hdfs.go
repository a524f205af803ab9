package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// hdfsStore is one HDFS cluster.
type hdfsStore struct {
	client      *hdfs.Client
	replication int
	blockSize   int64
	umask       fs.FileMode
}

// hdfsError leaves out the Java stack trace that comes with a server's error.
func hdfsError(err error) error {
	var remote hdfs.Error
	switch {
	case errors.As(err, &remote):
		if strings.HasSuffix(remote.Exception(), "ParentNotDirectoryException") {
			return syscall.ENOTDIR
		}
		line, _, _ := strings.Cut(remote.Message(), "\n")
		return errors.New(line)
	case errors.Is(err, fs.ErrPermission):
		return permissionError{"permission denied; HADOOP_USER_NAME or kinit chooses the user"}
	}
	return err
}

func (h *hdfsStore) stat(_ context.Context, path string) (Info, error) {
	info, err := h.client.Stat(path)
	if err != nil {
		return Info{}, hdfsError(err)
	}
	return describe(info), nil
}

func (h *hdfsStore) list(_ context.Context, dir string) ([]Info, error) {
	folder, err := h.client.Open(dir)
	if err != nil {
		return nil, hdfsError(err)
	}
	if !folder.Stat().IsDir() {
		return nil, syscall.ENOTDIR
	}
	entries, err := folder.Readdir(0)
	infos := make([]Info, len(entries))
	for i, entry := range entries {
		infos[i] = describe(entry)
	}
	return infos, hdfsError(err)
}

func (h *hdfsStore) removeAll(_ context.Context, path string) error {
	return hdfsError(h.client.RemoveAll(path))
}

func (h *hdfsStore) removeIfEmpty(_ context.Context, dir string) error {
	if err := h.client.Remove(dir); !errors.Is(err, syscall.ENOTEMPTY) {
		return hdfsError(err)
	}
	return nil
}

func (h *hdfsStore) open(ctx context.Context, path string) (File, error) {
	file := &hdfsFile{ctx: ctx, client: h.client, path: path}
	reader, err := file.take()
	if err != nil {
		return nil, err
	}
	// The NameNode's size leaves out the last block of a file that is still being written.
	size, err := reader.Seek(0, io.SeekEnd)
	if err == nil {
		var unlisted int64
		unlisted, err = io.Copy(io.Discard, reader)
		size += unlisted
	}
	if err != nil {
		_ = reader.Close()
		return nil, hdfsError(err)
	}
	file.idle = append(file.idle, reader)
	return remoteFile{size: size, request: file.request, close: file.close}, nil
}

// hdfsFile keeps readers between requests, since each serves one goroutine and costs two calls
// to the NameNode.
type hdfsFile struct {
	ctx    context.Context
	client *hdfs.Client
	path   string

	lock sync.Mutex
	id   uint64
	idle []*hdfs.FileReader
}

func (f *hdfsFile) take() (*hdfs.FileReader, error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	if last := len(f.idle) - 1; last >= 0 {
		reader := f.idle[last]
		f.idle = f.idle[:last]
		return reader, nil
	}
	reader, err := f.client.Open(f.path)
	if err != nil {
		return nil, hdfsError(err)
	}
	if reader.Stat().IsDir() {
		return nil, errIsFolder
	}
	id := reader.Stat().Sys().(*hdfs.FileStatus).GetFileId()
	if f.id != 0 && f.id != id {
		return nil, errReplaced
	}
	f.id = id
	// An empty read fetches the list of blocks, without which Seek does not know the true size.
	if _, err := reader.Read(nil); err != nil && !errors.Is(err, io.EOF) {
		return nil, hdfsError(err)
	}
	return reader, nil
}

func (f *hdfsFile) request(offset, _ int64) (io.ReadCloser, error) {
	reader, err := f.take()
	if err != nil {
		return nil, err
	}
	// Returning to the start drops the connection of the last request, which may have gone stale.
	if _, err = reader.Seek(0, io.SeekStart); err == nil {
		_, err = reader.Seek(offset, io.SeekStart)
	}
	if err != nil {
		_ = reader.Close()
		return nil, err
	}
	return &hdfsRange{file: f, reader: reader}, nil
}

func (f *hdfsFile) close() {
	f.lock.Lock()
	defer f.lock.Unlock()
	for _, reader := range f.idle {
		_ = reader.Close()
	}
	f.idle = nil
}

type hdfsRange struct {
	file   *hdfsFile
	reader *hdfs.FileReader
	err    error
}

func (r *hdfsRange) Read(p []byte) (n int, err error) {
	if r.err == nil {
		r.err = r.file.ctx.Err()
	}
	if r.err == nil {
		_ = r.reader.SetDeadline(time.Now().Add(replyTimeout))
		n, r.err = r.reader.Read(p)
	}
	return n, hdfsError(r.err)
}

func (r *hdfsRange) Close() error {
	if r.err != nil {
		return r.reader.Close()
	}
	r.file.lock.Lock()
	defer r.file.lock.Unlock()
	r.file.idle = append(r.file.idle, r.reader)
	return nil
}
