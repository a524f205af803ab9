package storage

import (
	"errors"
	"io"
	"strings"
)

var errReplaced = errors.New("it was replaced while it was read; run the command again")

// remoteFile makes a File of a store's one way to read: a request for a range within the file.
type remoteFile struct {
	size    int64
	request func(offset, length int64) (io.ReadCloser, error)
	close   func()
}

func (f remoteFile) Size() int64 { return f.size }

func (f remoteFile) Close() error {
	f.close()
	return nil
}

func (f remoteFile) ReadAt(p []byte, offset int64) (int, error) {
	reader := f.ReadRange(offset, int64(len(p)))
	defer reader.Close()
	n, err := io.ReadFull(reader, p[:max(0, min(int64(len(p)), f.size-offset))])
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f remoteFile) ReadRange(offset, length int64) io.ReadCloser {
	if length < 0 || length > f.size-offset {
		length = f.size - offset
	}
	if length <= 0 {
		return io.NopCloser(strings.NewReader(""))
	}
	return &rangeReader{file: f, offset: offset, end: offset + length}
}

// rangeReader asks again from where a response broke off, since servers drop a connection that
// a slow consumer leaves idle.
type rangeReader struct {
	file        remoteFile
	offset, end int64
	body        io.ReadCloser
	advanced    bool // since the last request
}

func (r *rangeReader) Read(p []byte) (int, error) {
	for r.offset < r.end {
		if r.body == nil {
			body, err := r.file.request(r.offset, r.end-r.offset)
			if err != nil {
				return 0, err
			}
			r.body, r.advanced = body, false
		}
		n, err := r.body.Read(p[:min(int64(len(p)), r.end-r.offset)])
		if r.offset += int64(n); n > 0 || err == nil {
			r.advanced = r.advanced || n > 0
			return n, nil
		}
		if _ = r.Close(); !r.advanced {
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				// Callers take both of those for the end of the file.
				err = errors.New("the server sent only a part of it")
			}
			return 0, err
		}
	}
	return 0, io.EOF
}

func (r *rangeReader) Close() error {
	if r.body != nil {
		_ = r.body.Close()
		r.body = nil
	}
	return nil
}
