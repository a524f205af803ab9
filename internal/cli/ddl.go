package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"logkiln/internal/display"
	"logkiln/internal/warehouse"
)

func newDDL(streams Streams) *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:   "ddl TABLE",
		Short: "Print the statements that show a table to Hive and Spark",
		Long: `Print the statements that show a table to Hive and Spark: an external table, and a view
on it that has the folder's name. Run them again after the table has gained days or fields.`,
		Example: `  logkiln ddl hdfs:///warehouse/access > access.sql && spark-sql -f access.sql`,
		Args:    needTable,
		RunE: func(command *cobra.Command, args []string) error {
			return runDDL(command.Context(), streams, args[0], name)
		},
	}
	command.Flags().StringVar(&name, "table", "", "the view's `name`, or DATABASE.NAME (default: the folder's name)")
	return command
}

func runDDL(ctx context.Context, streams Streams, dir, name string) error {
	table, err := warehouse.Open(ctx, dir)
	if err != nil {
		return err
	}
	if len(table.Fields) == 0 {
		return fmt.Errorf("%s has no columns yet; load a log that has lines", dir)
	}
	if name == "" {
		if name, err = table.HiveName(); err != nil {
			return err
		}
	}
	ddl, err := table.DDL(name)
	if err != nil {
		return err
	}
	if len(ddl.Omitted) > 0 {
		fmt.Fprintln(streams.Err, display.Printable("Left out, since Hive does not accept their names: "+strings.Join(ddl.Omitted, ", ")))
	}
	_, err = fmt.Fprint(streams.Out, strings.Join(ddl.Statements(), ";\n\n")+";\n")
	return err
}
