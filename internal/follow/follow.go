// Package follow keeps the rows of some inputs up to date while they grow and rotate.
//
// It looks at the files several times a second. What is new in them is package resume's to say,
// as it is for load, so every line is read once.
package follow

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"logkiln/internal/account"
	"logkiln/internal/derive"
	"logkiln/internal/filter"
	"logkiln/internal/format"
	"logkiln/internal/rowstore"
	"logkiln/internal/scan"
	"logkiln/internal/source"
)

const (
	pollInterval = 250 * time.Millisecond
	// listingShare keeps a slow listing, as of a bucket, to a tenth of the time.
	listingShare = 10
	// grace is how long a failure may be a rotation under way. Then it is shown, and tried less often.
	grace = 2 * time.Second
)

// Options say what to follow.
type Options struct {
	Inputs []string
	Scan   scan.Options
	// Where returns which of an input's rows are kept.
	Where func(*scan.Input) (*filter.Expr, error)
	// Memory bounds the dictionaries of the rows.
	Memory int64
}

// State is the rows at one moment. It never changes.
type State struct {
	// Version differs for every other set of rows, in other processes too.
	Version string
	Rows    rowstore.Snapshot
	Summary account.Summary
	Format  *format.Format
	// Where is the condition that all rows meet.
	Where string
	// Fields are those that `clean` writes.
	Fields []string
	// Empty says that no input has had a row yet, so the format and its fields are not known.
	Empty bool
	// Problem says why some of the inputs cannot be read now.
	Problem string
}

// Follower follows inputs. Run has it to itself, but any goroutine may ask for its state.
type Follower struct {
	options Options
	pipes   *spool
	watcher *watcher
	reader  *reader

	state    atomic.Pointer[State]
	scanning atomic.Pointer[scan.Scan]
	loaded   chan struct{}
}

// Open finds out how to read the inputs. The follower must be closed.
func Open(ctx context.Context, options Options) (*Follower, error) {
	pipes, inputs, err := spoolPipes(ctx, options.Inputs, options.Scan.Stdin)
	if err != nil {
		return nil, err
	}
	options.Inputs = inputs
	f := &Follower{options: options, pipes: pipes, watcher: newWatcher(inputs, options.Scan.Encoding), loaded: make(chan struct{})}
	if f.reader, err = f.newReader(ctx, inputs); err != nil && pipes.flowing() {
		f.reader, err = f.newReader(ctx, nil) // what has come so far may be half a line
	}
	if err != nil {
		return nil, errors.Join(err, pipes.close())
	}
	f.publish()
	return f, nil
}

// Close removes what was kept of pipes.
func (f *Follower) Close() error { return f.pipes.close() }

// State returns the latest rows.
func (f *Follower) State() *State { return f.state.Load() }

// Loaded is closed once all that the inputs held at the start has been read.
func (f *Follower) Loaded() <-chan struct{} { return f.loaded }

// Progress returns how much of the first reading is done, from 0 to 1.
func (f *Follower) Progress() float64 {
	select {
	case <-f.loaded:
		return 1
	default:
	}
	if s := f.scanning.Load(); s != nil {
		return min(0.99, float64(s.Done.Load())/float64(max(s.Total.Load(), 1)))
	}
	return 0
}

// Run reads the inputs, and then follows them until the context ends. Only the first reading can
// fail it: later trouble goes to the state's Problem, and to warn when it begins.
func (f *Follower) Run(ctx context.Context, warn func(problem string)) error {
	var failingSince time.Time
	for first := true; ; {
		began := time.Now()
		changed, err := f.watcher.changed(ctx)
		pause := max(pollInterval, listingShare*time.Since(began))
		if first {
			err = cmp.Or(err, f.read(ctx, changed))
		} else {
			err = cmp.Or(f.readWhatCanBe(ctx, changed), err)
		}
		err = cmp.Or(err, f.pipes.err(), f.reader.verdict)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case first && isRotation(err):
		case first && err != nil && !f.pipes.flowing():
			return err
		case first:
			first = false
			close(f.loaded)
		case err == nil:
			failingSince = time.Time{}
			f.setProblem("", nil)
		case failingSince.IsZero():
			failingSince = began
		case time.Since(failingSince) > grace:
			f.setProblem(err.Error(), warn)
			pause = max(pause, time.Second)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// readWhatCanBe does not let one bad file, such as an archive still being written, hold up the rest.
func (f *Follower) readWhatCanBe(ctx context.Context, files []*source.File) error {
	if len(files) == 0 && !f.watcher.shrank {
		return nil
	}
	err := f.read(ctx, files)
	if err == nil || len(files) < 2 || !f.reader.followsLogs() || isRotation(err) {
		return err
	}
	err = nil
	for i := range files {
		err = cmp.Or(err, f.read(ctx, files[i:i+1]))
	}
	return err
}

// read adds what is new in some files, or starts over where adding cannot give the right rows.
func (f *Follower) read(ctx context.Context, files []*source.File) error {
	r := f.reader
	err := r.add(ctx, files)
	if errors.Is(err, errStartOver) {
		if r, err = f.newReader(ctx, f.options.Inputs); err != nil {
			return err
		}
		files = f.watcher.all
		err = r.add(ctx, files)
	}
	if err != nil {
		return err
	}
	f.reader = r
	f.watcher.done(files)
	if r.changed {
		f.publish()
	}
	return nil
}

func (f *Follower) publish() {
	r, input := f.reader, f.reader.input
	r.changed = false
	state := &State{
		Version: rand.Text()[:12], Rows: r.rows, Summary: r.summary, Where: r.where.String(),
		Format: input.Format(), Fields: input.DefaultFields(), Empty: input.Plan().Empty,
	}
	if old := f.State(); old != nil {
		state.Problem = old.Problem
	}
	f.state.Store(state)
}

func (f *Follower) setProblem(problem string, warn func(string)) {
	if f.options.Scan.Anonymize {
		problem = derive.Anonymize(problem)
	}
	if state := *f.State(); state.Problem != problem {
		state.Problem = problem
		f.state.Store(&state)
		if problem != "" {
			warn(problem)
		}
	}
}
