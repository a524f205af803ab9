package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/sink"
	"logkiln/internal/visits"
)

func newFunnel(streams Streams) *cobra.Command {
	j := &job{streams: streams}
	var options visits.FunnelOptions
	var steps []string
	command := &cobra.Command{
		Use:   "funnel INPUT... --step CONDITION --step CONDITION...",
		Short: "Count the visitors that took some steps in order",
		Long: `Count the visitors that took some steps in order, each step a condition as in --where.

A visitor counts once, with the attempt that got furthest. Other rows may lie between the steps,
and the input may be in any order.`,
		Example: `  logkiln funnel access.log --step "path = '/cart'" --step "path = '/pay' AND method = 'POST'"
  logkiln funnel access.log --step "path = '/'" --step "path = '/signup'" --within 7d --by referer_host`,
		Args: needInputs,
		RunE: func(command *cobra.Command, args []string) error {
			return runFunnel(command.Context(), j, options, steps, args)
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&steps, "step", nil, "the SQL `condition` of the next step; two or more")
	flags.Var(newSpanFlag(&options.Within, "1h"), "within", "the longest time from the first step to a later one; 0 for no limit")
	flags.StringSliceVar(&options.By, "by", nil, "split visitors by these `fields` of their first step")
	flags.IntVarP(&options.Limit, "limit", "n", 0, "how many values of --by to show, those with most visitors first (default: all)")
	addSubjectFlags(flags, &options.Subject)
	j.addFlags(command)
	return command
}

func runFunnel(ctx context.Context, j *job, options visits.FunnelOptions, steps, inputs []string) error {
	mentioned := append(options.Mentioned(), named(trimAll(options.By)...)...)
	for i, text := range steps {
		step, err := filter.Parse(text)
		if err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		options.Steps, mentioned = append(options.Steps, step), append(mentioned, named(step.Fields()...)...)
	}
	if err := j.open(ctx, inputs, mentioned...); err != nil {
		return err
	}
	funnel, err := visits.NewFunnel(j.input.Schema(), j.input.Format().Roles, options)
	if err != nil {
		return err
	}
	j.where = filter.And(j.where, funnel.Where())
	return j.run(ctx, task{
		fields: funnel.Fields(),
		tables: []sink.Table{{Schema: funnel.Schema(), Per: options.By, RankedBy: visits.Visitors}},
		compute: func(ctx context.Context, rows batch.Stream) ([]sink.Result, func() error, error) {
			result, release, err := funnel.Run(ctx, rows, j.aggregate)
			return []sink.Result{{Rows: result}}, release, err
		},
	})
}
