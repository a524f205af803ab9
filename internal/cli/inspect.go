package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"logkiln/internal/display"
	"logkiln/internal/format"
	"logkiln/internal/inspect"
	"logkiln/internal/scan"
	"logkiln/internal/usage"
)

type inspectOptions struct {
	in    inputFlags
	yaml  bool
	as    string
	lines int64
}

func newInspect(streams Streams) *cobra.Command {
	var options inspectOptions
	command := &cobra.Command{
		Use:   "inspect INPUT...",
		Short: "Show what a log is read as, its fields, some values, and why lines fail",
		Example: `  logkiln inspect access.log
  logkiln inspect access.log --format '$remote_addr [$time_local] "$request" $status' --yaml > mine.yaml`,
		Args: needInputs,
		RunE: func(command *cobra.Command, args []string) error {
			return runInspect(command.Context(), streams, &options, args)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVar(&options.yaml, "yaml", false, "print the format as a YAML file to extend")
	flags.StringVar(&options.as, "as", "table", "the output's `type`: table, json or yaml")
	flags.Int64Var(&options.lines, "lines", 1_000_000, "stop after about this many lines; 0 for all")
	options.in.addReading(flags)
	return command
}

func runInspect(ctx context.Context, streams Streams, options *inspectOptions, inputs []string) error {
	if options.as != "table" && options.as != "json" && options.as != "yaml" {
		return usage.Errorf("inspect writes --as table, json or yaml")
	}
	input, _, err := options.in.open(ctx, streams, inputs)
	if err != nil {
		return err
	}
	if options.yaml || options.as == "yaml" {
		return writeFormat(streams.Out, input)
	}
	findings, err := inspect.Run(ctx, input, options.lines)
	if err != nil {
		return err
	}
	if options.as == "json" {
		return findings.WriteJSON(streams.Out)
	}
	return findings.Write(streams.Out, display.ScreenOf(streams.Out))
}

// writeFormat prints the file that the format came from, or what was made of the input.
func writeFormat(out io.Writer, input *scan.Input) (err error) {
	plan := input.Plan()
	f, choice := plan.Formats[0], plan.Options.Format
	if choice == "" {
		choice = f.Name
	}
	entry, err := format.Choose(choice)
	if err != nil || f.Inferred {
		if entry.Text, err = f.YAML(); err != nil {
			return err
		}
	}
	_, err = out.Write(entry.Text)
	return err
}
