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
	// partBytes of log make one row group a day: enough for dictionaries to pay.
	partBytes = 24 << 20
	// chunkBytes is about what one column of a row group takes in memory besides its pages.
	chunkBytes = 700
)

// These bound a Stager's memory. Tests lower them.
var (
	// heldBytes is how much finished Parquet waits for more of its day, and so about the largest
	// file. As much again may be on its way to the store.
	heldBytes = 48 << 20
	// openBytes bounds one worker's open row groups, which take most where rows are shuffled over many days.
	openBytes = 32 << 20
)

// Stager is a batch.Consumer that stages rows as files by day. It holds finished row groups and
// no open files, so neither its memory nor its descriptors grow with the number of days.
type Stager struct {
	ctx      context.Context
	staging  Staging
	schema   batch.Schema
	rule     DayRule
	originOf func(*batch.Batch) Origin

	held     map[string]*heldDay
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

// rowGroup is finished rows of one day.
type rowGroup struct {
	day       string
	encoded   *parquet.EncodedGroup
	stretches []stretch
}

// isUnfinished reports whether the group is a line that will be replaced if its log grows.
func (g rowGroup) isUnfinished() bool { return g.stretches[0].Origin < 0 }

type heldDay struct {
	groups []rowGroup
	size   int
}

// NewStager returns a consumer of batches of the schema, whose zone is the table's. All the rows
// of a batch have one origin. Close must be called, even after a failure.
func (s Staging) NewStager(ctx context.Context, schema batch.Schema, rule DayRule, originOf func(*batch.Batch) Origin) *Stager {
	return &Stager{ctx: ctx, staging: s, schema: schema, rule: rule, originOf: originOf, held: map[string]*heldDay{}}
}

// PartBytes implements batch.Consumer.
func (s *Stager) PartBytes() int { return partBytes }

// NewWorker implements batch.Consumer.
func (s *Stager) NewWorker() batch.Worker { return newDaySorter(s) }

// hold takes the row groups of the next part.
func (s *Stager) hold(groups []rowGroup, tooOld int64) error {
	s.tooOld += tooOld
	for _, group := range groups {
		day := s.held[group.day]
		if day == nil {
			day = &heldDay{}
			s.held[group.day] = day
		}
		size := group.encoded.Size() + chunkBytes*len(s.schema.Fields)
		day.groups, day.size, s.heldSize = append(day.groups, group), day.size+size, s.heldSize+size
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
		groups []rowGroup
		file   *File
	}
	var jobs []job
	for _, day := range slices.SortedFunc(maps.Keys(s.held), func(a, b string) int { return cmp.Compare(s.held[b].size, s.held[a].size) }) {
		if s.heldSize <= keep {
			break
		}
		// An unfinished line gets a file of its own, so that replacing it rewrites nothing else.
		for groups := s.held[day].groups; len(groups) > 0; {
			n := slices.IndexFunc(groups, rowGroup.isUnfinished)
			if n < 0 {
				n = len(groups)
			}
			n = max(n, 1)
			s.files = append(s.files, new(File))
			jobs, groups = append(jobs, job{groups[:n], s.files[len(s.files)-1]}), groups[n:]
		}
		s.heldSize -= s.held[day].size
		delete(s.held, day)
	}
	s.writing.Go(func() error {
		return inParallel(stepsAtOnce, jobs, func(j job) (err error) {
			*j.file, err = s.write(j.groups)
			return err
		})
	})
	return nil
}

func (s *Stager) write(groups []rowGroup) (File, error) {
	return s.staging.writeDay(s.ctx, s.schema, groups[0].day, func(writer *parquet.Writer) (stretches []stretch, err error) {
		for _, group := range groups {
			if err := cmp.Or(s.ctx.Err(), writer.Append(group.encoded)); err != nil {
				return nil, err
			}
			stretches = extend(stretches, group.stretches...)
		}
		return stretches, nil
	})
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
func (s *Stager) Close() { _ = s.writing.Wait() }
