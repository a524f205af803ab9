// Package cli is the command line: a file for each command, with flags in and one call out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"logkiln/internal/derive"
	"logkiln/internal/display"
	"logkiln/internal/usage"
)

// Streams are a process's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Exit codes.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, args []string, streams Streams) int {
	limitHeap()
	if file, ok := streams.Out.(*os.File); ok {
		streams.Out = newStdout(ctx, file)
	}
	root := NewRoot(streams)
	root.SetArgs(shieldQuery(args))
	started := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := command.ValidateRequiredFlags()
		started = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil || errors.Is(err, errClosedPipe):
		return exitDone
	case ctx.Err() != nil:
		return exitInterrupted
	}
	message := strings.TrimSpace(err.Error())
	if errors.Is(err, syscall.EMFILE) {
		message += "; raise the limit with ulimit -n"
	}
	if anonymize, _ := command.Flags().GetBool("anonymize"); anonymize {
		message = derive.Anonymize(message)
	}
	fmt.Fprintln(streams.Err, "logkiln:", display.PrintableExcept(message, "\n\t"))
	switch {
	case !started:
		fmt.Fprintf(streams.Err, "See `%s --help`.\n", command.CommandPath())
		return exitUsage
	case usage.Is(err):
		return exitUsage
	}
	return exitFailed
}

// NewRoot returns the tree of commands.
func NewRoot(streams Streams) *cobra.Command {
	root := &cobra.Command{
		Use:   "logkiln",
		Short: "Turn raw logs into clean rows, ranked reports and database tables",
		Long: `logkiln turns raw logs into clean rows, ranked reports and database tables.

An INPUT is a file, folder, glob, - (standard input), hdfs://…, s3://…, a Parquet file,
or a table that load wrote. Files may be compressed. Their format is detected.`,
		Example: `  logkiln report access.log
  logkiln top access.log --by path --where "status = 404"
  logkiln clean access.log -o rows.csv`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	root.AddCommand(
		newReport(streams),
		newTop(streams),
		newClean(streams),
		newLoad(streams),
		newCompact(streams),
		newDDL(streams),
		newSQL(streams),
		newSessions(streams),
		newFunnel(streams),
		newServe(streams),
		newInspect(streams),
		newFormats(streams),
		newWorker(streams),
	)
	addAbout(root)
	addCompletions(root)
	return root
}

// needInputs is the check of a command whose arguments are inputs.
func needInputs(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usage.Errorf("name an input: a file, a folder, a glob, or - for standard input")
	}
	return nil
}
