package scan

import (
	"cmp"
	"context"
	"errors"
	"io"

	"logkiln/internal/parse"
	"logkiln/internal/source"
	"logkiln/internal/storage"
)

// Sizes of parts, in bytes of content.
const (
	// localPartBytes is small enough that goroutines finish together, and that the output of the
	// parts that wait their turn takes little memory.
	localPartBytes = 1 << 20
	// remotePartBytes makes a request worth its wait.
	remotePartBytes = 8 << 20
	// Parts of a file that is read in order are held in memory until they are parsed.
	orderedPartBytes, maxOrderedPartBytes = 1 << 20, 16 << 20
)

// Splittable reports whether a range of a file may begin and end at any byte.
func (in *Input) Splittable(file int) bool {
	f := &in.plan.Files[file]
	return f.Stored == nil && !f.Packed && parse.NewFramer(&in.plan.Formats[f.Format].Parse, f.Layout, "") == nil
}

// lanes cuts the work into parts of about partBytes of input, or any size if that is 0, and sets
// up the tallies.
func (s *Scan) lanes(ctx context.Context, partBytes int) ([]lane, error) {
	plan := &s.input.plan
	ranges := s.request.Ranges
	if ranges == nil {
		for file := range plan.Files {
			ranges = append(ranges, Whole(file))
		}
	}
	stored, err := s.planStored(ctx, ranges, partBytes)
	if err != nil {
		return nil, err
	}
	var lanes []lane
	var splits *splitLane
	var ordered *orderedLane
	for i, r := range ranges {
		s.tallies = append(s.tallies, Tally{File: r.File, End: r.Start, State: r.State})
		file := &plan.Files[r.File]
		if file.Stored != nil {
			splits, ordered, lanes = nil, nil, stored.appendLanes(lanes, i)
			continue
		}
		size := file.Size
		if !file.Packed {
			size = max(min(r.End, file.Size)-r.Start, 0)
		}
		s.Total.Add(size)
		if s.input.Splittable(r.File) {
			if splits == nil {
				splits, ordered = &splitLane{scan: s, ranges: ranges, first: i, at: r.Start}, nil
				splits.partBytes = int64(cmp.Or(plan.Options.SplitBytes, splitBytes(file, partBytes)))
				lanes = append(lanes, splits)
			}
			splits.last = i
			continue
		}
		// Small files share a lane, so that they share parts.
		if ordered == nil || ordered.storedBytes+size > orderedPartBytes {
			splits, ordered = nil, &orderedLane{scan: s, ranges: ranges, first: i}
			ordered.partBytes = cmp.Or(plan.Options.SplitBytes, min(max(partBytes, orderedPartBytes), maxOrderedPartBytes))
			lanes = append(lanes, ordered)
		}
		ordered.last, ordered.storedBytes = i, ordered.storedBytes+size
	}
	return lanes, nil
}

func splitBytes(file *File, wanted int) int {
	if storage.IsLocal(file.Location) {
		return cmp.Or(wanted, localPartBytes)
	}
	return max(wanted, remotePartBytes)
}

func (s *Scan) chunkBytes() int { return cmp.Or(s.input.plan.Options.ChunkBytes, source.ChunkBytes) }

// splitLane cuts consecutive splittable ranges into parts without reading them.
type splitLane struct {
	scan        *Scan
	ranges      []Range
	first, last int
	at          int64 // in the first range
	partBytes   int64
}

type split struct {
	rangeIndex  int
	start, stop int64
}

func (l *splitLane) close() {}

// nextPartBytes saves opening the file so often, where parts hold no output and the end is far off.
func (l *splitLane) nextPartBytes() int64 {
	const growth = 8
	s, options := l.scan, &l.scan.input.plan.Options
	if left := s.Total.Load() - s.Done.Load(); s.orderless.Load() && s.request.OnReject == nil && left > 4*growth*l.partBytes*int64(options.threads()) {
		return growth * l.partBytes
	}
	return l.partBytes
}

func (l *splitLane) next(ctx context.Context, w *worker) (func() error, error) {
	var splits []split
	for room := l.nextPartBytes(); room > 0 && l.first <= l.last; {
		r := l.ranges[l.first]
		end := min(r.End, l.scan.input.plan.Files[r.File].Size)
		if stop := min(end, l.at+room); stop > l.at {
			splits = append(splits, split{l.first, l.at, stop})
			room, l.at = room-(stop-l.at), stop
		}
		if l.at >= end {
			if l.first++; l.first <= l.last {
				l.at = l.ranges[l.first].Start
			}
		}
	}
	if splits == nil {
		return nil, nil
	}
	return func() error {
		for _, each := range splits {
			if err := l.read(ctx, w.logReader(), each); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (l *splitLane) read(ctx context.Context, r *logReader, s split) error {
	file := &l.scan.input.plan.Files[l.ranges[s.rangeIndex].File]
	chunks, err := file.OpenSplit(ctx, s.start, s.stop, source.ToEnd, l.scan.chunkBytes())
	if err != nil {
		return err
	}
	defer chunks.Close()
	defer l.scan.Done.Add(s.stop - s.start)
	for ctx.Err() == nil {
		chunk, err := r.nextChunk(chunks, 0)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = r.parse(readChunk{chunk, file, s.rangeIndex, chunks.Offset})
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// orderedLane reads ranges from their start, and leaves parsing them to its jobs.
type orderedLane struct {
	scan        *Scan
	ranges      []Range
	first, last int
	partBytes   int
	storedBytes int64
	chunks      *source.Chunker // of the first range, once it is open
}

func (l *orderedLane) close() {
	if l.chunks != nil {
		l.chunks.Close()
		l.chunks = nil
	}
}

func (l *orderedLane) next(ctx context.Context, w *worker) (func() error, error) {
	reader := w.logReader()
	var read []readChunk
	for room := l.partBytes; room > 0 && l.first <= l.last; {
		r := l.ranges[l.first]
		file := &l.scan.input.plan.Files[r.File]
		if l.chunks == nil {
			content, err := file.OpenRange(ctx, r.Start, r.End, &l.scan.Done)
			if err != nil {
				return nil, err
			}
			framer := parse.NewFramer(&l.scan.input.plan.Formats[file.Format].Parse, file.Layout, r.State.Header)
			l.chunks = source.NewChunker(content, r.Start, l.scan.chunkBytes(), framer)
		}
		chunk, err := reader.nextChunk(l.chunks, len(read))
		switch {
		case errors.Is(err, io.EOF):
			l.close()
			l.first++
		case err != nil:
			return nil, err
		default:
			// A short chunk still takes up a whole buffer.
			read, room = append(read, readChunk{chunk, file, l.first, l.chunks.Offset}), room-max(len(chunk.Text), l.scan.chunkBytes()/4)
		}
	}
	if read == nil {
		return nil, nil
	}
	return func() error {
		for _, chunk := range read {
			if err := reader.parse(chunk); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
