package database

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/sink"
)

// export is one transaction. Closing its connection before the commit rolls it back.
type export struct {
	*output
	summary *account.Summary
	targets []*target
	// emptied names a table whose rows were all deleted.
	emptied string
}

func (e *export) run(ctx context.Context, results []sink.Result) (err error) {
	if err := e.lock(ctx, e.conn, e.lockIDs()); err != nil {
		return e.failure("lock the tables", err)
	}
	if e.targets, err = e.inspect(ctx, e.conn); err != nil {
		return err
	}
	if err := e.begin(ctx, e.conn, e.targets); err != nil {
		return e.failure("prepare the tables in "+e.label, err)
	}
	for _, t := range e.targets {
		if err := e.clear(ctx, t); err != nil {
			return e.failure("delete the rows of "+t.name.String(), err)
		}
	}
	var rows int64
	for i, result := range results {
		if e.options.Guessed {
			// The run still has to count the lines.
			_, err = batch.Collect(ctx, result.Rows)
		} else {
			err = e.send(ctx, e.targets[i], result.Rows)
			rows += e.targets[i].rows
		}
		if err != nil {
			return err
		}
	}
	if e.options.Guessed && len(e.targets) == 0 && !e.options.keepsRows() {
		e.summary.Notes = append(e.summary.Notes, "No table was made, since empty input does not show its columns; --format names them.")
	}
	for _, t := range e.targets {
		if err := e.merge(ctx, t); err != nil {
			return e.failure("write to "+t.name.String(), err)
		}
	}
	// Totals have a row even where the logs have none.
	empty := rows == 0 || e.summary.Kept == 0 && e.summary.Files > 0
	if empty && e.emptied != "" && !e.options.AllowEmpty {
		return fmt.Errorf("the input gave no rows, so table %s was left as it was; give --allow-empty to replace its rows all the same", e.emptied)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// An interrupt must not leave it open whether the commit happened.
	if err = e.commit(context.WithoutCancel(ctx), e.conn); isLostConnection(err) {
		return errUnknownOutcome
	}
	return e.failure("commit to "+e.label, err)
}

// lockIDs are sorted, so that two exports cannot each hold what the other waits for.
func (e *export) lockIDs() []int64 {
	ids := make([]int64, len(e.tables))
	for i, table := range e.tables {
		ids[i] = lockID(e.options.nameOf(table))
	}
	slices.Sort(ids)
	return ids
}

// lockID leaves out the schema and the case, since one table can be named in several ways.
func lockID(name tableName) int64 {
	return int64(xxh3.HashString(strings.ToLower(name.name)) >> 1)
}

// clear uses DELETE, which is part of the transaction and hidden from readers, unlike TRUNCATE.
func (e *export) clear(ctx context.Context, t *target) error {
	if !t.exists || e.options.keepsRows() || e.options.Mode == "" && !t.isReplaceable() {
		return nil
	}
	deleted, err := e.change(ctx, e.conn, "DELETE FROM "+t.table)
	if deleted > 0 && e.emptied == "" {
		e.emptied = t.name.String()
	}
	return err
}

// merge moves the staged rows into their table.
func (e *export) merge(ctx context.Context, t *target) (err error) {
	if t.staging == "" {
		return nil
	}
	fresh := t.rows
	if e.options.Mode == modeUpsert {
		fresh, err = e.updateMatches(ctx, t)
	} else {
		err = e.deleteMatches(ctx, t)
	}
	if err != nil {
		return err
	}
	columns := t.columnNames(e.dialect)
	inserted, err := e.change(ctx, e.conn, fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", t.table, columns, t.staging))
	if err != nil {
		return err
	}
	return checkCount(inserted, fresh)
}

// updateMatches leaves in staging the rows that match none, and returns their number.
func (e *export) updateMatches(ctx context.Context, t *target) (int64, error) {
	repeats, err := yieldsRow(ctx, e.conn, "SELECT 1 FROM "+t.staging+" GROUP BY "+list(t.key, e.exactly)+" HAVING COUNT(*) > 1")
	if err != nil {
		return 0, err
	}
	if repeats {
		return 0, fmt.Errorf("several rows of the result have the same %s; add fields to --key, or keep them all with --mode replace", strings.Join(e.options.Key, ", "))
	}
	var matched int64
	for _, step := range e.upsertSteps(t, e.sameKey(t, t.staging)) {
		if matched, err = e.change(ctx, e.conn, step); err != nil {
			return 0, err
		}
	}
	return t.rows - matched, nil
}

func (e *export) deleteMatches(ctx context.Context, t *target) error {
	for _, source := range e.targets {
		// A day that the report covers is replaced in every panel, even one with no rows for it now.
		if source != t && (!e.keyedByPeriod(t) || !e.keyedByPeriod(source) || !slices.Equal(source.key, t.key)) {
			continue
		}
		statement := fmt.Sprintf("DELETE FROM %s WHERE EXISTS (SELECT 1 FROM %s WHERE %s)", t.table, source.staging, e.sameKey(t, source.staging))
		if _, err := e.change(ctx, e.conn, statement); err != nil {
			return err
		}
	}
	return nil
}

func (e *export) keyedByPeriod(t *target) bool {
	return !slices.ContainsFunc(e.options.Key, func(key string) bool { return !slices.Contains(t.result.Per, key) })
}

func (e *export) sameKey(t *target, staging string) string {
	conditions := make([]string, len(t.key))
	for i, c := range t.key {
		conditions[i] = e.sameValue(c, t.table+"."+e.quote(c.name), staging+"."+e.quote(c.name))
	}
	return strings.Join(conditions, " AND ")
}

func checkCount(taken, sent int64) error {
	if taken != sent {
		return fmt.Errorf("the server took %d of %d rows; look for a trigger or rule that drops rows", taken, sent)
	}
	return nil
}

// execute runs statements until one fails.
func execute(ctx context.Context, conn *sql.Conn, statements ...string) error {
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func rowsReached(ctx context.Context, conn *sql.Conn, statement string) (int64, error) {
	result, err := conn.ExecContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
