package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
)

// s3Store is one bucket. A folder is a prefix that some key has.
type s3Store struct {
	client          *minio.Core
	bucket          string
	forbidOverwrite string
	// isExclusive says that the server has been seen to refuse an overwrite.
	isExclusive atomic.Bool
}

func keyOf(path string) string { return strings.TrimPrefix(path, "/") }

func prefixOf(dir string) string { return keyOf(strings.TrimSuffix(dir, "/") + "/") }

func s3Error(err error) error {
	var request *url.Error
	if errors.As(err, &request) {
		return request.Err
	}
	switch response := minio.ToErrorResponse(err); {
	case response.Code == minio.NoSuchBucket:
		return errors.New("the bucket does not exist")
	case response.StatusCode == http.StatusNotFound:
		return fs.ErrNotExist
	case response.StatusCode == http.StatusForbidden:
		return permissionError{fmt.Sprintf("access denied (%s); check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", response.Code)}
	}
	return err
}

func (s *s3Store) stat(ctx context.Context, path string) (Info, error) {
	if path != "/" {
		object, err := s.client.StatObject(ctx, s.bucket, keyOf(path), minio.StatObjectOptions{})
		// Some servers answer for a folder as if it were an empty object.
		if err = s3Error(err); err == nil && object.Size > 0 || ignoreMissing(err) != nil {
			return Info{Size: object.Size, ModTime: object.LastModified}, err
		}
		if isFolder, listErr := s.hasKeys(ctx, path); !isFolder {
			return Info{ModTime: object.LastModified}, cmp.Or(listErr, err)
		}
		return Info{IsDir: true}, nil
	}
	_, err := s.hasKeys(ctx, path)
	return Info{IsDir: true}, err
}

func (s *s3Store) hasKeys(ctx context.Context, dir string) (bool, error) {
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefixOf(dir), Recursive: true, MaxKeys: 1}) {
		return object.Err == nil, s3Error(object.Err)
	}
	return false, ctx.Err()
}

func (s *s3Store) list(ctx context.Context, dir string) ([]Info, error) {
	var infos []Info
	prefix, exists := prefixOf(dir), dir == "/"
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix}) {
		if object.Err != nil {
			return nil, s3Error(object.Err)
		}
		exists = true
		// Consoles and Hadoop mark a folder with an empty object named as its prefix.
		if name, isDir := strings.CutSuffix(object.Key[len(prefix):], "/"); name != "" {
			infos = append(infos, Info{Location: name, Size: object.Size, ModTime: object.LastModified, IsDir: isDir})
		}
	}
	// The iterator ends in silence when it is cancelled.
	if err := ctx.Err(); err != nil || exists {
		return infos, err
	}
	return nil, fs.ErrNotExist
}

func (s *s3Store) open(ctx context.Context, path string) (File, error) {
	object, err := s.client.StatObject(ctx, s.bucket, keyOf(path), minio.StatObjectOptions{})
	if err != nil {
		return nil, s3Error(err)
	}
	request := func(offset, length int64) (io.ReadCloser, error) {
		var options minio.GetObjectOptions
		if err := options.SetRange(offset, offset+length-1); err != nil {
			return nil, err
		}
		body, now, _, err := s.client.GetObject(ctx, s.bucket, keyOf(path), options)
		if err == nil && now.ETag != object.ETag {
			_ = body.Close()
			return nil, errReplaced
		}
		return body, s3Error(err)
	}
	return remoteFile{size: object.Size, request: request, close: func() {}}, nil
}

func (s *s3Store) move(ctx context.Context, from, to string) error {
	_, err := s.client.ComposeObject(ctx, minio.CopyDestOptions{Bucket: s.bucket, Object: keyOf(to)}, minio.CopySrcOptions{Bucket: s.bucket, Object: keyOf(from)})
	if err != nil {
		return s3Error(err)
	}
	return s.remove(ctx, keyOf(from))
}

func (s *s3Store) remove(ctx context.Context, key string) error {
	return s3Error(s.client.RemoveObject(ctx, s.bucket, key, minio.RemoveObjectOptions{}))
}

func (s *s3Store) removeAll(ctx context.Context, path string) error {
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefixOf(path), Recursive: true}) {
		if object.Err != nil {
			return s3Error(object.Err)
		}
		if err := s.remove(ctx, object.Key); ignoreMissing(err) != nil {
			return err
		}
	}
	return s.remove(ctx, keyOf(path))
}

func (s *s3Store) removeIfEmpty(ctx context.Context, dir string) error {
	entries, err := s.list(ctx, dir)
	if len(entries) > 0 || ignoreMissing(err) != nil {
		return err
	}
	return s.remove(ctx, prefixOf(dir))
}
