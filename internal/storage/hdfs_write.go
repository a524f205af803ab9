package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// hdfsPending is a hidden file that a rename puts in place.
type hdfsPending struct {
	ctx            context.Context
	store          *hdfsStore
	writer         *hdfs.FileWriter
	hidden, target string
}

func (h *hdfsStore) create(ctx context.Context, target string) (Pending, error) {
	// The target's folders are made at the commit, so that a failed run leaves none.
	for at := target; ; at = path.Dir(at) {
		info, err := h.stat(ctx, at)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case info.IsDir && at == target:
			return nil, errIsFolder
		case info.IsDir:
			return h.begin(ctx, path.Join(at, hiddenName()), target)
		}
	}
}

func (h *hdfsStore) begin(ctx context.Context, hidden, target string) (*hdfsPending, error) {
	writer, err := h.client.CreateFile(hidden, h.replication, h.blockSize, 0o666&^h.umask)
	return &hdfsPending{ctx: ctx, store: h, writer: writer, hidden: hidden, target: target}, hdfsError(err)
}

func (p *hdfsPending) Write(data []byte) (int, error) {
	if err := p.ctx.Err(); err != nil || len(data) == 0 {
		return 0, err
	}
	n, err := p.writer.Write(data)
	return n, hdfsError(err)
}

// Sync leaves the work to Commit: a closed file is on all its DataNodes.
func (p *hdfsPending) Sync() error { return nil }

func (p *hdfsPending) Commit() error {
	if err := p.finish(); err != nil {
		return err
	}
	return p.store.move(p.ctx, p.hidden, p.target)
}

// finish closes the file, which takes until the DataNodes have reported its last block.
func (p *hdfsPending) finish() error {
	err := p.writer.Close()
	for wait := time.Millisecond; hdfs.IsErrReplicating(err) && wait < replyTimeout; wait *= 2 {
		time.Sleep(wait)
		err = p.writer.Close()
	}
	return hdfsError(err)
}

func (p *hdfsPending) Abort() {
	_ = p.writer.Abandon()
	_ = p.store.client.Remove(p.hidden)
}

func (h *hdfsStore) makeFolders(dir string) error {
	return hdfsError(h.client.MkdirAll(dir, 0o777&^h.umask))
}

func (h *hdfsStore) move(_ context.Context, from, to string) error {
	if err := h.makeFolders(path.Dir(to)); err != nil {
		return err
	}
	return hdfsError(h.client.Rename(from, to))
}

// createNew cannot use an exclusive create, which shows the file half-written, nor a plain
// rename, which in this client overwrites. But no rename replaces a folder that holds something.
// So a writer renames a folder with its finished file onto a claim beside the target. The file
// then moves from there to the target, which frees the claim in the same step. Whoever finds the
// claim taken makes that move for its owner, who may have died.
func (h *hdfsStore) createNew(ctx context.Context, target string, data []byte) error {
	dir, name := path.Split(target)
	offer, claim, mine := path.Join(dir, hiddenName()), path.Join(dir, "."+name+".claim"), rand.Text()
	if err := h.makeFolders(offer); err != nil {
		return err
	}
	defer h.client.RemoveAll(offer) //nolint:errcheck // it is hidden, and harmless if it stays
	pending, err := h.begin(ctx, path.Join(offer, mine), target)
	if err != nil {
		return err
	}
	if _, err := pending.Write(data); err != nil {
		return err
	}
	if err := pending.finish(); err != nil {
		return err
	}

	claimErr := h.client.Rename(offer, claim)
	defer h.client.Remove(claim) //nolint:errcheck // it stays only while it holds another's file
	if err := h.settle(ctx, claim, target); err != nil {
		return cmp.Or(hdfsError(claimErr), err)
	}
	if claimErr != nil {
		return fs.ErrExist
	}
	// A file that is still in the claim came after the target was made.
	if err := h.client.Remove(path.Join(claim, mine)); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(hdfsError(err), fs.ErrExist)
	}
	return nil
}

// settle moves the claim's file to the target unless that exists, and fails if it then does not.
func (h *hdfsStore) settle(ctx context.Context, claim, target string) error {
	// In this order: a file that held the claim while there was no target is the first one.
	held, err := h.list(ctx, claim)
	if ignoreMissing(err) != nil {
		return err
	}
	if _, err = h.stat(ctx, target); !errors.Is(err, fs.ErrNotExist) || len(held) == 0 {
		return err
	}
	if err := h.client.Rename(path.Join(claim, held[0].Location), target); ignoreMissing(err) != nil {
		return hdfsError(err)
	}
	_, err = h.stat(ctx, target)
	return err
}
