package cli

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/filter"
	"logkiln/internal/scan"
	"logkiln/internal/source"
	"logkiln/internal/suggest"
)

// unnamedTable is the table of the inputs that are given no name.
const unnamedTable = "logs"

// sqlTable is some inputs under one name, and the account of their lines. A query may scan it
// several times, at once or only in part, and each line still counts once.
type sqlTable struct {
	name   string
	inputs []string
	input  *scan.Input
	where  *filter.Expr

	// summary is that of the scan that got furthest.
	summary account.Summary
	isWhole bool
	// listed counts the bad values met in each field, and under "" the rejected lines.
	listed map[string]int64
}

// nameSQLTables groups the inputs by table, with the unnamed ones first.
func nameSQLTables(ctx context.Context, args []string) []*sqlTable {
	named := regexp.MustCompile(`(?s)^([\pL_][\pL\pN_]*)=(.+)$`)
	tables := []*sqlTable{{name: unnamedTable}}
	for _, input := range args {
		name := unnamedTable
		if match := named.FindStringSubmatch(input); match != nil {
			// A partition's folder is also named so.
			if _, err := source.Match(ctx, input); err != nil {
				name, input = match[1], match[2]
			}
		}
		i := slices.IndexFunc(tables, func(t *sqlTable) bool { return strings.EqualFold(t.name, name) })
		if i < 0 {
			i, tables = len(tables), append(tables, &sqlTable{name: name})
		}
		tables[i].inputs = append(tables[i].inputs, input)
	}
	return slices.DeleteFunc(tables, func(t *sqlTable) bool { return t.inputs == nil })
}

// openSQLTables opens the tables in one zone, and returns it in a schema: that of the first
// table with times.
func openSQLTables(ctx context.Context, j *job, args []string) (tables []*sqlTable, shown batch.Schema, err error) {
	options, err := j.in.options(j.streams)
	if err != nil {
		return nil, shown, err
	}
	tables = nameSQLTables(ctx, args)
	// Beside the table logs, others are lists to look things up in, which its flags do not fit.
	described := tables
	if len(tables) > 0 && tables[0].name == unnamedTable {
		described = tables[:1]
	}
	for i, t := range tables {
		if i == len(described) {
			options.Format, options.Columns, options.Encoding = "", "", ""
		}
		if t.input, err = scan.Open(ctx, t.inputs, options); err != nil {
			return nil, shown, err
		}
		if slices.Contains(t.inputs, source.Stdin) {
			options.Stdin = nil
		}
		if shown.Zone == nil && t.input.Format().Roles.Time != "" && !t.input.Plan().Empty {
			shown = t.input.Schema()
		}
	}
	if shown.Zone == nil {
		if shown.Zone, err = clock.LoadZone(cmp.Or(options.Zone, time.UTC.String())); err != nil {
			return nil, shown, err
		}
	}
	for _, t := range tables {
		if plan := t.input.Plan(); t.input.Schema().Zone.String() != shown.Zone.String() {
			plan.Zone = shown.Zone.String()
			if t.input, err = scan.FromPlan(plan); err != nil {
				return nil, shown, err
			}
		}
	}
	return tables, shown, filterSQLTables(j, described)
}

// filterSQLTables gives --where, --since, --until and --date to the tables that have their fields.
func filterSQLTables(j *job, tables []*sqlTable) error {
	var lacking []error
	for _, t := range tables {
		where, err := j.in.condition(t.input)
		if err == nil {
			_, err = t.input.Select(scan.Request{Where: where})
		}
		switch {
		case err == nil:
			t.where, j.where = where, where
		case errors.As(err, new(*suggest.UnknownError)) || t.input.Format().Roles.Time == "" && where == nil:
			lacking = append(lacking, err)
		default:
			return err
		}
	}
	if len(lacking) == len(tables) {
		return cmp.Or(lacking...)
	}
	return nil
}
