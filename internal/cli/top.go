package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/sink"
	"logkiln/internal/usage"
)

// defaultLimit is how many rows a ranking shows.
const defaultLimit = 10

func newTop(streams Streams) *cobra.Command {
	j := &job{streams: streams}
	var query aggregate.Query
	command := &cobra.Command{
		Use:   "top INPUT...",
		Short: "Count rows by some fields and rank the groups",
		Long: `Count rows by some fields and rank the groups. Every count is exact.

Groups are ranked by --sort, else the first measure, else count; ties go by the --by fields.
Without --by, there is one row of totals.`,
		Example: `  logkiln top access.log --by path
  logkiln top result.txt --by type,id --sum traffic --distinct ip
  logkiln top result.txt --per city --by id --where "type = 'video'" -n 3`,
		Args: needInputs,
		RunE: func(command *cobra.Command, args []string) error { return runTop(command.Context(), j, query, args) },
	}
	flags := command.Flags()
	flags.StringSliceVar(&query.By, "by", nil, "the `fields` to group by")
	flags.StringSliceVar(&query.Per, "per", nil, "rank within each value of these `fields`")
	flags.Var(measureFlag{aggregate.Sum, &query.Measures}, "sum", "add the sum of a `field`")
	flags.Var(measureFlag{aggregate.Avg, &query.Measures}, "avg", "add the mean of a `field`")
	flags.Var(measureFlag{aggregate.Max, &query.Measures}, "max", "add the largest value of a `field`")
	flags.Var(measureFlag{aggregate.Min, &query.Measures}, "min", "add the smallest value of a `field`")
	flags.Var(measureFlag{aggregate.Distinct, &query.Measures}, "distinct", "add the number of different values of a `field`")
	flags.StringVar(&query.Sort, "sort", "", "the `column` to rank by")
	flags.IntVarP(&query.Limit, "limit", "n", defaultLimit, "how many groups to show; 0 for all")
	j.addFlags(command)
	j.spark.add(command.Flags())
	return command
}

// measureFlag keeps measures of all kinds in the order in which they are given.
type measureFlag struct {
	kind     aggregate.Kind
	measures *[]aggregate.Measure
}

func (f measureFlag) String() string { return "" }

func (f measureFlag) Type() string { return "field" }

func (f measureFlag) Set(fields string) error {
	for field := range strings.SplitSeq(fields, ",") {
		*f.measures = append(*f.measures, aggregate.Measure{Kind: f.kind, Field: strings.TrimSpace(field)})
	}
	return nil
}

func checkLimit(limit int) error {
	if limit < 0 {
		return usage.Errorf("-n is how many groups to show, or 0 for all")
	}
	return nil
}

// trimAll lets a list be written "type, id".
func trimAll(names []string) []string {
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names
}

func runTop(ctx context.Context, j *job, query aggregate.Query, inputs []string) error {
	if err := checkLimit(query.Limit); err != nil {
		return err
	}
	mentioned := append(named(trimAll(query.Per)...), named(trimAll(query.By)...)...)
	for _, measure := range query.Measures {
		mentioned = append(mentioned, batch.Field{Name: measure.Field, Type: batch.Int})
	}
	if err := j.open(ctx, inputs, mentioned...); err != nil {
		return err
	}
	schema, err := query.Schema(j.input.Schema())
	if err != nil {
		return err
	}
	table := sink.Table{Schema: schema, Per: query.Per}
	if len(query.By) > 0 {
		table.RankedBy = query.RankedBy()
	}
	return j.run(ctx, task{
		fields: query.Fields(),
		tables: []sink.Table{table},
		compute: func(ctx context.Context, rows batch.Stream) ([]sink.Result, func() error, error) {
			results, release, err := aggregate.Run(ctx, rows, []aggregate.Query{query}, j.aggregate)
			if err != nil {
				return nil, nil, err
			}
			return []sink.Result{sink.Result(results[0])}, release, nil
		},
	})
}
