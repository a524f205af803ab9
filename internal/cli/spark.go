package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/database"
	"logkiln/internal/scan"
	"logkiln/internal/sink"
	"logkiln/internal/spark"
	"logkiln/internal/suggest"
	"logkiln/internal/usage"
)

// sparkFlags say whether and how a command runs on a cluster.
type sparkFlags struct {
	spark.Options
	on, split string
}

// addLaunch adds the flags that say how to start Spark.
func (f *sparkFlags) addLaunch(flags *pflag.FlagSet) {
	flags.StringVar(&f.on, "on", "", "where to run: `spark`, through your spark-sql (default: local)")
	flags.StringVar(&f.Master, "spark-master", "", "Spark's master `URL`, such as yarn (default: Spark's own setting)")
	flags.StringArrayVar(&f.Conf, "spark-conf", nil, "a setting for Spark, as `NAME=VALUE`; repeatable")
}

// add also adds those of the commands whose scan the executors do.
func (f *sparkFlags) add(flags *pflag.FlagSet) {
	f.addLaunch(flags)
	flags.StringVar(&f.split, "spark-split", "", "the `size` of input that makes a task (default: 128MiB)")
	flags.StringVar(&f.WorkerBinary, "worker-binary", "", "the logkiln `file` that executors run (default: this one)")
}

func (f *sparkFlags) isOn() bool { return f.on == "spark" }

func (f *sparkFlags) check(memory memoryFlag) (err error) {
	switch {
	case f.on != "" && f.on != "local" && !f.isOn():
		return fmt.Errorf("--on: %w", &suggest.UnknownError{Kind: "place", Name: f.on, Known: []string{"local", "spark"}})
	case f.on == "" && (f.Master+f.split+f.WorkerBinary != "" || f.Conf != nil):
		return usage.Errorf("--spark-master, --spark-conf, --spark-split and --worker-binary need --on spark")
	case !f.isOn():
		return nil
	}
	if f.split != "" {
		size, err := humanize.ParseBytes(f.split)
		if f.SplitBytes = int64(size); err != nil || size == 0 || size > 1<<60 {
			return usage.Errorf("--spark-split %q is not a size such as 256MB", f.split)
		}
	}
	// The default is a share of this machine's memory, which says nothing of the executors'.
	if memory.text != "" {
		if f.Memory, err = memory.bytes(); err != nil {
			return err
		}
	}
	return f.Check()
}

// showingOn returns the options of a job that shows its progress.
func (f *sparkFlags) showingOn(stderr io.Writer) spark.Options {
	options := f.Options
	options.Tell = func(text string) { fmt.Fprintln(stderr, text) }
	options.Watch = func(progress func() (int64, int64)) func() { return showProgress(stderr, progress) }
	return options
}

// runsOnSpark is false for input without rows, which is not worth a launch.
func (j *job) runsOnSpark() bool { return j.spark.isOn() && !j.input.Plan().Empty }

func (j *job) selectOnSpark(ctx context.Context, fields []string, l *ledger, summary *account.Summary) (*spark.Scan, error) {
	request := scan.Request{Fields: fields, Where: j.where, OnReject: l.onReject}
	return j.spark.showingOn(l.stderr).Select(ctx, j.input, request, func(scanned account.Summary, err error) error {
		return l.settle(summary, scanned, err)
	})
}

// writesPartsOnSpark reports whether executors write the rows themselves.
func (j *job) writesPartsOnSpark(ctx context.Context) bool {
	destination := j.out.sink.Destination
	return j.runsOnSpark() && !database.IsURL(destination) && sink.IsFolder(ctx, destination)
}

func (j *job) writePartsOnSpark(ctx context.Context, schema batch.Schema) error {
	choices := j.choices
	if choices == nil {
		for _, name := range schema.Names() {
			choices = append(choices, choice{name, name})
		}
	}
	tables, projections, err := project([]sink.Table{{Schema: schema}}, choices)
	if err != nil {
		return err
	}
	j.out.sink.Inputs = j.input.Locations()
	l, err := j.ledger.open(ctx, j.streams, j.out.sink.Inputs, j.started)
	if err != nil {
		return err
	}
	defer l.close()
	summary := new(account.Summary)
	rows, err := j.selectOnSpark(ctx, schema.Names(), l, summary)
	if err != nil {
		return err
	}
	return l.finish(summary, rows.WriteFolder(ctx, j.out.sink, projections[0].columns, tables[0].Schema.Fields))
}

func newWorker(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:    "worker ROLE",
		Short:  "Do one task on a Spark executor",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return spark.Work(command.Context(), args[0], streams.In, streams.Out, streams.Err)
		},
	}
}
