// Package database exports results to MySQL, MariaDB and PostgreSQL, all or nothing.
// docs/databases.md gives the rules.
package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/sink"
	"logkiln/internal/suggest"
	"logkiln/internal/usage"
)

// Options are the command line's choices for an export.
type Options struct {
	URL string
	// Table is --table: the table's name, or the prefix of a report's tables.
	Table string
	// Mode is one of Modes, or "" to replace only what logkiln wrote.
	Mode       string
	Key        []string
	AllowEmpty bool
	// Guessed says that the input has no rows, so that its format and the tables' columns are made
	// up. Panels is --panel, which is needed only then.
	Guessed bool
	Panels  []string
}

const (
	modeReplace = "replace"
	modeAppend  = "append"
	modeUpsert  = "upsert"
)

// Modes are the values of --mode.
var Modes = []string{modeReplace, modeAppend, modeUpsert}

// patience bounds connecting and tidying up, so that a silent host cannot hang a cron job.
const patience = 15 * time.Second

// dialect is what differs between the servers. One serves one export at a time.
type dialect interface {
	quote(name string) string
	nameFits(name string) bool
	columnType(batch.Type) string
	holdsNUL() bool
	// describe returns nil for a table that does not exist.
	describe(ctx context.Context, conn *sql.Conn, name tableName) (*definition, error)
	// commentedQuery lists the tables of a schema, which may be "", that have a comment.
	commentedQuery() string
	// lock waits for other exports to these tables, and holds them off until conn closes.
	lock(ctx context.Context, conn *sql.Conn, ids []int64) error
	// begin makes the missing tables and the staging ones, and leaves a transaction open.
	begin(ctx context.Context, conn *sql.Conn, targets []*target) error
	// load adds rows, in the text that sink's tsv has, and returns how many the server took.
	load(ctx context.Context, conn *sql.Conn, table, columns string, rows []byte) (int64, error)
	// change runs a statement and returns how many rows it reached.
	change(ctx context.Context, conn *sql.Conn, statement string) (int64, error)
	// sameValue is the condition that a column is exactly equal in two tables, or NULL in both.
	sameValue(c column, left, right string) string
	// exactly is an expression by which to group a column's exact values.
	exactly(c column) string
	// upsertSteps update the rows that match, and then drop those from the staging table.
	upsertSteps(t *target, match string) []string
	commit(ctx context.Context, conn *sql.Conn) error
	// undo reverts what begin did outside the transaction.
	undo(ctx context.Context, conn *sql.Conn)
	// explain words the driver's error.
	explain(err error) string
}

// server is a database that may not have been reached yet.
type server struct {
	dialect
	db *sql.DB
	// label names it in messages, and holds no password.
	label string
}

type output struct {
	server
	options Options
	tables  []sink.Table
	conn    *sql.Conn
}

// Open connects and checks that the tables can take the results, before any log is read.
func Open(ctx context.Context, options Options, tables []sink.Table) (sink.Output, error) {
	address, err := parseAddress(options.URL)
	if err = cmp.Or(err, options.check(tables)); err != nil {
		return nil, err
	}
	open := openMySQL
	if address.postgres {
		open = openPostgres
	}
	o := &output{options: options, tables: tables}
	if o.server, err = open(address); err != nil {
		return nil, err
	}
	// With no idle connections, closing one ends its transaction, locks and temporary tables.
	o.db.SetMaxIdleConns(0)
	if err := o.preflight(ctx); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

func (o *output) preflight(ctx context.Context) (err error) {
	if err := o.connect(ctx); err != nil {
		return err
	}
	if o.options.Guessed {
		if o.tables, err = o.standIns(ctx, o.conn); err != nil {
			return o.failure("list the tables of "+o.label, err)
		}
	}
	_, err = o.inspect(ctx, o.conn)
	return err
}

func (o Options) check(tables []sink.Table) error {
	switch {
	case o.Table == "":
		return usage.Errorf("a database needs --table NAME")
	case o.Mode != "" && !slices.Contains(Modes, o.Mode):
		return &suggest.UnknownError{Kind: "mode", Name: o.Mode, Known: Modes}
	case o.Mode == modeUpsert && len(o.Key) == 0:
		return usage.Errorf("--mode upsert needs --key, the fields that identify a row")
	case len(o.Key) > 0 && o.Mode != modeUpsert && o.Mode != modeReplace:
		return usage.Errorf("--key needs --mode replace or --mode upsert")
	}
	for _, table := range tables {
		for _, key := range o.Key {
			if _, err := table.Schema.Index(key); err != nil && !o.Guessed {
				return fmt.Errorf("--key does not fit %s: %w", o.nameOf(table), err)
			}
		}
	}
	return nil
}

func (o Options) nameOf(table sink.Table) tableName {
	name := tableName{name: o.Table}
	if schema, rest, found := strings.Cut(o.Table, "."); found {
		name = tableName{schema: schema, name: rest}
	}
	if table.Name != "" {
		name.name += "_" + table.Name
	}
	return name
}

// keepsRows reports whether the export leaves earlier rows in place.
func (o Options) keepsRows() bool { return o.Mode == modeAppend || len(o.Key) > 0 }

// Write implements sink.Output.
func (o *output) Write(ctx context.Context, results []sink.Result, summary *account.Summary) error {
	// Reading the logs may have taken longer than the server, or a firewall, lets a connection idle.
	pinging, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if o.conn.PingContext(pinging) != nil {
		_ = o.conn.Close()
		if err := o.connect(ctx); err != nil {
			return err
		}
	}
	defer o.conn.Close()
	err := (&export{output: o, summary: summary}).run(ctx, results)
	if err == nil || errors.Is(err, errUnknownOutcome) {
		return err
	}
	tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	o.undo(tidying, o.conn)
	return cmp.Or(ctx.Err(), err)
}

// Close implements sink.Output.
func (o *output) Close() error {
	if o.conn != nil {
		_ = o.conn.Close() // Write may have closed it
	}
	return o.db.Close()
}

func (o *output) connect(ctx context.Context) (err error) {
	connecting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if o.conn, err = o.db.Conn(connecting); err != nil {
		return cmp.Or(ctx.Err(), o.failure("connect to "+o.label, err))
	}
	return nil
}
