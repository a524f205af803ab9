package warehouse

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"slices"

	"logkiln/internal/account"
	"logkiln/internal/storage"
)

// RejectWriter stages rejects as JSON Lines. A file has one origin, so that it goes when its rows do.
type RejectWriter struct {
	ctx     context.Context
	staging Staging
	files   []File

	pending  storage.Pending // of the last file, while that is open
	buffered *bufio.Writer
	line     *json.Encoder
}

// NewRejectWriter returns a writer that stages nothing until it is given a reject.
func (s Staging) NewRejectWriter(ctx context.Context) *RejectWriter {
	return &RejectWriter{ctx: ctx, staging: s}
}

// Write adds a reject. Calls must not overlap.
func (w *RejectWriter) Write(origin Origin, reject account.Reject) error {
	if err := w.turnTo(origin); err != nil {
		return err
	}
	w.last().Rows++
	return w.line.Encode(reject)
}

func (w *RejectWriter) last() *File { return &w.files[len(w.files)-1] }

func (w *RejectWriter) turnTo(origin Origin) error {
	if w.pending != nil && w.last().Origins[0] == origin {
		return nil
	}
	if _, err := w.Finish(); err != nil {
		return err
	}
	file := w.staging.newFile(rejectsFolder, ".jsonl")
	file.Origins = []Origin{origin}
	pending, err := storage.Create(w.ctx, w.staging.location(file.Path))
	if err != nil {
		return err
	}
	w.files, w.pending = append(w.files, file), pending
	w.buffered = bufio.NewWriterSize(countedWriter{pending, &w.last().Bytes}, 64<<10)
	w.line = json.NewEncoder(w.buffered)
	w.line.SetEscapeHTML(false)
	return nil
}

// Finish ends the open file, and lists all the files.
func (w *RejectWriter) Finish() ([]File, error) {
	if w.pending == nil {
		return w.files, nil
	}
	defer w.Close()
	if err := w.buffered.Flush(); err != nil {
		return nil, err
	}
	return w.files, commitFile(w.pending)
}

// Close abandons the open file.
func (w *RejectWriter) Close() {
	if w.pending != nil {
		w.pending.Abort()
		w.pending = nil
	}
}

type countedWriter struct {
	io.Writer
	count *int64
}

func (w countedWriter) Write(data []byte) (int, error) {
	*w.count += int64(len(data))
	return w.Writer.Write(data)
}

// mergeRejects joins the files of each origin.
func (c *Change) mergeRejects(ctx context.Context) error {
	byOrigin := map[Origin][]File{}
	for _, file := range c.Rejects {
		byOrigin[file.Origins[0]] = append(byOrigin[file.Origins[0]], file)
	}
	writer := c.Staging.NewRejectWriter(ctx)
	defer writer.Close()
	var kept []File
	for _, first := range c.Rejects {
		files := byOrigin[first.Origins[0]]
		if delete(byOrigin, first.Origins[0]); len(files) < 2 {
			kept = append(kept, files...)
			continue
		}
		if err := c.Begin(ctx); err != nil {
			return err
		}
		for _, file := range files {
			if err := writer.copy(c.Base, file); err != nil {
				return err
			}
			c.Dropped = append(c.Dropped, file.Path)
		}
	}
	merged, err := writer.Finish()
	c.Rejects = slices.Concat(kept, merged)
	return err
}

func (w *RejectWriter) copy(table *Table, file File) error {
	if err := w.turnTo(file.Origins[0]); err != nil {
		return err
	}
	stored, err := table.Address(file).Open(w.ctx)
	if err != nil {
		return err
	}
	defer stored.Close()
	all := stored.ReadRange(0, -1)
	defer all.Close()
	w.last().Rows += file.Rows
	_, err = io.Copy(w.buffered, all)
	return err
}
