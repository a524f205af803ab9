package spark

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"logkiln/internal/spill"
)

// fetchChunks bounds what the driver and the client hold at once: 32 MiB.
const fetchChunks = 128

var errChanged = errors.New("Spark lost results while they were fetched, and did not make the same again; run the command again") //nolint:staticcheck // a proper name

// outcome is a job whose tasks have all finished.
type outcome struct {
	engine
	// manifests are by task: those that read the input in its order, and then reducers, of
	// which some may be nil.
	manifests []*manifest
	// fetched holds chunks that have not been used yet, by position.
	fetched map[int64][]byte
}

// collect runs the tasks, and requires of each exactly one manifest.
func collect(ctx context.Context, e engine, p *plan) (*outcome, error) {
	o := &outcome{engine: e, manifests: make([]*manifest, p.Tasks+p.routes())}
	var sent, received int
	err := e.run(ctx, p.Tasks, p.Reducers, func(l line) error {
		m := new(manifest)
		if err := json.Unmarshal(l.data, m); err != nil {
			return fmt.Errorf("a task's manifest is damaged: %w", err)
		}
		if m.Task < 0 || m.Task >= len(o.manifests) || o.manifests[m.Task] != nil {
			return fmt.Errorf("task %d was reported twice, so nothing was published; run the command again", m.Task)
		}
		o.manifests[m.Task], sent, received = m, sent+m.Sent, received+m.Received
		return nil
	})
	if err != nil {
		return nil, err
	}
	if sent != received || slices.Contains(o.manifests[:p.Tasks], nil) {
		return nil, errors.New("a worker ended without its results, so nothing was published; see whether the executors ran out of memory or disk")
	}
	return o, nil
}

func (o *outcome) eachResult(ctx context.Context, use func(*io.SectionReader) error) error {
	for task := range o.manifests {
		if err := o.open(ctx, resultChannel, task, use); err != nil {
			return err
		}
	}
	return nil
}

// open hands use what a task put in a channel, if anything. Tasks are best taken in order.
func (o *outcome) open(ctx context.Context, channel, task int, use func(*io.SectionReader) error) error {
	if o.manifests[task] == nil {
		return nil
	}
	p := o.manifests[task].Parcels[channel]
	if p.Chunks == 0 {
		if len(p.Inline) == 0 {
			return nil
		}
		return use(io.NewSectionReader(bytes.NewReader(p.Inline), 0, int64(len(p.Inline))))
	}
	// Nothing may be used before all of it has been checked.
	file, err := spill.CreateVanishing(os.TempDir())
	if err != nil {
		return err
	}
	defer file.Close()
	if err := o.download(ctx, channel, task, file); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return use(io.NewSectionReader(file, 0, size))
}

func (o *outcome) download(ctx context.Context, channel, task int, out io.Writer) error {
	p := o.manifests[task].Parcels[channel]
	sum := xxh3.New()
	out = io.MultiWriter(sum, out)
	for chunk := range p.Chunks {
		position := firstPosition(channel, task) + chunk
		if o.fetched[position] == nil {
			if err := o.fetchFrom(ctx, channel, task, chunk); err != nil {
				return err
			}
		}
		if _, err := out.Write(o.fetched[position]); err != nil {
			return err
		}
		delete(o.fetched, position)
	}
	if sum.Sum64() != p.Sum {
		return errChanged
	}
	return nil
}

// fetchFrom fetches a chunk and those that follow it, later tasks' too.
func (o *outcome) fetchFrom(ctx context.Context, channel, task int, chunk int64) error {
	first := firstPosition(channel, task) + chunk
	last := first
	for room := int64(fetchChunks); room > 0 && task < len(o.manifests); task, chunk = task+1, 0 {
		if m := o.manifests[task]; m != nil && m.Parcels[channel].Chunks > 0 {
			n := min(room, m.Parcels[channel].Chunks-chunk)
			last, room = firstPosition(channel, task)+chunk+n-1, room-n
		}
	}
	o.fetched = map[int64][]byte{}
	return o.fetch(ctx, first, last, func(l line) error {
		o.fetched[l.position] = l.data
		return nil
	})
}
