package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"logkiln/internal/account"
	"logkiln/internal/clock"
	"logkiln/internal/sink"
	"logkiln/internal/spark"
	"logkiln/internal/usage"
	"logkiln/internal/warehouse"
)

func runSQLOnSpark(ctx context.Context, j *job, queryArg string, inputs []string) (err error) {
	if err := j.check(); err != nil {
		return err
	}
	if in := j.in; in.where != nil || in.since+in.until+in.date != "" || in.Anonymize || in.Geo != nil || in.TrustedProxies != nil {
		return usage.Errorf("sql --on spark reads a table as it is stored, without --where, --since, --until, --date, --geo, --anonymize or --trusted-proxies; put conditions in the query")
	}
	text, read, err := readQuery(ctx, &j.streams, queryArg)
	if err != nil {
		return err
	}
	tables, err := openSparkTables(ctx, inputs)
	if err != nil {
		return err
	}
	stored, zoneName := account.Summary{Format: "table"}, j.in.Zone
	for _, t := range tables {
		for _, file := range t.Files {
			read = append(read, t.Location(file))
			stored.Bytes += file.Bytes
		}
		stored.Add(account.Counts{Read: t.Rows(), Kept: t.Rows()})
		stored.Files, zoneName = stored.Files+len(t.Files), cmp.Or(zoneName, t.Zone)
	}
	zone, err := clock.LoadZone(cmp.Or(zoneName, time.UTC.String()))
	if err != nil {
		return err
	}
	j.inputs, stored.Zone = inputs, zone.String()
	l, err := j.ledger.open(ctx, j.streams, read, j.started)
	if err != nil {
		return err
	}
	defer l.close()
	result, err := spark.Prepare(ctx, j.spark.showingOn(l.stderr), text, tables, zone)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, result.Close()) }()
	return j.deliverTo(ctx, l, read, []sink.Table{{Schema: result.Schema()}}, func(_ *ledger, summary *account.Summary) ([]sink.Result, func() error, error) {
		*summary = stored
		return []sink.Result{{Rows: result}}, nil, nil
	})
}

func openSparkTables(ctx context.Context, inputs []string) (tables []spark.Table, err error) {
	for _, named := range nameSQLTables(ctx, inputs) {
		if len(named.inputs) > 1 {
			return nil, usage.Errorf("sql --on spark takes one table under each name; name the others, as in old=%s", named.inputs[1])
		}
		table, err := warehouse.Open(ctx, named.inputs[0])
		if errors.Is(err, warehouse.ErrNoTable) {
			return nil, usage.Errorf("sql --on spark reads tables, and %s is none; make one with `logkiln load --on spark`", named.inputs[0])
		}
		if err != nil {
			return nil, err
		}
		tables = append(tables, spark.Table{Name: named.name, Table: table})
	}
	return tables, nil
}
