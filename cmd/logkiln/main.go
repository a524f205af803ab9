// Command logkiln turns raw logs into clean rows, ranked reports and database tables.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"logkiln/internal/cli"
)

func main() {
	tuneCollection()
	// A closed pipe is then an error of the write, and the run can tidy up.
	signal.Ignore(syscall.SIGPIPE)
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// Listening for a hang-up would undo nohup.
	if !signal.Ignored(syscall.SIGHUP) {
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	// A second signal ends a run that is slow to stop.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
