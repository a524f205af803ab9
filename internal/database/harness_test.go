package database

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/sink"
	"logkiln/internal/testenv"
)

// site is a new database on a real server.
type site struct {
	*testing.T
	url, authority string
	address
	db *sql.DB
}

// onEveryServer runs a test on each server, and on MySQL both with and without LOAD DATA LOCAL.
func onEveryServer(t *testing.T, test func(s site)) {
	for _, server := range []struct{ name, variable, setUp string }{
		{"mysql", "LOGKILN_TEST_MYSQL", "SET GLOBAL local_infile = 1"},
		{"mysql-insert", "LOGKILN_TEST_MYSQL", "SET GLOBAL local_infile = 0"},
		{"mariadb", "LOGKILN_TEST_MARIADB", "SET GLOBAL local_infile = 1"},
		{"postgres", "LOGKILN_TEST_POSTGRES", "SELECT 1"},
	} {
		t.Run(server.name, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			admin := visit(t, testenv.Require(t, server.variable))
			name := "kiln_" + strings.ToLower(rand.Text())
			admin.exec(server.setUp, "CREATE DATABASE "+name)
			t.Cleanup(func() { admin.exec("DROP DATABASE " + name + admin.pick("", " WITH (FORCE)")) })
			s := visit(t, strings.TrimSuffix(admin.url, admin.database)+name)
			s.authority = testenv.Require(t, server.variable+"_CA")
			test(s)
		})
	}
}

func visit(t *testing.T, url string) site {
	a, err := parseAddress(url)
	if err != nil {
		t.Fatal(err)
	}
	open := openMySQL
	if a.postgres {
		open = openPostgres
	}
	server, err := open(a)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.db.Close() })
	return site{T: t, url: url, address: a, db: server.db}
}

func (s site) pick(mysql, postgres string) string {
	if s.postgres {
		return postgres
	}
	return mysql
}

func (s site) exec(statements ...string) {
	s.Helper()
	for _, statement := range statements {
		if _, err := s.db.Exec(statement); err != nil {
			s.Fatalf("%s: %v", statement, err)
		}
	}
}

// holds checks a query's rows, written with commas between values and | between rows.
func (s site) holds(query, want string) {
	s.Helper()
	rows, err := s.db.Query(query)
	if err != nil {
		s.Errorf("%s: %v", query, err)
		return
	}
	defer rows.Close()
	names, _ := rows.Columns()
	var lines []string
	for rows.Next() {
		cells, into := make([]string, len(names)), make([]any, len(names))
		for i := range into {
			into[i] = new(sql.NullString)
		}
		if err := rows.Scan(into...); err != nil {
			s.Error(err)
		}
		for i := range into {
			if cells[i] = "<nil>"; into[i].(*sql.NullString).Valid {
				cells[i] = into[i].(*sql.NullString).String
			}
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	if got := strings.Join(lines, "|"); got != want {
		s.Errorf("%s\n got %.300q\nwant %.300q", query, got, want)
	}
}

func (s site) hasTables(want string) {
	s.Helper()
	s.holds("SELECT table_name FROM information_schema.tables WHERE table_schema = "+s.pick("DATABASE()", "'public'")+" ORDER BY 1", want)
}

type panel struct {
	name string
	rows batch.Stream
}

// report exports to the table t unless the options name another.
func (s site) report(options Options, summary *account.Summary, panels ...panel) error {
	if options.URL == "" {
		options.URL = s.url
	}
	if options.Table == "" {
		options.Table = "t"
	}
	var (
		tables  []sink.Table
		results []sink.Result
	)
	for _, p := range panels {
		tables = append(tables, sink.Table{Name: p.name, Schema: p.rows.Schema(), Per: []string{"day"}})
		results = append(results, sink.Result{Rows: p.rows})
	}
	out, err := Open(s.Context(), options, tables)
	if err != nil {
		return fmt.Errorf("before reading: %w", err)
	}
	defer out.Close()
	return out.Write(s.Context(), results, summary)
}

func (s site) export(options Options, rows batch.Stream) error {
	return s.report(options, &account.Summary{}, panel{rows: rows})
}

func (s site) succeeds(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) fails(err error, parts ...string) {
	s.Helper()
	if err == nil {
		s.Fatalf("no error; want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			s.Errorf("error %q lacks %q", err, part)
		}
	}
	if strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "secret") {
		s.Errorf("error %q has several lines or a password", err)
	}
}

// rowsOf makes a stream from columns such as "ip:text n:int" and their values, row by row.
func rowsOf(columns string, values ...any) batch.Stream {
	schema := batch.Schema{Zone: clock.FixedZone(8 * 3600), ShowOffset: true}
	for _, column := range strings.Fields(columns) {
		name, kind, _ := strings.Cut(column, ":")
		field := batch.Field{Name: name}
		if err := field.Type.UnmarshalText([]byte(kind)); err != nil {
			panic(err)
		}
		schema.Fields = append(schema.Fields, field)
	}
	b := batch.New(schema.Fields)
	b.Rows = len(values) / len(b.Columns)
	for _, column := range b.Columns {
		column.Resize(b.Rows)
	}
	for i, value := range values {
		column, row := b.Columns[i%len(b.Columns)], i/len(b.Columns)
		switch value := value.(type) {
		case string:
			column.Text[row] = value
		case int:
			column.Int[row] = int64(value)
		case float64:
			column.Float[row] = value
		default:
			column.SetNull(row)
		}
	}
	return batch.Of(schema, b)
}

func hits(values ...any) batch.Stream { return rowsOf("path:text n:int", values...) }

const manyRows = 2000

// manyHits fills several statements, and calls halfway once the server has taken some of them.
func manyHits(halfway func() error) batch.Stream {
	one := hits(strings.Repeat("x", 5*statementBytes/manyRows), 1)
	return batch.Serial{Columns: one.Schema(), Produce: func(ctx context.Context, yield func(*batch.Batch) error) error {
		b, err := batch.Collect(ctx, one)
		for i := 0; i < manyRows && err == nil; i++ {
			if err = yield(b); i == manyRows*7/10 && err == nil {
				err = halfway()
			}
		}
		return err
	}}
}
