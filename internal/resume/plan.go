package resume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/source"
	"logkiln/internal/storage"
)

// filesAtOnce overlaps the requests for many small files.
const filesAtOnce = 8

// Options are the choices for a plan.
type Options struct {
	// Source keeps these files apart from equal ones of other sources.
	Source string
	// Reload reads the files from their start, in place of what was read of their logs.
	Reload bool
	// ReloadEdited does that only for a log that was edited, which is otherwise an error.
	ReloadEdited bool
}

// Step is the part of one file that is to be read.
type Step[State any] struct {
	File int // its place among the plan's files
	Log  int64
	// Start and End are offsets in the file's content. The last line may be unfinished.
	Start, End int64
	State      State
	// HasLine is false for a file that holds only the beginning of its first line.
	HasLine bool
	// ReplacesUnfinished says that the log's last line was read before, without its end.
	// ReplacesAll says that of all its lines.
	ReplacesUnfinished, ReplacesAll bool
}

// Plan is what is new in some files.
type Plan[State any] struct {
	// Steps are in the order of the files.
	Steps  []Step[State]
	Copies []Copy
	// Unchanged counts the files that are where they were, with nothing new.
	Unchanged int

	options Options
	logs    []*Log[State]
	index   *index[State]
	files   []*finding[State]
	// seen has a file of this plan that is the whole of a log, and isRead the logs that have a step.
	seen   map[*Log[State]]*source.File
	isRead map[*Log[State]]bool
}

// finding is what is known of one file.
type finding[State any] struct {
	survey
	place       int
	file        *source.File
	name, stamp string
	ends        uint64
	stamped     *Log[State] // set where the stamp made a survey needless
	// resembles is a log of the file's name, most of whose lines the file has.
	resembles *Log[State]
	isEdit    bool // it has so many that it cannot be another log
}

func (l Ledger[State]) newPlan(options Options) *Plan[State] {
	p := &Plan[State]{options: options, seen: map[*Log[State]]*source.File{}, isRead: map[*Log[State]]bool{}}
	for _, log := range l {
		p.logs = append(p.logs, &log)
	}
	return p
}

func (p *Plan[State]) newLog() *Log[State] {
	p.logs = append(p.logs, &Log[State]{ID: int64(len(p.logs)) + 1, Source: p.options.Source})
	return p.logs[len(p.logs)-1]
}

// Plan compares files, none of them a stream, with what has been read. It changes no ledger.
func (l Ledger[State]) Plan(ctx context.Context, files []*source.File, options Options) (*Plan[State], error) {
	p := l.newPlan(options)
	p.index = newIndex(p.logs)
	group, examining := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	for i, file := range files {
		found := &finding[State]{place: i, file: file}
		p.files = append(p.files, found)
		group.Go(func() error { return p.examine(examining, found) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// Longest first, so that of two states of one log the later is read and the other is a copy.
	var unknown []*finding[State]
	longestFirst := slices.Clone(p.files)
	slices.SortStableFunc(longestFirst, func(a, b *finding[State]) int { return cmp.Compare(b.Length, a.Length) })
	for _, found := range longestFirst {
		if !p.recognise(ctx, found) {
			unknown = append(unknown, found)
		}
	}
	for _, found := range unknown {
		if err := p.admit(ctx, found); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(p.Steps, func(a, b Step[State]) int { return a.File - b.File })
	slices.SortFunc(p.Copies, func(a, b Copy) int { return cmp.Compare(a.File, b.File) })
	return p, ctx.Err()
}

func (p *Plan[State]) examine(ctx context.Context, f *finding[State]) (err error) {
	if err := ctx.Err(); err != nil || f.file.Size == 0 {
		return err
	}
	if f.name, err = storage.Absolute(f.file.Location); err != nil {
		return err
	}
	if f.ends, err = hashEnds(ctx, f.file); err != nil {
		return err
	}
	named, unnamed := stampOf(f.file, p.options.Source, f.name, f.ends), stampOf(f.file, p.options.Source, "", f.ends)
	if log := cmp.Or(p.index.byStamp[named], p.index.byStamp[unnamed]); log != nil && !p.options.Reload {
		f.stamped, f.Length = log, log.Length
		return nil
	}
	isSettled := time.Since(f.file.ModTime) > settleTime
	if _, err := f.file.Sample(ctx, source.GlanceBytes); err != nil {
		return err
	}
	if isSettled {
		if f.stamp = named; f.file.Packed {
			f.stamp = unnamed
		}
	}
	s, err := surveyFile(ctx, f.file, p.options.Source, p.index.lengthsEndingIn)
	if err != nil {
		return err
	}
	f.survey = s.survey
	if namesakes := p.index.byName[f.name]; len(namesakes) > 0 {
		lines := lineHashes(s.head)
		for _, log := range namesakes {
			if shared, of := sharedLines(log.Sketch, lines); 2*shared > of && log.Source == p.options.Source {
				f.resembles, f.isEdit = log, shared >= sketchLines*3/4
			}
		}
	}
	return nil
}

// recognise plans a file that is empty, or is some state of a known log.
func (p *Plan[State]) recognise(ctx context.Context, f *finding[State]) bool {
	if f.Length == 0 {
		return true
	}
	if holder := p.holder(ctx, f); holder != nil {
		isWhole := holder.Length == f.Length
		switch {
		case p.options.Reload && p.seen[holder] == nil && isWhole:
			p.read(f, holder, true)
		case p.options.Reload && p.seen[holder] == nil && f.resembles == holder:
			return false // its end was cut off by hand
		default:
			p.passOver(f, holder)
		}
		return true
	}
	// A log that another file continues in its own way has left this one on its own.
	log := p.index.continued(&f.survey)
	if log == nil || p.isRead[log] {
		return false
	}
	p.read(f, log, p.options.Reload)
	return true
}

// admit plans a file that no known log explains: a new log, or an edited one.
func (p *Plan[State]) admit(ctx context.Context, f *finding[State]) error {
	old := f.resembles
	if old != nil && p.seen[old] == nil && (p.options.Reload || f.isEdit && p.options.ReloadEdited) {
		p.read(f, old, true)
		return nil
	}
	if holder := p.holder(ctx, f); holder != nil {
		p.passOver(f, holder)
		return nil
	}
	if old != nil && p.seen[old] == nil && f.isEdit {
		return fmt.Errorf("%s has been edited since it was loaded, so most of its lines would be doubled; --reload replaces its rows, and --source NAME loads it as another log", f.file.Location)
	}
	p.read(f, p.newLog(), false)
	return nil
}

func (p *Plan[State]) read(f *finding[State], log *Log[State], fromStart bool) {
	step := Step[State]{File: f.place, Log: log.ID, Start: f.nuls, End: f.nuls + f.Length, HasLine: f.hasLine, ReplacesAll: fromStart}
	if !fromStart {
		step.Start, step.State, step.ReplacesUnfinished = f.nuls+log.Whole, log.State, log.Whole < log.Length
	}
	p.Steps, p.seen[log], p.isRead[log] = append(p.Steps, step), f.file, true
	p.index.refile(log, f.Fingerprint)
	log.Names, log.Stamps = remember(log.Names, f.name), remember(nil, f.stamp)
}

// Verify fails with ErrChanged if a file that was to be read is no longer the one that was
// examined. Call it after reading. Growth is no change.
func (p *Plan[State]) Verify(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	for _, step := range p.Steps {
		f := p.files[step.File]
		if f.file == nil {
			continue
		}
		group.Go(func() error {
			ends, err := hashEnds(ctx, f.file)
			if errors.Is(err, fs.ErrNotExist) || err == nil && ends != f.ends {
				return fmt.Errorf("%s: %w", f.file.Location, ErrChanged)
			}
			return err
		})
	}
	return group.Wait()
}

// Done returns the ledger after the steps have been read. For the i-th step, end gives the
// offset at which its whole lines ended, and the state there.
func (p *Plan[State]) Done(end func(i int) (offset int64, state State)) Ledger[State] {
	next := make(Ledger[State], len(p.logs))
	for i, log := range p.logs {
		next[i] = *log
	}
	for i, step := range p.Steps {
		log := &next[step.Log-1]
		log.Whole, log.State = end(i)
		log.Whole -= p.files[step.File].nuls
	}
	return next
}
