package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"logkiln/internal/batch"
	"logkiln/internal/scan"
	"logkiln/internal/sink"
)

func newClean(streams Streams) *cobra.Command {
	j := &job{streams: streams}
	command := &cobra.Command{
		Use:   "clean INPUT...",
		Short: "Write the rows, typed and enriched, in input order",
		Long: `Write the rows, typed and enriched, in input order.

Without --fields, the columns are the format's own fields, then country, province and city.
"logkiln inspect INPUT" lists all fields.`,
		Example: `  logkiln clean result.txt --fields ip,time,day,traffic,type,id -o result2.csv
  logkiln clean access.log --where "status >= 500" --since yesterday
  logkiln clean 'logs/*.gz' -o rows.parquet`,
		Args: needInputs,
		RunE: func(command *cobra.Command, args []string) error { return runClean(command.Context(), j, args) },
	}
	j.addFlags(command)
	j.spark.add(command.Flags())
	return command
}

func runClean(ctx context.Context, j *job, inputs []string) error {
	choices, err := parseChoices(j.out.fields)
	if err != nil {
		return err
	}
	var fields []string
	for _, c := range choices {
		if !slices.Contains(fields, c.field) {
			fields = append(fields, c.field)
		}
	}
	if err := j.open(ctx, inputs, named(fields...)...); err != nil {
		return err
	}
	if fields == nil {
		fields = j.input.DefaultFields()
	}
	checked, err := j.input.Select(scan.Request{Fields: fields, Where: j.where})
	if err != nil {
		return err
	}
	if j.writesPartsOnSpark(ctx) {
		return j.writePartsOnSpark(ctx, checked.Schema())
	}
	return j.run(ctx, task{
		fields: fields,
		tables: []sink.Table{{Schema: checked.Schema()}},
		compute: func(_ context.Context, rows batch.Stream) ([]sink.Result, func() error, error) {
			return []sink.Result{{Rows: rows}}, nil, nil
		},
	})
}
