//go:build cgo

package query

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// engine is a database in memory and its one connection.
type engine struct {
	database   duckdb.Database
	connection duckdb.Connection
	spill      string
	threads    int

	// ctx is that of the statement under way. Scans end with it, or with the first of them to fail.
	ctx  context.Context
	fail context.CancelCauseFunc
	// scans counts the goroutines that feed DuckDB.
	scans sync.WaitGroup
}

func openEngine(ctx context.Context, options Options) (_ *engine, err error) {
	e := &engine{threads: options.Threads}
	if e.spill, err = os.MkdirTemp("", "logkiln-sql-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, e.Close())
		}
	}()
	var config duckdb.Config
	duckdb.CreateConfig(&config)
	defer duckdb.DestroyConfig(&config)
	for _, setting := range [][2]string{
		{"threads", strconv.Itoa(options.Threads)},
		{"memory_limit", fmt.Sprint(options.Memory, "B")},
		{"temp_directory", e.spill},
		{"autoinstall_known_extensions", "false"},
		{"autoload_known_extensions", "false"},
		{"allow_persistent_secrets", "false"},
	} {
		if duckdb.SetConfig(config, setting[0], setting[1]) == duckdb.StateError {
			return nil, fmt.Errorf("DuckDB refuses %s as its %s", setting[1], setting[0])
		}
	}
	var message string
	if duckdb.OpenExt("", &e.database, config, &message) == duckdb.StateError || duckdb.Connect(e.database, &e.connection) == duckdb.StateError {
		return nil, fmt.Errorf("DuckDB cannot start: %s", message)
	}
	// DuckDB reads a fixed offset rightly only after GMT. The calendar would follow the locale.
	zone := options.Zone.String()
	if strings.IndexAny(zone, "+-") == 0 {
		zone = "GMT" + zone
	}
	return e, e.execute(ctx, statement{text: `SET TimeZone = '` + zone + `'; SET Calendar = 'gregorian';
		SET enable_external_access = false; SET lock_configuration = true`})
}

// Close implements Result.
func (e *engine) Close() error {
	duckdb.Disconnect(&e.connection)
	duckdb.Close(&e.database)
	return os.RemoveAll(e.spill)
}

// guard calls work, which uses the connection, and interrupts it if ctx ends or a scan fails.
// That cause is then the error, in place of DuckDB's account of it. No scan outlives the call.
func (e *engine) guard(ctx context.Context, work func() error) error {
	e.ctx, e.fail = context.WithCancelCause(ctx)
	done := make(chan struct{})
	var interrupter sync.WaitGroup
	interrupter.Go(func() {
		select {
		case <-done:
		case <-e.ctx.Done():
		}
		// DuckDB forgets an interrupt that comes before a statement has begun.
		for {
			select {
			case <-done:
				return
			case <-time.After(10 * time.Millisecond):
				duckdb.Interrupt(e.connection)
			}
		}
	})
	err := work()
	close(done)
	interrupter.Wait()
	if e.ctx.Err() != nil {
		err = context.Cause(e.ctx)
	}
	e.fail(nil)
	e.scans.Wait()
	return err
}

// execute runs a statement for its effect.
func (e *engine) execute(ctx context.Context, s statement) error {
	return e.guard(ctx, func() error {
		var result duckdb.Result
		defer duckdb.DestroyResult(&result)
		if duckdb.Query(e.connection, s.text, &result) == duckdb.StateError {
			return s.explain(duckdb.ResultError(&result))
		}
		return nil
	})
}

// prepare replaces plan with that of the statement.
func (e *engine) prepare(ctx context.Context, s statement, plan *duckdb.PreparedStatement) error {
	duckdb.DestroyPrepare(plan)
	return e.guard(ctx, func() error {
		if duckdb.Prepare(e.connection, s.text, plan) == duckdb.StateError {
			return s.explain(duckdb.PrepareError(*plan))
		}
		return nil
	})
}
