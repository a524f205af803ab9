package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"logkiln/internal/account"
	"logkiln/internal/query"
	"logkiln/internal/sink"
	"logkiln/internal/source"
	"logkiln/internal/storage"
	"logkiln/internal/usage"
)

// maxQueryBytes keeps a log that is named in the query's place from being read as one.
const maxQueryBytes = 4 << 20

func newSQL(streams Streams) *cobra.Command {
	j := &job{streams: streams}
	command := &cobra.Command{
		Use:   "sql QUERY [NAME=]INPUT...",
		Short: "Run SQL over logs, tables and Parquet files",
		Long: `Run SQL, in DuckDB's dialect, over logs, tables and Parquet files.

Inputs without a name are the table logs. A table has every field that "logkiln inspect" lists,
and only those that the query uses are computed. QUERY may also be a file: FILE.sql, or @FILE.`,
		Example: `  logkiln sql "SELECT hour, count(*) FROM logs GROUP BY 1 ORDER BY 1" access.log
  logkiln sql "SELECT title, count(*) FROM logs JOIN titles USING (id) GROUP BY 1" result.txt titles=titles.csv
  logkiln sql daily.sql access.log -o daily.xlsx`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usage.Errorf(`give a query and its inputs, as in: logkiln sql "SELECT count(*) FROM logs" access.log`)
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			if j.spark.isOn() {
				return runSQLOnSpark(command.Context(), j, args[0], args[1:])
			}
			return runSQL(command.Context(), j, args[0], args[1:])
		},
	}
	j.addFlags(command)
	j.spark.addLaunch(command.Flags())
	return command
}

func runSQL(ctx context.Context, j *job, queryArg string, inputs []string) (err error) {
	if err := cmp.Or(query.Available(), j.check()); err != nil {
		return err
	}
	script, read, err := readQuery(ctx, &j.streams, queryArg)
	if err != nil {
		return err
	}
	j.inputs = inputs
	tables, shown, err := openSQLTables(ctx, j, inputs)
	if err != nil {
		return err
	}
	for _, t := range tables {
		read = append(read, t.input.Locations()...)
	}
	// A script reads its inputs before the columns of its result are known.
	l, err := j.ledger.open(ctx, j.streams, read, j.started)
	if err != nil {
		return err
	}
	defer l.close()
	scans := &sqlScans{tables: tables, ledger: l, zone: shown.Zone.String()}
	scans.startProgress()
	defer scans.stopProgress()
	options := query.Options{Zone: shown.Zone, ShowOffset: shown.ShowOffset, Threads: j.in.Threads, Memory: j.aggregate.Memory}
	result, err := query.Prepare(ctx, script, scans.offer(), options)
	if err != nil {
		summary := new(account.Summary)
		scans.summarize(summary)
		return l.finish(summary, err)
	}
	defer func() { err = errors.Join(err, result.Close()) }()
	return j.deliverTo(ctx, l, read, []sink.Table{{Schema: result.Schema()}}, func(_ *ledger, summary *account.Summary) ([]sink.Result, func() error, error) {
		return []sink.Result{{Rows: &accountedQuery{result, scans, summary}}}, nil, nil
	})
}

// shieldQuery keeps a query that begins with a comment from being taken for a flag.
func shieldQuery(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		if args[0] == "sql" && strings.HasPrefix(arg, "--") && strings.ContainsAny(name, " \n") {
			args[i] = " " + arg
		}
	}
	return args
}

// readQuery returns the text of the query, and the file that it came from, if any.
func readQuery(ctx context.Context, streams *Streams, arg string) (script string, files []string, err error) {
	location, isFile := strings.CutPrefix(arg, "@")
	if !isFile && arg != source.Stdin && (!strings.HasSuffix(strings.ToLower(arg), ".sql") || isOnlySQL(ctx, arg)) {
		return arg, nil, nil
	}
	found, err := source.Expand(ctx, []string{location}, streams.In)
	if err == nil && len(found) != 1 {
		err = usage.Errorf("%s is not one file with a query", location)
	}
	if err != nil {
		return "", nil, err
	}
	if location == source.Stdin {
		streams.In = nil
	} else {
		files = []string{found[0].Location}
	}
	content, err := found[0].Open(ctx)
	if err != nil {
		return "", nil, err
	}
	defer content.Close()
	text, err := io.ReadAll(io.LimitReader(content, maxQueryBytes+1))
	if len(text) > maxQueryBytes {
		err = usage.Errorf("%s: a query is at most %d MiB", found[0].Name(), maxQueryBytes>>20)
	}
	return string(text), files, err
}

// isOnlySQL tells a query that ends with a column named sql from the name of a file.
func isOnlySQL(ctx context.Context, arg string) bool {
	_, err := storage.Stat(ctx, arg)
	return err != nil && strings.ContainsAny(arg, " \n")
}
