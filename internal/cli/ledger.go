package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"logkiln/internal/account"
	"logkiln/internal/display"
	"logkiln/internal/scan"
	"logkiln/internal/sink"
	"logkiln/internal/storage"
)

// ledgerFlags say where the account of a run's lines goes.
type ledgerFlags struct {
	rejects, summary string
	quiet            bool
}

func (f *ledgerFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.rejects, "rejects", "", "list each rejected line and bad value in this JSON Lines `file`")
	flags.StringVar(&f.summary, "summary", "", "write the counts of lines to this JSON `file`")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "show no progress and no summary")
}

// ledger writes --rejects, --summary and the summary on standard error.
type ledger struct {
	// onReject is for a scan's request. It is nil without --rejects.
	onReject         func(account.Reject) error
	rejects, summary *jsonFile
	stderr           io.Writer
	started          time.Time
}

// open creates the files, none of which may be one of the inputs. The ledger must be closed.
func (f *ledgerFlags) open(ctx context.Context, streams Streams, inputs []string, started time.Time) (l *ledger, err error) {
	l = &ledger{stderr: streams.Err, started: started}
	if f.quiet {
		l.stderr = io.Discard
	}
	if l.rejects, err = createJSON(ctx, f.rejects, streams, inputs); err != nil {
		return nil, fmt.Errorf("--rejects: %w", err)
	}
	if l.summary, err = createJSON(ctx, f.summary, streams, inputs); err != nil {
		l.close()
		return nil, fmt.Errorf("--summary: %w", err)
	}
	if l.rejects != nil {
		l.onReject = func(reject account.Reject) error { return l.rejects.encoder.Encode(reject) }
	}
	return l, nil
}

// settle takes the summary and the error with which a scan ended.
func (l *ledger) settle(summary *account.Summary, scanned account.Summary, err error) error {
	// The output may have counted already.
	scanned.GuardedFormulas += summary.GuardedFormulas
	scanned.EscapedNULs += summary.EscapedNULs
	if *summary = scanned; err != nil {
		return err
	}
	return l.flush()
}

// flush lets a disk that is too full for the rejects fail the run before its output is published.
func (l *ledger) flush() error {
	if l.rejects == nil {
		return nil
	}
	return l.rejects.buffer.Flush()
}

// finish takes the error with which the run ended, and returns the command's. The files are
// published after an unreadable log too, since they say what is wrong with it.
func (l *ledger) finish(summary *account.Summary, runErr error) error {
	if runErr != nil && !errors.As(runErr, new(*scan.UnreadableError)) {
		return runErr
	}
	var err error
	if l.summary != nil {
		l.summary.encoder.SetIndent("", "  ")
		err = l.summary.encoder.Encode(summary)
	}
	if err = cmp.Or(runErr, cmp.Or(err, l.rejects.commit(), l.summary.commit())); err == nil {
		l.tell(summary)
	}
	return err
}

func (l *ledger) close() {
	for _, file := range []*jsonFile{l.rejects, l.summary} {
		if file != nil && file.pending != nil {
			file.pending.Abort()
		}
	}
}

func (l *ledger) tell(summary *account.Summary) {
	counts := []string{display.Count(summary.Read) + " read", display.Count(summary.Kept) + " kept"}
	for _, count := range []struct {
		n    int64
		what string
	}{
		{summary.Filtered, "filtered"}, {summary.Rejected, "rejected"}, {summary.Skipped, "skipped"},
		{summary.GuardedFormulas, "formulas guarded with ' (--exact turns that off)"}, {summary.EscapedNULs, `values with NUL as \x00`},
	} {
		if count.n > 0 || count.what == "rejected" {
			counts = append(counts, display.Count(count.n)+" "+count.what)
		}
	}
	line := fmt.Sprintf("%s: %s; times in %s; %.2f s", summary.Format, strings.Join(counts, ", "), summary.Zone, time.Since(l.started).Seconds())
	for _, text := range append([]string{line}, summary.Notes...) {
		fmt.Fprintln(l.stderr, display.Printable(text))
	}
}

type jsonFile struct {
	pending storage.Pending // nil for standard output
	buffer  *bufio.Writer
	encoder *json.Encoder
}

// createJSON returns nil for the location "".
func createJSON(ctx context.Context, location string, streams Streams, inputs []string) (file *jsonFile, err error) {
	if location == "" {
		return nil, nil
	}
	file = &jsonFile{buffer: bufio.NewWriterSize(streams.Out, 64<<10)}
	if location != "-" {
		if file.pending, err = sink.Create(ctx, location, inputs); err != nil {
			return nil, err
		}
		file.buffer.Reset(file.pending)
	}
	file.encoder = json.NewEncoder(file.buffer)
	file.encoder.SetEscapeHTML(false)
	return file, nil
}

func (f *jsonFile) commit() error {
	if f == nil {
		return nil
	}
	if err := f.buffer.Flush(); err != nil || f.pending == nil {
		return err
	}
	return f.pending.Commit()
}
