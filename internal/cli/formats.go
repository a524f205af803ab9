package cli

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"logkiln/internal/display"
	"logkiln/internal/format"
)

func newFormats(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "formats [NAME]",
		Short: "List the formats, or print one's YAML",
		Example: `  logkiln formats
  logkiln formats combined > mine.yaml
  logkiln formats '$remote_addr [$time_local] "$request" $status'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listFormats(streams)
			}
			entry, err := format.Choose(args[0])
			if err == nil {
				_, err = streams.Out.Write(entry.Text)
			}
			return err
		},
	}
}

func listFormats(streams Streams) error {
	entries, err := format.Library()
	if err != nil {
		return err
	}
	table := newColumns(streams.Out)
	for _, entry := range entries {
		f, err := entry.Load()
		if err != nil {
			return err
		}
		if entry.Path != "" {
			fmt.Fprintf(table, "%s\t%s\n", display.Printable(f.Name), display.Printable(f.Description+" ("+entry.Path+")"))
		} else if !f.IsBase() {
			fmt.Fprintf(table, "%s\t%s\n", f.Name, f.Description)
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintf(streams.Err, "\nFormats of your own are detected too if they are in %s\n", display.Printable(format.UserFolder()))
	return nil
}

func newColumns(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }
