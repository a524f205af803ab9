package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"logkiln/internal/account"
	"logkiln/internal/display"
	"logkiln/internal/load"
	"logkiln/internal/scan"
	"logkiln/internal/usage"
	"logkiln/internal/warehouse"
)

type loadCommand struct {
	load.Options
	streams  Streams
	in       inputFlags
	ledger   ledgerFlags
	memory   memoryFlag
	spark    sparkFlags
	register registerFlag
}

func newLoad(streams Streams) *cobra.Command {
	c := &loadCommand{streams: streams}
	command := &cobra.Command{
		Use:   "load INPUT... --into TABLE",
		Short: "Add what is new in logs to a Parquet table",
		Long: `Add what is new in logs to a table: a folder of Parquet files, one subfolder a day.

Each line lands exactly once, however often its file is given, grows, or is renamed, compressed
or rotated. A load that fails or is killed leaves the table as before or as after.`,
		Example: `  logkiln load '/var/log/nginx/access.log*' --into /data/access
  logkiln load web2.log --source web2 --into hdfs:///warehouse/access`,
		Args: needInputs,
		RunE: func(command *cobra.Command, inputs []string) error { return c.run(command.Context(), inputs) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.Table, "into", "", "the table's `folder`, which is made if need be")
	flags.StringVar(&c.Source, "source", "", "keep these logs apart from equal ones, and put this `name` in the column source")
	flags.BoolVar(&c.Reload, "reload", false, "read these files from their start and replace their rows, with any new format or --where")
	c.register.add(flags)
	c.in.add(flags)
	c.memory.add(flags)
	c.ledger.add(flags)
	c.spark.add(flags)
	return command
}

func (c *loadCommand) run(ctx context.Context, inputs []string) (err error) {
	started := time.Now()
	if c.Table == "" {
		return usage.Errorf("name the table with --into FOLDER")
	}
	if _, err := c.memory.bytes(); err != nil {
		return err
	}
	if c.Scan, err = c.in.options(c.streams); err != nil {
		return err
	}
	if err := c.spark.check(c.memory); err != nil {
		return err
	}
	if err := c.register.open(ctx, c.Table); err != nil {
		return err
	}
	l := new(ledger)
	defer func() { l.close() }()
	c.Inputs, c.Where = inputs, c.in.condition
	c.Watch = func(rows *scan.Scan) (stop func()) {
		return showProgress(l.stderr, func() (done, total int64) { return rows.Done.Load(), rows.Total.Load() })
	}
	c.OnAttempt = func(files []string) (func(account.Reject) error, error) {
		l.close()
		opened, err := c.ledger.open(ctx, c.streams, files, started)
		if err != nil {
			return nil, err
		}
		l = opened
		return l.onReject, nil
	}
	if c.spark.isOn() {
		c.Stage = func(ctx context.Context, job *load.Job, onReject func(account.Reject) error) (load.Result, error) {
			return c.spark.showingOn(l.stderr).Stage(ctx, job, onReject)
		}
	}
	outcome, err := load.Run(ctx, c.Options)
	if err := l.finish(&outcome.Summary, err); err != nil {
		return err
	}
	fmt.Fprintln(l.stderr, describeTable(outcome.Table))
	return c.register.sync(ctx, outcome.Table, l.stderr)
}

func describeTable(table *warehouse.Table) string {
	var size int64
	for _, file := range table.Files {
		size += file.Bytes
	}
	return display.Printable(fmt.Sprintf("%s has %s of %s in %s, %s", table.Dir,
		counted(table.Rows(), "row"), counted(int64(len(table.Days())), "day"), counted(int64(len(table.Files)), "file"), display.Size(float64(size))))
}

func counted(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return display.Count(n) + " " + thing
}
