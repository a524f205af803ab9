//go:build cgo

package query

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/filter"
	"logkiln/internal/usage"
)

const firstInstant = 1478707262 * clock.Second // 2016-11-10 00:01:02 +08:00

var sampleFields = []batch.Field{
	{Name: "n", Type: batch.Int}, {Name: "text", Type: batch.Text}, {Name: "ratio", Type: batch.Float},
	{Name: "odd", Type: batch.Bool}, {Name: "time", Type: batch.Time}, {Name: "date", Type: batch.Date}, {Name: "took", Type: batch.Duration},
}

// sampleText has every length around DuckDB's limit for inline text.
func sampleText(n int) string { return strings.Repeat("x", n%17) + strings.Repeat("市", n%3) }

// source is a table of numbered rows, of which every seventh is NULL but for n.
type source struct {
	rows int
	once bool
	// failure is returned after the rows.
	failure error

	mu    sync.Mutex
	scans []string
	hints string
}

func (s *source) table(name string) Table {
	return Table{Name: name, Fields: sampleFields, Rows: int64(s.rows), Once: s.once, IsStored: !s.once, Select: func(names []string, hint *filter.Expr) (batch.Stream, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.scans = append(s.scans, strings.Join(names, ","))
		s.hints += hint.String()
		var fields []batch.Field
		for _, name := range names {
			fields = append(fields, sampleFields[slices.IndexFunc(sampleFields, func(f batch.Field) bool { return f.Name == name })])
		}
		return batch.Serial{Columns: batch.Schema{Fields: fields}, Produce: func(_ context.Context, yield func(*batch.Batch) error) error {
			b := batch.New(fields)
			for start := 0; start < s.rows; start += b.Rows {
				b.Rows = min(3000, s.rows-start)
				for _, column := range b.Columns {
					fillSample(column, start, b.Rows)
				}
				if err := yield(b); err != nil {
					return err
				}
			}
			return s.failure
		}}, nil
	}}
}

func fillSample(column *batch.Column, start, rows int) {
	column.Resize(rows)
	for row := range rows {
		switch n := int64(start + row); {
		case column.Type != batch.Int && n%7 == 6:
			column.SetNull(row)
		case column.Type == batch.Text:
			column.Text[row] = sampleText(int(n))
		case column.Type == batch.Float:
			column.Float[row] = float64(n) / 4
		default:
			column.Int[row] = [...]int64{batch.Int: n, batch.Bool: n % 2, batch.Time: firstInstant + n*clock.Second, batch.Date: n - 1, batch.Duration: (n - 1) * 1e8}[column.Type]
		}
	}
}

func options(zone string) Options {
	location, _ := clock.LoadZone(zone)
	return Options{Zone: location, Threads: 4, Memory: 1 << 30}
}

func collect(ctx context.Context, script string, options Options, tables ...Table) (batch.Schema, *batch.Batch, error) {
	result, err := Prepare(ctx, script, tables, options)
	if err != nil {
		return batch.Schema{}, nil, err
	}
	rows, err := batch.Collect(ctx, result)
	return result.Schema(), rows, errors.Join(err, result.Close())
}

// answer returns the rows as "a|b; c|d", or the error.
func answer(t *testing.T, script string, options Options, tables ...Table) string {
	t.Helper()
	schema, rows, err := collect(t.Context(), script, options, tables...)
	if err != nil {
		return err.Error()
	}
	shown := clock.New(schema.Zone)
	var lines []string
	for row := range rows.Rows {
		var cells []string
		for _, c := range rows.Columns {
			var cell []byte
			switch {
			case c.Null[row]:
				cell = []byte("NULL")
			case c.Type == batch.Text:
				cell = strconv.AppendQuote(nil, c.Text[row])
			case c.Type == batch.Float:
				cell = fmt.Append(nil, c.Float[row], "f")
			case c.Type == batch.Time:
				cell = shown.AppendTime(nil, c.Int[row], true)
			case c.Type == batch.Date:
				cell = shown.AppendDay(nil, c.Int[row])
			case c.Type == batch.Duration:
				cell = append(clock.AppendSeconds(nil, c.Int[row]), 's')
			case c.Type == batch.Bool:
				cell = strconv.AppendBool(nil, c.Int[row] == 1)
			default:
				cell = strconv.AppendInt(nil, c.Int[row], 10)
			}
			cells = append(cells, string(cell))
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, "; ")
}

func TestAnswers(t *testing.T) {
	for script, want := range map[string]string{
		`FROM logs WHERE n IN (0, 5, 6)`: `0|""|0f|false|2016-11-10 00:01:02+08:00|1969-12-31|-0.1f; ` +
			`5|"xxxxx市市"|1.25f|true|2016-11-10 00:01:07+08:00|1970-01-05|0.4f; 6|NULL|NULL|NULL|NULL|NULL|NULL`,
		`SELECT count(*), count(text), sum(n), sum(took) FILTER (n < 4), max(took * took) FROM logs`:                     `10000|8572|49995000|0.2f|999600.04f`,
		`SELECT count(*) FROM logs WHERE text = 'xxxxxxxxxxxxxxxx市' OR text = 'xxxxxxxxxxxx'`:                            `336`,
		`SELECT n FROM logs LIMIT 2 OFFSET 7000`:                                                                         `7000; 7001`,
		`SELECT count(*) FROM logs a JOIN logs b ON a.n = b.n + 1 AND a.odd`:                                             `4286`,
		`SELECT n, [n, 1] FROM logs ORDER BY n DESC LIMIT 2; -- the end; really`:                                         `9999|"[9999,1]"; 9998|"[9998,1]"`,
		`CREATE MACRO twice(x) AS x * 2; /* a; /* b; */ c; */ SELECT twice(max(n)), ';', $a$;'$a$, 1.5 AS ";" FROM logs`: `19998|";"|";'"|1.5f`,
		`PIVOT (SELECT odd FROM logs WHERE n < 5) ON odd USING count(*) * 1.0`:                                           `3f|2f`,
		`SELECT column_name, column_type FROM (DESCRIBE logs) OFFSET 4`:                                                  `"time"|"TIMESTAMP WITH TIME ZONE"; "date"|"DATE"; "took"|"DECIMAL(19,9)"`,
		`SELECT 1::TINYINT, 0.1::FLOAT, 7::DECIMAL(30,0), 18446744073709551615::UBIGINT, NULL, TIME '01:02:03'`:          `1|0.1f|7|"18446744073709551615"|NULL|"01:02:03"`,
		`SELECT {'a': 1}, MAP {'k': 'v'}, '\xFF'::BLOB, 'b'::ENUM('a', 'b'), INTERVAL '1 day 1.5 seconds'`:               `"{\"a\":1}"|"{\"k\":\"v\"}"|"\\xFF"|"b"|86401.5s`,
		`SELECT TIMESTAMP '2020-01-02 03:04:05', TIMESTAMP_NS '2020-01-02 03:04:05.5', DATE '2020-01-02'`:                `2020-01-02 03:04:05+08:00|2020-01-02 03:04:05.5+08:00|2020-01-02`,
		"\uFEFFSELECT '{\"a\": 2}'->>'a'\r\n":                                                                            `"2"`,
	} {
		for _, once := range []bool{false, true} {
			logs := &source{rows: 10000, once: once}
			if got := answer(t, script, options("Asia/Shanghai"), logs.table("logs")); got != want {
				t.Errorf("%s\n got %s\nwant %s", script, got, want)
			}
			if once && len(logs.scans) > 1 {
				t.Errorf("%s: read a pipe %d times", script, len(logs.scans))
			}
		}
	}
}

func TestEveryValueComesBackInOrder(t *testing.T) {
	const count = 300_000
	_, rows, err := collect(t.Context(), `SELECT n, text FROM logs`, options("UTC"), (&source{rows: count}).table("logs"))
	if err != nil || rows.Rows != count {
		t.Fatal(err)
	}
	for n := range count {
		if text := rows.Columns[1]; rows.Columns[0].Int[n] != int64(n) || text.Null[n] != (n%7 == 6) || !text.Null[n] && text.Text[n] != sampleText(n) {
			t.Fatalf("row %d is %d, %q", n, rows.Columns[0].Int[n], text.Text[n])
		}
	}
}

func TestReadsOnlyWhatIsUsed(t *testing.T) {
	const recursive = `WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT n FROM logs, r WHERE n = i + 1 AND n < 4) SELECT sum(i) FROM r`
	for _, c := range []struct {
		script, want, scans string
		once                bool
	}{
		{`SELECT count(*) FROM logs`, "50", "[]", true},
		{`SELECT max(n) FROM logs WHERE odd`, "49", "[n,odd]", true},
		{`SELECT 1`, "1", "[]", true},
		{`WITH x AS (SELECT n FROM logs) SELECT count(*) FROM x, x y`, "2500", "[n]", true},
		{recursive, "6", "[n,text,ratio,odd,time,date,took]", true},
		{`SELECT (SELECT max(n) FROM logs WHERE n < 9) + (SELECT max(n) FROM logs)`, "57", "[n n]", false},
	} {
		logs := &source{rows: 50, once: c.once}
		if got := answer(t, c.script, options("UTC"), logs.table("logs")); got != c.want || fmt.Sprint(logs.scans) != c.scans {
			t.Errorf("%s: got %s from the scans %v", c.script, got, logs.scans)
		}
	}
}

func TestHints(t *testing.T) {
	for script, want := range map[string]string{
		`FROM logs WHERE date = '1970-01-05'`:                                                       `date = '1970-01-05'`,
		`SELECT sum(took) FROM logs WHERE date BETWEEN '1970-01-05' AND DATE '1970-01-05' + 2`:      `date BETWEEN '1970-01-05' AND '1970-01-07'`,
		`SELECT n FROM logs WHERE text LIKE '%) AND (%' AND time > '2016-11-10'`:                    `time > '2016-11-09 16:00:00+00'`,
		`FROM (SELECT date AS time FROM logs) WHERE time < '1970-01-05'`:                            `date < '1970-01-05'`,
		`FROM (SELECT date + n::INT AS date FROM logs) WHERE date = '1970-01-05'`:                   ``,
		`FROM (SELECT date::TIMESTAMPTZ AS time, time AS t FROM logs) WHERE time > '2016-11-10'`:    ``,
		`FROM (FROM logs LIMIT 9) WHERE date = '1970-01-05'`:                                        ``,
		`FROM logs WHERE date = '1970-01-05' OR odd`:                                                ``,
		`FROM logs WHERE (date = '1970-01-05' AND odd) IS NOT TRUE`:                                 ``,
		`FROM logs WHERE CASE WHEN odd AND date = '1970-01-05' AND n > 1 THEN n < 0 ELSE n > 0 END`: ``,
		`FROM logs WHERE date = '1970-01-05' UNION ALL FROM logs`:                                   ``,
	} {
		logs := &source{rows: 50}
		if _, _, err := collect(t.Context(), script, options("+08:00"), logs.table("logs")); err != nil || logs.hints != want {
			t.Errorf("%s: got %s, %v", script, logs.hints, err)
		}
	}
}

func TestZones(t *testing.T) {
	for zone, want := range map[string]string{
		"UTC":              `2016-11-09 00:00:00+00:00|16|"16:01"|2016-11-09|false`,
		"+08:00":           `2016-11-10 00:00:00+08:00|0|"00:01"|2016-11-10|true`,
		"+05:30":           `2016-11-09 00:00:00+05:30|21|"21:31"|2016-11-09|false`,
		"-03:30":           `2016-11-09 00:00:00-03:30|12|"12:31"|2016-11-09|false`,
		"America/New_York": `2016-11-09 00:00:00-05:00|11|"11:01"|2016-11-09|false`,
	} {
		const script = `SELECT date_trunc('day', time), hour(time), strftime(time, '%H:%M'), time::DATE, time >= '2016-11-10' FROM logs`
		if got := answer(t, script, options(zone), (&source{rows: 1}).table("logs")); got != want {
			t.Errorf("%s: got %s", zone, got)
		}
	}
}

func TestNames(t *testing.T) {
	schema, _, err := collect(t.Context(), `SELECT a.n, b.n AS N, 1.5 AS n FROM "my ""logs" a, other b`, options("UTC"),
		(&source{}).table(`my "logs`), (&source{}).table("other"))
	if got := fmt.Sprint(schema.Names(), err); got != "[n N_2 n_3] <nil>" {
		t.Errorf("got %s", got)
	}
}

func TestErrors(t *testing.T) {
	for script, want := range map[string]string{
		" ; -- nothing":                       `usage: the query is empty`,
		"SELEC 1":                             `usage: SQL: syntax error at or near`,
		"SELECT 1;\n\nSELECT\n tex FROM logs": `usage: SQL: line 4: Referenced column "tex" not found in FROM clause! Candidate bindings: "text"`,
		"FROM log":                            `usage: SQL: Table with name log does not exist! Did you mean "logs"?`,
		"FROM titles":                         `usage: SQL: Table with name titles does not exist; inputs after the query`,
		"CREATE TABLE t (a INT)":              `usage: SQL: the last statement must be a query`,
		"SELECT ?":                            `usage: SQL: the query has a parameter`,
		"SET TimeZone = 'UTC'; SELECT 1":      `usage: SQL: a query cannot change settings`,
		"SELECT text::INT FROM logs":          `SQL: Could not convert string '' to INT32`,
		"SELECT 2::HUGEINT << 70 AS big":      `SQL: a value of the column big is too large for the type int`,
		"SELECT 'infinity'::DATE AS never":    `SQL: a value of the column never is too large for the type date`,
		"SELECT if(n < 900000, n, error('late')) FROM logs": `SQL: late`,
	} {
		_, _, err := collect(t.Context(), script, options("UTC"), (&source{rows: 1_000_000}).table("logs"))
		got := fmt.Sprint(err)
		if usage.Is(err) {
			got = "usage: " + got
		}
		if !strings.HasPrefix(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestReachesNothingButItsInputs(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("DuckDB asked for %s", r.URL) }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "a.csv")
	if err := os.WriteFile(file, []byte("a\n1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, script := range []string{"INSTALL inet FROM '" + server.URL + "'; SELECT 1", "FROM '" + file + "'", "COPY (SELECT 2) TO '" + file + "'; SELECT 1"} {
		if got := answer(t, script, options("UTC")); !strings.Contains(got, "a query reads only its inputs") {
			t.Errorf("%s: got %s", script, got)
		}
	}
	const settings = `SELECT current_setting('autoinstall_known_extensions'), current_setting('autoload_known_extensions'), current_setting('threads')`
	if got := answer(t, settings, options("UTC")); got != "false|false|4" {
		t.Errorf("got %s", got)
	}
}

func TestFailedScanFailsTheQuery(t *testing.T) {
	failure := errors.New("a.log.gz is cut off")
	for _, script := range []string{"SELECT count(*) FROM logs", "FROM logs", "CREATE TABLE t AS FROM logs; SELECT 1"} {
		if _, _, err := collect(t.Context(), script, options("UTC"), (&source{rows: 9000, failure: failure}).table("logs")); !errors.Is(err, failure) {
			t.Errorf("%s: got %v", script, err)
		}
	}
}

func TestEndlessInputEndsWithTheQuery(t *testing.T) {
	const endless = 1 << 60
	if got := answer(t, "SELECT n FROM logs LIMIT 2", options("UTC"), (&source{rows: endless}).table("logs")); got != "0; 1" {
		t.Errorf("got %s", got)
	}
	for _, script := range []string{"SELECT sum(n) FROM logs", "SELECT sum(n * range) FROM logs, range(1000000000000)"} {
		ctx, cancel := context.WithCancel(t.Context())
		table := (&source{rows: endless}).table("logs")
		table.Rows = 1
		selectRows := table.Select
		table.Select = func(fields []string, hint *filter.Expr) (batch.Stream, error) {
			cancel()
			return selectRows(fields, hint)
		}
		if _, _, err := collect(ctx, script, options("UTC"), table); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", script, err)
		}
	}
}

func TestSpillsAndLeavesNothing(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	small := options("UTC")
	small.Memory, small.Threads = 32<<20, 1
	const script = `CREATE TABLE t AS SELECT md5(n::VARCHAR) AS m FROM logs; SELECT count(m), (SELECT count(*) > 0 FROM duckdb_temporary_files()) FROM t`
	if got := answer(t, script, small, (&source{rows: 1_200_000}).table("logs")); got != "1200000|true" {
		t.Errorf("got %s", got)
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
