package cli

import (
	"context"

	"github.com/spf13/cobra"

	"logkiln/internal/batch"
	"logkiln/internal/report"
	"logkiln/internal/sink"
)

func newReport(streams Streams) *cobra.Command {
	j := &job{streams: streams}
	var options report.Options
	command := &cobra.Command{
		Use:   "report INPUT...",
		Short: "Show the panels of the log's format, in one pass",
		Example: `  logkiln report access.log
  logkiln report access.log -o report.html
  logkiln report result.txt --panel video,article --per date
  logkiln report result.txt -o mysql://root@localhost/transport --table result2`,
		Args: needInputs,
		RunE: func(command *cobra.Command, args []string) error {
			return runReport(command.Context(), j, options, args)
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&options.Panels, "panel", nil, "the `panels` to show (default: all)")
	flags.StringSliceVar(&options.Per, "per", nil, "add these `fields` to every panel, and rank within their values")
	flags.BoolVar(&options.Visits, "visits", false, "add the panels visits, entry and exit, with visits cut at 30 minutes")
	flags.IntVarP(&options.Limit, "limit", "n", defaultLimit, "how many rows a ranking shows; 0 for all")
	j.addFlags(command)
	j.spark.add(command.Flags())
	return command
}

func runReport(ctx context.Context, j *job, options report.Options, inputs []string) error {
	if err := checkLimit(options.Limit); err != nil {
		return err
	}
	if err := j.open(ctx, inputs, named(trimAll(options.Per)...)...); err != nil {
		return err
	}
	if options.Panels, options.Chinese = trimAll(options.Panels), j.out.lang == "zh"; j.input.Plan().Empty {
		j.out.database.Panels, options.Panels = options.Panels, nil // its format, and so its panels, are not known
	}
	f := j.input.Format()
	planned, err := report.New(f.Report, f.Roles, j.input.Schema(), options)
	if err != nil {
		return err
	}
	return j.run(ctx, task{
		fields: planned.Fields(),
		tables: planned.Tables(),
		compute: func(ctx context.Context, rows batch.Stream) ([]sink.Result, func() error, error) {
			return planned.Run(ctx, rows, j.aggregate)
		},
	})
}
