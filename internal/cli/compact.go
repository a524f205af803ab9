package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"logkiln/internal/clock"
	"logkiln/internal/filter"
	"logkiln/internal/usage"
	"logkiln/internal/warehouse"
)

type compactCommand struct {
	streams    Streams
	dropBefore string
	threads    int
	quiet      bool
	register   registerFlag
}

func newCompact(streams Streams) *cobra.Command {
	c := &compactCommand{streams: streams}
	command := &cobra.Command{
		Use:     "compact TABLE",
		Short:   "Merge a table's small files, and drop old days",
		Example: `  logkiln compact /data/access --drop-before 90d`,
		Args:    needTable,
		RunE:    func(command *cobra.Command, args []string) error { return c.run(command.Context(), args[0]) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.dropBefore, "drop-before", "", "remove the days before this `day` for good: a date, yesterday, or an age such as 90d")
	c.register.add(flags)
	flags.IntVar(&c.threads, "threads", 0, "how many cores to use (default: all)")
	flags.BoolVarP(&c.quiet, "quiet", "q", false, "show no summary")
	return command
}

func needTable(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return usage.Errorf("name one table: the folder that load wrote")
	}
	return nil
}

func (c *compactCommand) run(ctx context.Context, dir string) error {
	if err := c.register.open(ctx, dir); err != nil {
		return err
	}
	var before *warehouse.Table
	table, err := warehouse.Update(ctx, dir, warehouse.Open, func(change *warehouse.Change) error {
		before = change.Base
		if err := c.drop(ctx, change); err != nil {
			return err
		}
		return change.Merge(ctx, cmp.Or(c.threads, runtime.GOMAXPROCS(0)))
	})
	if err != nil {
		return err
	}
	stderr := c.streams.Err
	if c.quiet {
		stderr = io.Discard
	}
	fmt.Fprintf(stderr, "%s; it had %s in %s\n", describeTable(table), counted(before.Rows(), "row"), counted(int64(len(before.Files)), "file"))
	return c.register.sync(ctx, table, stderr)
}

func (c *compactCommand) drop(ctx context.Context, change *warehouse.Change) error {
	schema, err := change.Schema()
	if err != nil || c.dropBefore == "" {
		return err
	}
	now, days := time.Now(), clock.New(schema.Zone)
	instant, err := filter.ParseMoment(c.dropBefore, now, schema.Zone)
	if err != nil {
		return usage.Errorf("--drop-before: %w", err)
	}
	if days.DayOf(instant) > days.DayOf(now.UnixMicro())+1 {
		return usage.Errorf("--drop-before %s is in the future, and dropped days stay dropped: no load would add rows until then", c.dropBefore)
	}
	return change.DropBefore(ctx, days.DayOf(instant))
}
