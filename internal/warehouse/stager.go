package warehouse

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/batch"
	"logkiln/internal/parquet"
)

const (
	// A part of a log makes one row group a day. Dictionaries pay best in large ones, but the
	// threads' parts together should stay within allPartBytes.
	minPartBytes, maxPartBytes, allPartBytes = 6 << 20, 24 << 20, 64 << 20
	// chunkBytes is about what one column of a row group takes in memory besides its pages, and
	// pieceBytes what a piece does.
	chunkBytes, pieceBytes = 700, 64
)

// heldBytes is how much finished Parquet waits for more of its day, and so about the largest
// file. As much again may be on its way to the store. Tests lower it.
var heldBytes = 32 << 20

// Stager is a batch.Consumer that stages rows as files by day. It holds finished row groups and
// no open files, so neither its memory nor its descriptors grow with the number of days.
//
// Rows that are scattered over many days would make row groups of a few rows each. They go to
// a temporary file by day instead, and are encoded when their day is written.
type Stager struct {
	ctx      context.Context
	staging  Staging
	schema   batch.Schema
	rule     DayRule
	originOf func(*batch.Batch) Origin
	scratch  *scratch
	threads  int

	held     map[int64]*heldDay
	heldSize int
	writing  errgroup.Group
	files    []*File
	tooOld   int64
}

// DayRule is the part of a manifest that says which day a row is stored under.
type DayRule struct {
	TimeField string `json:"time_field,omitempty"`
	FirstDay  string `json:"first_day,omitempty"`
}

// DayRule returns the table's rule.
func (m *Manifest) DayRule() DayRule { return DayRule{TimeField: m.TimeField, FirstDay: m.FirstDay} }

// piece is consecutive rows of one day: a finished row group, or else a block of the scratch file.
type piece struct {
	day   int64
	group *rowGroup
	block block
}

type rowGroup struct {
	*parquet.EncodedGroup
	stretches []stretch
}

// isUnfinished reports whether the piece is a line that will be replaced if its log grows.
func (p piece) isUnfinished() bool { return p.group != nil && p.group.stretches[0].Origin < 0 }

type heldDay struct {
	pieces []piece
	size   int
}

// NewStager returns a consumer of batches of the schema, whose zone is the table's. All the rows
// of a batch have one origin. Close must be called, even after a failure.
func (s Staging) NewStager(ctx context.Context, schema batch.Schema, rule DayRule, threads int, originOf func(*batch.Batch) Origin) *Stager {
	return &Stager{ctx: ctx, threads: threads, staging: s, schema: schema, rule: rule, originOf: originOf, scratch: newScratch(schema.Fields), held: map[int64]*heldDay{}}
}

// PartBytes implements batch.Consumer.
func (s *Stager) PartBytes() int { return min(max(allPartBytes/s.threads, minPartBytes), maxPartBytes) }

// NewWorker implements batch.Consumer.
func (s *Stager) NewWorker() batch.Worker { return newDaySorter(s) }

// hold takes the pieces of the next part.
func (s *Stager) hold(pieces []piece, tooOld int64) error {
	s.tooOld += tooOld
	for _, p := range pieces {
		day := s.held[p.day]
		if day == nil {
			day = &heldDay{}
			s.held[p.day] = day
		}
		size := pieceBytes
		if p.group != nil {
			size += p.group.Size() + chunkBytes*len(s.schema.Fields)
		}
		day.pieces, day.size, s.heldSize = append(day.pieces, p), day.size+size, s.heldSize+size
	}
	if s.heldSize < heldBytes {
		return nil
	}
	return s.release(heldBytes / 2)
}

// release starts to write the largest days, until at most keep bytes are held.
func (s *Stager) release(keep int) error {
	if err := s.writing.Wait(); err != nil {
		return err
	}
	type job struct {
		pieces []piece
		file   *File
	}
	var jobs []job
	for _, day := range slices.SortedFunc(maps.Keys(s.held), func(a, b int64) int { return cmp.Compare(s.held[b].size, s.held[a].size) }) {
		if s.heldSize <= keep {
			break
		}
		// An unfinished line gets a file of its own, so that replacing it rewrites nothing else.
		for pieces := s.held[day].pieces; len(pieces) > 0; {
			n := slices.IndexFunc(pieces, piece.isUnfinished)
			if n < 0 {
				n = len(pieces)
			}
			n = max(n, 1)
			s.files = append(s.files, new(File))
			jobs, pieces = append(jobs, job{pieces[:n], s.files[len(s.files)-1]}), pieces[n:]
		}
		s.heldSize -= s.held[day].size
		delete(s.held, day)
	}
	// Many files may wait for the store, but only as many are encoded as the scan has threads.
	fillers := make(chan *filler, s.threads)
	for range cap(fillers) {
		fillers <- &filler{groupWriter: groupWriter{fields: s.schema.Fields}, reader: s.scratch.newReader()}
	}
	s.writing.Go(func() error {
		return inParallel(stepsAtOnce+cap(fillers), jobs, func(j job) (err error) {
			*j.file, err = s.staging.writeDay(s.ctx, s.schema, partitionOf(j.pieces[0].day), func(file *parquet.Writer) ([]stretch, error) {
				f := <-fillers
				defer func() { fillers <- f }()
				return f.fill(s.ctx, file, j.pieces)
			})
			return err
		})
	})
	return nil
}

// filler writes pieces to files.
type filler struct {
	groupWriter
	reader *blockReader
}

func (f *filler) fill(ctx context.Context, file *parquet.Writer, pieces []piece) (stretches []stretch, err error) {
	f.begin(file)
	for _, p := range pieces {
		if p.group != nil {
			err, stretches = cmp.Or(f.flush(), file.Append(p.group.EncodedGroup)), extend(stretches, p.group.stretches...)
		} else if err = f.reader.read(p.block); err == nil {
			err, stretches = f.write(f.reader.rows), extend(stretches, stretch{p.block.origin, int64(p.block.rows)})
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return stretches, f.flush()
}

// Finish writes what is still held, and lists all the files.
func (s *Stager) Finish() (Staged, error) {
	if err := cmp.Or(s.release(0), s.writing.Wait()); err != nil {
		return Staged{}, err
	}
	staged := Staged{TooOld: s.tooOld}
	for _, file := range s.files {
		staged.Files = append(staged.Files, *file)
	}
	return staged, nil
}

// Close waits for the writes that are under way, so that none follows the removal of the staging.
func (s *Stager) Close() {
	_ = s.writing.Wait()
	s.scratch.close()
}
