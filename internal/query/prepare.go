//go:build cgo

package query

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"logkiln/internal/batch"
	"logkiln/internal/usage"
)

// Available returns nil: this build can run SQL.
func Available() error { return nil }

// prepared is a script whose last statement is yet to run.
type prepared struct {
	*engine
	tables    []*table
	last      statement
	plan      duckdb.PreparedStatement
	schema    batch.Schema
	isExplain bool
}

// Prepare runs every statement of the script but the last, which it checks and returns as the
// result. A lone query has read no input by then, unless it needs a copy of one or is a PIVOT.
func Prepare(ctx context.Context, script string, tables []Table, options Options) (Result, error) {
	statements := splitStatements(strings.TrimPrefix(script, "\uFEFF"))
	if len(statements) == 0 || strings.ContainsRune(script, 0) {
		return nil, usage.Errorf("the query is empty or is not UTF-8 text; try \"SELECT * FROM logs LIMIT 10\"")
	}
	e, err := openEngine(ctx, options)
	if err != nil {
		return nil, err
	}
	p := &prepared{engine: e, schema: batch.Schema{Zone: options.Zone, ShowOffset: options.ShowOffset}}
	if err := p.runUpToLast(ctx, statements, tables); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *prepared) runUpToLast(ctx context.Context, statements []statement, tables []Table) error {
	for i := range tables {
		t := &table{Table: tables[i], engine: p.engine, function: fmt.Sprint("logkiln_input_", i+1)}
		p.tables = append(p.tables, t)
		if err := t.register(ctx); err != nil {
			return err
		}
	}
	statements, p.last = statements[:len(statements)-1], statements[len(statements)-1]
	if err := p.executeAll(ctx, statements...); err != nil {
		return err
	}
	if err := p.bind(ctx, p.last); err != nil {
		return err
	}
	// The columns of a PIVOT are known only once it has run.
	if duckdb.PreparedStatementType(p.plan) == duckdb.StatementTypeMulti {
		if err := p.executeAll(ctx, statement{text: "CREATE TABLE logkiln_result AS " + p.last.text, line: p.last.line}); err != nil {
			return err
		}
		p.last = statement{text: "FROM logkiln_result"}
		if err := p.bind(ctx, p.last); err != nil {
			return err
		}
	}
	if err := p.fitResult(ctx); err != nil {
		return err
	}
	p.findHints(ctx)
	return nil
}

// executeAll runs statements that may read any table again and again.
func (p *prepared) executeAll(ctx context.Context, statements ...statement) error {
	for _, s := range statements {
		if err := p.copyTables(ctx, 0); err != nil {
			return err
		}
		if err := p.makingUpColumns(ctx, func() error { return p.execute(ctx, s) }); err != nil {
			return err
		}
	}
	return nil
}

// bind makes s the plan, after copying the tables that it would read twice and cannot.
func (p *prepared) bind(ctx context.Context, s statement) error {
	tooMany := int32(2)
	if strings.Contains(strings.ToLower(s.text), "recursive") {
		// A recursive query runs one scan many times.
		tooMany = 1
	}
	err := p.makingUpColumns(ctx, func() error {
		for _, t := range p.tables {
			t.uses.Store(0)
		}
		return p.prepare(ctx, s, &p.plan)
	})
	if err != nil || !slices.ContainsFunc(p.tables, func(t *table) bool { return t.needsCopy(tooMany) }) {
		return err
	}
	if err := p.copyTables(ctx, tooMany); err != nil {
		return err
	}
	return p.prepare(ctx, s, &p.plan)
}

// makingUpColumns tries again with each column that DuckDB misses added to the tables whose
// fields are unknown.
func (p *prepared) makingUpColumns(ctx context.Context, try func() error) error {
	for {
		err := try()
		if err == nil {
			return nil
		}
		missed := regexp.MustCompile(`(?:Referenced column|Column|a column named) "(.+?)"`).FindStringSubmatch(err.Error())
		isAdded := false
		for _, t := range p.tables {
			if t.FieldsUnknown && missed != nil && !slices.Contains(t.madeUp, missed[1]) {
				t.madeUp, isAdded = append(t.madeUp, missed[1]), true
				if err := t.define(ctx); err != nil {
					return err
				}
			}
		}
		if !isAdded {
			return err
		}
	}
}

// copyTables reads into DuckDB each table that can be read only once and has so many uses.
func (p *prepared) copyTables(ctx context.Context, uses int32) error {
	for _, t := range p.tables {
		if t.needsCopy(uses) {
			name := quoteName(t.Name)
			if err := p.execute(ctx, statement{text: fmt.Sprintf("DROP VIEW %s; CREATE TABLE %s AS %s", name, name, t.definition())}); err != nil {
				return err
			}
			t.Once = false
		}
	}
	return nil
}

// fitResult sets the schema, and has DuckDB cast the columns whose types a batch does not have.
func (p *prepared) fitResult(ctx context.Context) error {
	var names, columns []string
	needsCast := false
	for i := range duckdb.PreparedStatementColumnCount(p.plan) {
		logical := duckdb.PreparedStatementColumnLogicalType(p.plan, i)
		typ, cast := resultType(logical)
		duckdb.DestroyLogicalType(&logical)
		p.schema.Fields = append(p.schema.Fields, batch.Field{Type: typ})
		names = append(names, duckdb.PreparedStatementColumnName(p.plan, i))
		columns, needsCast = append(columns, fmt.Sprint("#", i+1, cast)), needsCast || cast != ""
	}
	for i, name := range distinctNames(names) {
		p.schema.Fields[i].Name = name
	}
	switch kind := duckdb.PreparedStatementType(p.plan); {
	case kind == duckdb.StatementTypeExplain:
		p.isExplain, p.schema.Fields = true, []batch.Field{{Name: "plan"}}
		return nil
	case kind != duckdb.StatementTypeSelect && kind != duckdb.StatementTypeCall:
		return usage.Errorf("SQL: the last statement must be a query, such as SELECT; write its rows with -o")
	case duckdb.NParams(p.plan) > 0:
		return usage.Errorf("SQL: the query has a parameter (? or $name); write its value in the query")
	case !needsCast:
		return nil
	}
	return p.bind(ctx, statement{text: fmt.Sprintf("SELECT %s FROM (%s\n)", strings.Join(columns, ", "), p.last.text), line: p.last.line})
}

// Schema implements batch.Stream.
func (p *prepared) Schema() batch.Schema { return p.schema }

// Run implements batch.Stream.
func (p *prepared) Run(ctx context.Context, to batch.Consumer) error {
	return batch.Serial{Columns: p.schema, Produce: p.produce}.Run(ctx, to)
}

func (p *prepared) produce(ctx context.Context, yield func(*batch.Batch) error) error {
	return p.guard(ctx, func() error {
		var result duckdb.Result
		defer duckdb.DestroyResult(&result)
		if duckdb.ExecutePreparedStreaming(p.plan, &result) == duckdb.StateError {
			return p.last.explain(duckdb.ResultError(&result))
		}
		read := newResultReader(&result, p.schema).read
		if p.isExplain {
			read = readPlanLines
		}
		for {
			chunk := duckdb.FetchChunk(result)
			if chunk.Ptr == nil {
				break
			}
			rows, err := read(chunk)
			if err == nil {
				err = yield(rows)
			}
			if duckdb.DestroyDataChunk(&chunk); err != nil {
				// Threads that wait for a scan would hold up the result's end.
				p.fail(err)
				return err
			}
		}
		if message := duckdb.ResultError(&result); message != "" {
			return p.last.explain(message)
		}
		return nil
	})
}

// Close implements Result.
func (p *prepared) Close() error {
	duckdb.DestroyPrepare(&p.plan)
	return p.engine.Close()
}
