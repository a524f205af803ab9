package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/sink"
	"logkiln/internal/usage"
)

// A table's comment says whether a run without --mode may replace its rows.
const (
	markReplaceable = "Written by logkiln: a rerun replaces its rows"
	markHistory     = "Written by logkiln: holds the rows of several runs"
)

// panelMark is markReplaceable for a report's tables, and tells them from those of other exports.
func (o Options) panelMark() string {
	return fmt.Sprintf("%s (report %08x)", markReplaceable, uint32(lockID(o.nameOf(sink.Table{}))))
}

func (t *target) isReplaceable() bool { return strings.HasPrefix(t.comment, markReplaceable) }

type tableName struct{ schema, name string }

func (n tableName) String() string {
	return strings.TrimPrefix(n.schema+"."+n.name, ".")
}

func (n tableName) quoted(d dialect) string {
	if n.schema == "" {
		return d.quote(n.name)
	}
	return d.quote(n.schema) + "." + d.quote(n.name)
}

// definition is a table as the server describes it.
type definition struct {
	comment string
	columns []column
	// unfit says why the table cannot be changed all or nothing, or is "".
	unfit string
}

type column struct {
	name, dataType string
	nullable       bool
	// filled says that the server gives it a value when a row has none.
	filled bool
	// length is the most characters of text, and scale the most digits after the point.
	length, scale sql.NullInt64
}

// readColumns runs a query that returns the fields of column, in their order.
func readColumns(ctx context.Context, conn *sql.Conn, query string, args ...any) (columns []column, err error) {
	rows, err := conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var c column
		if err := rows.Scan(&c.name, &c.dataType, &c.nullable, &c.filled, &c.length, &c.scale); err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, rows.Err()
}

// target is one result's table.
type target struct {
	result sink.Table
	name   tableName
	// table is the quoted name to write to, and staging that of the temporary table that takes
	// the rows first where there is a key.
	table, staging string
	exists         bool
	// comment is the one that it has, and mark the one that it must have.
	comment, mark string
	// columns follow the result's fields.
	columns, key []column
	rows         int64
}

func (o *output) inspect(ctx context.Context, conn *sql.Conn) ([]*target, error) {
	targets := make([]*target, len(o.tables))
	for i, result := range o.tables {
		t := &target{result: result, name: o.options.nameOf(result)}
		t.table = t.name.quoted(o.dialect)
		if err := o.fit(ctx, conn, t); err != nil {
			return nil, err
		}
		for _, key := range o.options.Key {
			t.key = append(t.key, t.columns[slices.Index(result.Schema.Names(), key)])
			t.staging = o.quote(fmt.Sprintf("_logkiln_staging_%d", i))
		}
		targets[i] = t
	}
	// A table of made-up columns would not fit the rows of later runs.
	return slices.DeleteFunc(targets, func(t *target) bool { return o.options.Guessed && !t.exists }), nil
}

// fit finds the target's columns and mark, or says why the result cannot go there.
func (o *output) fit(ctx context.Context, conn *sql.Conn, t *target) error {
	for _, name := range append(t.result.Schema.Names(), t.name.name) {
		if !o.nameFits(name) {
			return usage.Errorf("the name %q is too long for this database; shorten it with --table or --fields", name)
		}
	}
	found, err := o.describe(ctx, conn, t.name)
	if err != nil {
		return o.failure("read the definition of "+t.name.String(), err)
	}
	switch {
	case o.options.keepsRows():
		t.mark = markHistory
	case t.result.Name != "":
		t.mark = o.options.panelMark()
	default:
		t.mark = markReplaceable
	}
	if found == nil {
		for _, field := range t.result.Schema.Fields {
			t.columns = append(t.columns, column{name: field.Name, dataType: o.columnType(field.Type), nullable: true})
		}
		return nil
	}
	if t.exists, t.comment = true, found.comment; !t.isReplaceable() || !o.options.keepsRows() {
		t.mark = t.comment
	}
	if found.unfit != "" {
		return fmt.Errorf("cannot write to %s: %s", t.name, found.unfit)
	}
	if err := t.matchColumns(found.columns); err != nil && !o.options.Guessed {
		return err
	}
	if o.options.Mode == "" && !t.isReplaceable() {
		return o.requireEmpty(ctx, conn, t)
	}
	return nil
}

func (t *target) matchColumns(columns []column) error {
	mismatch := func(problem, name string) error {
		return fmt.Errorf("table %s "+problem+": it has (%s) and the result has (%s); choose and rename columns with --fields F,F:NEW, and a report's tables with --panel",
			t.name, name, list(columns, func(c column) string { return c.name }), strings.Join(t.result.Schema.Names(), ", "))
	}
	rest := slices.Clone(columns)
	for _, field := range t.result.Schema.Fields {
		i := slices.IndexFunc(rest, func(c column) bool { return c.name == field.Name })
		if i < 0 {
			i = slices.IndexFunc(rest, func(c column) bool { return strings.EqualFold(c.name, field.Name) })
		}
		if i < 0 {
			return mismatch("has no column %q", field.Name)
		}
		t.columns = append(t.columns, rest[i])
		rest = slices.Delete(rest, i, i+1)
	}
	for _, c := range rest {
		if !c.nullable && !c.filled {
			return mismatch("needs a value for %q", c.name)
		}
	}
	return nil
}

func (o *output) requireEmpty(ctx context.Context, conn *sql.Conn, t *target) error {
	hasRows, err := yieldsRow(ctx, conn, "SELECT 1 FROM "+t.table)
	if !hasRows {
		return o.failure("read "+t.name.String(), err)
	}
	why := "has rows and was not created by logkiln"
	if t.comment == markHistory {
		why = "holds the rows of several runs"
	}
	return fmt.Errorf("table %s %s; say what to do with them: --mode replace, --mode append or --mode upsert --key F", t.name, why)
}

func yieldsRow(ctx context.Context, conn *sql.Conn, query string) (bool, error) {
	err := conn.QueryRowContext(ctx, query+" LIMIT 1").Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

func (t *target) columnNames(d dialect) string {
	return list(t.columns, func(c column) string { return d.quote(c.name) })
}

func (t *target) createStatement(d dialect) string {
	return "CREATE TABLE " + t.table + " (" + list(t.columns, func(c column) string { return d.quote(c.name) + " " + c.dataType }) + ")"
}

// wireSchema is the schema under which sink's tsv is what the target's columns read.
func (t *target) wireSchema(schema batch.Schema) batch.Schema {
	schema = schema.With(slices.Clone(schema.Fields))
	schema.ShowOffset = slices.ContainsFunc(t.columns, func(c column) bool { return c.dataType == postgresInstant })
	for i, field := range schema.Fields {
		if field.Type == batch.Bool {
			schema.Fields[i].Type = batch.Int
		}
	}
	return schema
}

func list(columns []column, word func(column) string) string {
	words := make([]string, len(columns))
	for i, c := range columns {
		words[i] = word(c)
	}
	return strings.Join(words, ", ")
}
