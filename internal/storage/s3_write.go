package storage

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

const (
	// partBytes is the size of an upload's first parts. They grow by as much every partsPerStep,
	// so that S3's 10,000 parts hold 800 GB.
	partBytes    = 8 << 20
	partsPerStep = 500
	partsAtOnce  = 3

	writerKey = "Logkiln-Writer"
)

var errOverwrites = errors.New("the server ignores If-None-Match, without which two commits to a table could overwrite each other")

// s3Pending is one request if it stays small, and otherwise an upload in parts.
type s3Pending struct {
	ctx    context.Context
	store  *s3Store
	key    string
	buffer []byte

	upload    string
	parts     []*minio.CompletePart
	sending   *errgroup.Group
	sendState context.Context
}

func (s *s3Store) create(ctx context.Context, path string) (Pending, error) {
	// A user who may only write cannot list, and finds out about other errors at the commit.
	isFolder, err := s.hasKeys(ctx, path)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	if isFolder {
		return nil, errIsFolder
	}
	p := &s3Pending{ctx: ctx, store: s, key: keyOf(path)}
	p.sending, p.sendState = errgroup.WithContext(ctx)
	p.sending.SetLimit(partsAtOnce)
	return p, nil
}

func (p *s3Pending) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		room := partBytes*(1+len(p.parts)/partsPerStep) - len(p.buffer)
		if room == 0 {
			if err := p.sendPart(); err != nil {
				return 0, err
			}
			p.buffer = make([]byte, 0, len(p.buffer))
		}
		n := min(room, len(rest))
		p.buffer, rest = append(p.buffer, rest[:n]...), rest[n:]
	}
	return len(data), nil
}

func (p *s3Pending) sendPart() (err error) {
	client, bucket := p.store.client, p.store.bucket
	if p.upload == "" {
		if p.upload, err = client.NewMultipartUpload(p.ctx, bucket, p.key, minio.PutObjectOptions{}); err != nil {
			return s3Error(err)
		}
	}
	part, data := &minio.CompletePart{PartNumber: len(p.parts) + 1}, p.buffer
	p.parts = append(p.parts, part)
	p.sending.Go(func() error {
		sent, err := client.PutObjectPart(p.sendState, bucket, p.key, p.upload, part.PartNumber, bytes.NewReader(data), int64(len(data)), minio.PutObjectPartOptions{})
		part.ETag = sent.ETag
		return s3Error(err)
	})
	return context.Cause(p.sendState)
}

// Sync leaves the work to Commit: an object is durable once it exists.
func (p *s3Pending) Sync() error { return nil }

func (p *s3Pending) Commit() error {
	if p.upload == "" {
		_ = p.sending.Wait()
		return s3Error(p.store.put(p.ctx, p.key, p.buffer, minio.PutObjectOptions{}))
	}
	if err := p.sendPart(); err != nil {
		return err
	}
	if err := p.sending.Wait(); err != nil {
		return err
	}
	parts := make([]minio.CompletePart, len(p.parts))
	for i, part := range p.parts {
		parts[i] = *part
	}
	_, err := p.store.client.CompleteMultipartUpload(p.ctx, p.store.bucket, p.key, p.upload, parts, minio.PutObjectOptions{})
	return s3Error(err)
}

func (p *s3Pending) Abort() {
	if _ = p.sending.Wait(); p.upload != "" {
		// The parts are billed until they are dropped, so this runs after Ctrl-C too.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(p.ctx), dialTimeout)
		defer cancel()
		_ = p.store.client.AbortMultipartUpload(ctx, p.store.bucket, p.key, p.upload)
	}
}

func (s *s3Store) put(ctx context.Context, key string, data []byte, options minio.PutObjectOptions) error {
	_, err := s.client.PutObject(ctx, s.bucket, key, bytes.NewReader(data), int64(len(data)), "", "", options)
	return err
}

func (s *s3Store) createNew(ctx context.Context, target string, data []byte) error {
	if !s.isExclusive.Load() {
		if err := s.proveExclusive(ctx, keyOf(path.Join(path.Dir(target), hiddenName()))); err != nil {
			return err
		}
		s.isExclusive.Store(true)
	}
	return s.putNew(ctx, keyOf(target), data)
}

// proveExclusive writes a scratch key twice, since older servers ignore the condition in silence.
func (s *s3Store) proveExclusive(ctx context.Context, key string) error {
	if err := s.putNew(ctx, key, []byte{0}); err != nil {
		return err
	}
	again := s.putNew(ctx, key, []byte{0})
	if again == nil {
		again = errOverwrites
	}
	if err := s.remove(ctx, key); errors.Is(again, fs.ErrExist) {
		return ignoreMissing(err)
	}
	return again
}

func (s *s3Store) putNew(ctx context.Context, key string, data []byte) error {
	writer := rand.Text()
	options := minio.PutObjectOptions{UserMetadata: map[string]string{writerKey: writer}}
	putContext := ctx
	if s.forbidOverwrite == "" {
		options.SetMatchETagExcept("*")
	} else {
		putContext = context.WithValue(ctx, headerKey{}, s.forbidOverwrite)
	}
	for attempt := 1; ; attempt++ {
		err := s.put(putContext, key, data, options)
		if status := minio.ToErrorResponse(err).StatusCode; status != http.StatusPreconditionFailed && status != http.StatusConflict {
			return s3Error(err)
		}
		// The object may be ours, from a request whose answer was lost. Or there is none yet,
		// while another's request is under way.
		object, statErr := s.client.StatObject(ctx, s.bucket, key, minio.StatObjectOptions{})
		switch statErr = s3Error(statErr); {
		case statErr == nil && object.UserMetadata[writerKey] == writer:
			return nil
		case statErr == nil:
			return fs.ErrExist
		case !errors.Is(statErr, fs.ErrNotExist):
			return statErr
		case attempt == s3Attempts:
			return err
		}
		time.Sleep(time.Duration(attempt) * 100 * time.Millisecond)
	}
}
