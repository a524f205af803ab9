package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"logkiln/internal/account"
	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/scan"
	"logkiln/internal/sink"
	"logkiln/internal/usage"
	"logkiln/internal/web"
)

// job is what the commands that turn inputs into results have in common.
type job struct {
	streams Streams
	in      inputFlags
	out     outputFlags
	ledger  ledgerFlags
	memory  memoryFlag
	spark   sparkFlags

	// Set by open:
	started   time.Time
	inputs    []string
	input     *scan.Input
	where     *filter.Expr
	choices   []choice
	aggregate aggregate.Options
}

// addFlags adds the shared flags, after the command's own.
func (j *job) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	j.out.add(flags)
	j.in.add(flags)
	j.memory.add(flags)
	j.ledger.add(flags)
}

// check checks the flags that need no input.
func (j *job) check() (err error) {
	j.started = time.Now()
	if j.choices, err = parseChoices(j.out.fields); err != nil {
		return err
	}
	if j.aggregate.Memory, err = j.memory.bytes(); err != nil {
		return err
	}
	for _, path := range []string{j.ledger.rejects, j.ledger.summary} {
		if path != "" && path != "-" && !strings.HasPrefix(path, "/dev/") && (path == j.out.sink.Destination || j.ledger.rejects == j.ledger.summary) {
			return usage.Errorf("-o, --rejects and --summary each need a file of their own")
		}
	}
	return cmp.Or(j.out.check(), j.spark.check(j.memory))
}

// open opens the inputs of a command that names some of their fields.
func (j *job) open(ctx context.Context, inputs []string, mentioned ...batch.Field) (err error) {
	if err := j.check(); err != nil {
		return err
	}
	j.inputs = inputs
	j.input, j.where, err = j.in.open(ctx, j.streams, inputs, mentioned...)
	j.aggregate.Threads = j.in.Threads
	return err
}

// task is a command's own share of a job.
type task struct {
	// fields are those that it needs of each row.
	fields []string
	tables []sink.Table
	// compute returns a result for each table. Release may be nil.
	compute func(ctx context.Context, rows batch.Stream) (results []sink.Result, release func() error, err error)
}

// run scans the input for a task and writes its results.
func (j *job) run(ctx context.Context, t task) error {
	return j.deliver(ctx, j.input.Locations(), t.tables, func(l *ledger, summary *account.Summary) ([]sink.Result, func() error, error) {
		if j.runsOnSpark() {
			rows, err := j.selectOnSpark(ctx, t.fields, l, summary)
			if err != nil {
				return nil, nil, err
			}
			return t.compute(ctx, rows)
		}
		rows, err := j.input.Select(scan.Request{Fields: t.fields, Where: j.where, OnReject: l.onReject})
		if err != nil {
			return nil, nil, err
		}
		accounted := &accountedScan{Scan: rows, ledger: l, summary: summary}
		results, release, err := t.compute(ctx, accounted)
		// A scan that has not run by now runs while its rows are written, perhaps to the same screen.
		out, _ := j.streams.Out.(stdout)
		accounted.noProgress = j.out.sink.IsStdout() && !out.isFile
		return results, release, err
	})
}

// deliver opens the destination and the ledger, neither of which may be among the files that are
// read, and writes what produce returns. The summary must be complete once the results have run.
func (j *job) deliver(ctx context.Context, read []string, tables []sink.Table, produce func(*ledger, *account.Summary) ([]sink.Result, func() error, error)) error {
	l, err := j.ledger.open(ctx, j.streams, read, j.started)
	if err != nil {
		return err
	}
	defer l.close()
	return j.deliverTo(ctx, l, read, tables, produce)
}

// deliverTo is deliver with a ledger that is open already.
func (j *job) deliverTo(ctx context.Context, l *ledger, read []string, tables []sink.Table, produce func(*ledger, *account.Summary) ([]sink.Result, func() error, error)) (err error) {
	defer func() {
		// A reader of --rejects that stops early has stopped the results too.
		if errors.Is(err, errClosedPipe) && !j.out.sink.IsStdout() && j.ledger.rejects == "-" {
			err = errors.New("--rejects: standard output was closed before the run ended")
		}
	}()
	var projections []projection
	if j.choices != nil {
		if tables, projections, err = project(tables, j.choices); err != nil {
			return err
		}
	}
	j.out.sink.Inputs, j.out.sink.Stdout = read, j.streams.Out
	about := web.About{Inputs: j.inputs, Where: j.where.String()}
	if j.input != nil {
		about.Report, j.out.database.Guessed = j.input.Format().Report, j.input.Plan().Empty
	}
	output, err := j.out.open(ctx, tables, about)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, output.Close()) }()
	summary := new(account.Summary)
	results, release, err := produce(l, summary)
	if err != nil {
		return l.finish(summary, err)
	}
	if release != nil {
		defer func() { err = errors.Join(err, release()) }()
	}
	for i := range projections {
		results[i].Rows = projectedStream{&projections[i], results[i].Rows}
	}
	return l.finish(summary, output.Write(ctx, results, summary))
}

// accountedScan fills in the summary when the scan ends.
type accountedScan struct {
	*scan.Scan
	ledger     *ledger
	summary    *account.Summary
	noProgress bool
}

func (s *accountedScan) Run(ctx context.Context, to batch.Consumer) error {
	if !s.noProgress {
		defer showProgress(s.ledger.stderr, func() (int64, int64) { return s.Done.Load(), s.Total.Load() })()
	}
	err := s.Scan.Run(ctx, to)
	return s.ledger.settle(s.summary, s.Summary(), err)
}
