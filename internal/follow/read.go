package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/resume"
	"logkiln/internal/rowstore"
	"logkiln/internal/scan"
	"logkiln/internal/source"
)

// errStartOver says that rows were taken back or that the fields have changed.
var errStartOver = errors.New("the inputs changed while they were read")

// reader holds what has been read since the inputs were last opened.
type reader struct {
	follower *Follower
	input    *scan.Input
	where    *filter.Expr
	store    *rowstore.Store

	ledger resume.Ledger[scan.State]
	// These have an element for each log of the ledger, or else for each file that was read whole.
	files   []scan.File
	tallies []scan.Tally
	// unfinished has the row of each log's last line, while that lacks its newline and so may grow.
	unfinished []*batch.Batch

	rows    rowstore.Snapshot
	summary account.Summary
	notes   []string // besides the scan's
	// changed says that rows and summary are yet to be published.
	changed bool
	// verdict says that some file is mostly unreadable.
	verdict error
}

func (f *Follower) newReader(ctx context.Context, inputs []string) (r *reader, err error) {
	r = &reader{follower: f, changed: true}
	if r.input, err = scan.Open(ctx, inputs, f.options.Scan); err != nil {
		return nil, err
	}
	if r.where, err = f.options.Where(r.input); err != nil {
		return nil, err
	}
	checked, err := r.input.Select(scan.Request{Where: r.where})
	if err != nil {
		return nil, err
	}
	grouped := []string{"visitor"}
	for _, panel := range r.input.Format().Report.Panels {
		grouped = append(grouped, panel.Fields()...)
	}
	if r.store, err = rowstore.New(r.input.Schema(), grouped, f.options.Memory); err != nil {
		return nil, err
	}
	r.rows, r.summary = r.store.Snapshot(), checked.Summarize(nil)
	return r, nil
}

// followsLogs reports whether files can be read on one by one. Otherwise the inputs are looked at as a whole.
func (r *reader) followsLogs() bool { return !r.input.Plan().Empty && !r.input.IsStored() }

// add reads what is new, or changes nothing if it fails.
func (r *reader) add(ctx context.Context, changed []*source.File) error {
	if r.followsLogs() {
		return r.addLines(ctx, changed)
	}
	input, err := scan.Open(ctx, r.follower.options.Inputs, r.follower.options.Scan)
	switch {
	case err != nil || input.Plan().Empty && r.input.Plan().Empty:
		return err
	case !input.IsStored() || !slices.Equal(input.Schema().Fields, r.input.Schema().Fields):
		return errStartOver
	}
	return r.addFiles(ctx, input.Plan().Files)
}

// addFiles reads the files that a table has gained.
func (r *reader) addFiles(ctx context.Context, now []scan.File) error {
	read := map[string]stamp{}
	for _, file := range r.files {
		read[file.Location] = stampOf(file.File)
	}
	files, ranges := slices.Clone(r.files), []scan.Range{}
	for _, file := range now {
		if before, ok := read[file.Location]; !ok {
			files, ranges = append(files, file), append(ranges, scan.Whole(len(files)))
		} else if before == stampOf(file.File) {
			delete(read, file.Location)
		}
	}
	if len(read) > 0 {
		return errStartOver
	}
	return r.scan(ctx, files, ranges, func() error { return nil })
}

func (r *reader) addLines(ctx context.Context, changed []*source.File) error {
	plan, err := r.ledger.Plan(ctx, changed, resume.Options{ReloadEdited: true})
	if err != nil {
		return asRotation(err)
	}
	// Later copies are the ordinary work of rotation.
	if copies := plan.Copies; len(r.ledger) == 0 && len(copies) > 0 {
		r.notes = []string{fmt.Sprintf("Files that another holds whole are passed over (%d); the first is %s, a copy of %s.", len(copies), copies[0].File, copies[0].Of)}
	}
	var grown []*source.File
	for _, step := range plan.Steps {
		if step.ReplacesAll {
			return errStartOver
		}
		grown = append(grown, changed[step.File])
	}
	recognised, err := r.input.Recognise(ctx, grown)
	if err != nil {
		return asRotation(err)
	}
	files, ranges := slices.Clone(r.files), []scan.Range{}
	for i, step := range plan.Steps {
		files = padded(files, int(step.Log))
		files[step.Log-1] = recognised[i]
		ranges = append(ranges, scan.Range{File: int(step.Log - 1), Start: step.Start, End: step.End, State: step.State})
	}
	if err := r.scan(ctx, files, ranges, func() error { return plan.Verify(ctx) }); err != nil {
		return asRotation(err)
	}
	r.ledger = plan.Done(func(i int) (int64, scan.State) {
		tally := r.tallies[ranges[i].File]
		return tally.End, tally.State
	})
	return nil
}

func asRotation(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return resume.ErrChanged
	}
	return err
}

func padded[T any](s []T, length int) []T { return append(s, make([]T, max(0, length-len(s)))...) }

// scan stores the rows of some ranges, provided that verify passes once they have been read.
func (r *reader) scan(ctx context.Context, files []scan.File, ranges []scan.Range, verify func() error) error {
	if len(ranges) == 0 {
		return nil
	}
	input := r.input.WithFiles(files)
	rows, err := input.Select(scan.Request{Fields: input.Schema().Names(), Where: r.where, Ranges: ranges, Partial: true})
	if err != nil {
		return err
	}
	r.follower.scanning.Store(rows)
	whole := wholeLines{Stream: rows, verify: verify, unfinished: make([]*batch.Batch, len(ranges))}
	if err := r.store.Append(ctx, whole); err != nil {
		return err
	}
	r.files, r.tallies, r.unfinished = files, padded(r.tallies, len(files)), padded(r.unfinished, len(files))
	for i, tally := range rows.Tallies() {
		r.tallies[tally.File], r.unfinished[tally.File] = continued(r.tallies[tally.File], tally, ranges[i].Start), whole.unfinished[i]
	}
	r.rows = r.store.Snapshot().With(slices.DeleteFunc(slices.Clone(r.unfinished), func(b *batch.Batch) bool { return b == nil }))
	r.summary, r.changed = rows.Summarize(r.tallies), true
	r.summary.Notes = append(r.summary.Notes, r.notes...)
	// A line that is still being written says nothing about its file.
	r.verdict = input.Judge(slices.DeleteFunc(slices.Clone(r.tallies), func(t scan.Tally) bool { return t.State.Read == t.State.Skipped }))
	return nil
}

// continued returns the tally of a whole log, given those up to an offset and from there on.
// The earlier one's unfinished line was read again for the later.
func continued(earlier, later scan.Tally, offset int64) scan.Tally {
	first := func(old, next *scan.Fault) *scan.Fault {
		if old != nil && old.Line > earlier.State.Read {
			old = nil
		}
		return cmp.Or(old, next)
	}
	later.FirstReject, later.FirstBadValue = first(earlier.FirstReject, later.FirstReject), first(earlier.FirstBadValue, later.FirstBadValue)
	later.FirstBadTime, later.AnyTime = first(earlier.FirstBadTime, later.FirstBadTime), earlier.AnyTime || later.AnyTime
	later.Undeclared = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.Undeclared, later.Undeclared))))
	later.Counts, later.Bytes = later.State.Counts, offset+later.Bytes
	later.Counts.Add(later.Unfinished)
	return later
}

// wholeLines is a scan less the rows of unfinished lines, which it sets aside by their range.
type wholeLines struct {
	batch.Stream
	verify     func() error
	unfinished []*batch.Batch
}

func (s wholeLines) Run(ctx context.Context, to batch.Consumer) error {
	err := s.Stream.Run(ctx, batch.Before(to, func(next batch.Worker) batch.Worker { return setAside{next, s} }))
	// A file that was cut short under the scan fails it too, and the rotation is the better reason.
	return cmp.Or(s.verify(), err)
}

type setAside struct {
	batch.Worker
	from wholeLines
}

func (a setAside) Write(b *batch.Batch) error {
	if !b.Origin.Unfinished {
		return a.Worker.Write(b)
	}
	row := batch.New(a.from.Schema().Fields)
	row.Append(b)
	a.from.unfinished[b.Origin.Range] = row
	return nil
}
