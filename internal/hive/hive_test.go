package hive

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/sink"
	"logkiln/internal/testenv"
	"logkiln/internal/usage"
	"logkiln/internal/warehouse"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v; want an error with %q and no password", err, want)
	}
}

func TestParseURL(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "hadoop")
	t.Setenv("HIVE_PASSWORD", "env")
	for url, want := range map[string]string{
		"hive2://node1/logs.web":                                  "hive2://node1:10000 logs web hadoop env NONE binary",
		"jdbc:hive2://node1:1/;auth=noSasl":                       "hive2://node1:1 default  hadoop env NOSASL binary",
		"hive2://me:p@s/s%21@node1/logs;transportMode=http":       "hive2://node1:10000 logs  me p@s/s! NONE http",
		"jdbc:hive2://[::1]:2/a.b;user=me;password=p@ss;ssl=true": "hive2://[::1]:2 a b me p@ss NONE binary",
	} {
		s, err := parseURL(url)
		check(t, err)
		if got := strings.Join([]string{s.String(), s.database, s.name, s.config.Username, s.config.Password, s.auth, s.config.TransportMode}, " "); got != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
	for url, want := range map[string]string{"hive://me:secret@node1/a.b": "--register takes", "hive2://node1/a.b-c": "letters", "hive2://node1/a.b;principal=hive/_HOST@X": "Kerberos"} {
		_, err := parseURL(url)
		if fails(t, err, want); !usage.Is(err) {
			t.Errorf("%v is not wrong usage", err)
		}
	}
}

func TestUnreachableServer(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	listener.Close()
	_, err = Open(t.Context(), "hive2://me:secret@"+listener.Addr().String()+"/a.b", t.TempDir())
	fails(t, err, "connection refused")
}

// newDatabase returns the URL of a database that does not exist yet, and a way to query it
// as a new beeline would.
func newDatabase(t *testing.T) (url string, ask func(statements ...string) string) {
	name := fmt.Sprint("kiln", rand.Uint32())
	url = testenv.Require(t, "LOGKILN_TEST_HIVE") + "/" + name
	s, err := parseURL(url)
	check(t, err)
	ask = func(statements ...string) (answer string) {
		t.Helper()
		check(t, s.connected(context.Background(), func(s session) error {
			last := len(statements) - 1
			if err := s.execute(append([]string{"CREATE DATABASE IF NOT EXISTS " + name, "USE " + name}, statements[:last]...)...); err != nil {
				return err
			}
			rows, err := s.query(statements[last])
			answer = fmt.Sprint(rows)
			return err
		}))
		return answer
	}
	t.Cleanup(func() { ask("USE default", "DROP DATABASE "+name+" CASCADE", "SELECT ''") })
	return url, ask
}

func TestRegisteredTableFollowsItsFolder(t *testing.T) {
	ctx, dir := t.Context(), filepath.Join(t.TempDir(), "my logs")
	url, ask := newDatabase(t)
	change := func(edit func(*warehouse.Change) error) {
		t.Helper()
		r, err := Open(ctx, url+".web", dir)
		check(t, err)
		table, err := warehouse.Update(ctx, dir, warehouse.OpenOrNew, edit)
		check(t, err)
		check(t, r.Sync(ctx, table))
	}
	// load adds a row for each day of January 1970, or one without a time for 0.
	load := func(fields []batch.Field, days ...int64) {
		t.Helper()
		b := batch.New(fields)
		b.Rows = len(days)
		for _, column := range b.Columns {
			column.Resize(b.Rows)
			for row, day := range days {
				if column.Int[row] = (day - 1) * clock.Day; day == 0 {
					column.SetNull(row)
				}
			}
		}
		change(func(c *warehouse.Change) error {
			c.Zone, c.TimeField = "UTC", "time"
			check(t, c.AddFields(fields))
			check(t, c.Begin(ctx))
			schema := batch.Schema{Fields: fields, Zone: time.UTC}
			stager := c.Staging.NewStager(ctx, schema, c.DayRule(), 1, func(*batch.Batch) warehouse.Origin { return 1 })
			check(t, batch.Of(schema, b).Run(ctx, stager))
			staged, err := stager.Finish()
			c.Add(staged)
			return err
		})
	}
	expect := func(query, want string) {
		t.Helper()
		if got := ask(query); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
	const perDay = "SELECT concat_ws(':', day(`date`), count(*)) FROM web GROUP BY `date` ORDER BY `date`"
	fields := []batch.Field{{Name: "time", Type: batch.Time}, {Name: "Bytes", Type: batch.Int}}

	load(fields[:1], 1, 2)
	expect(perDay, "[[1:1] [2:1]]")
	ask("ALTER TABLE web_logkiln SET TBLPROPERTIES ('note'='kept')", "SELECT ''")
	load(fields[:1], 2, 3, 0)
	expect(perDay, "[[1] [1:1] [2:2] [3:1]]")
	change(func(c *warehouse.Change) error { return c.DropBefore(ctx, 2) })
	expect("SHOW PARTITIONS web_logkiln", "[[date=1970-01-03] [date=__HIVE_DEFAULT_PARTITION__]]")
	expect("SHOW TBLPROPERTIES web_logkiln ('note')", "[[note kept]]")
	load(fields, 3)
	expect("SELECT concat_ws(' of ', count(bytes), count(*)) FROM web", "[[1 of 3]]")

	_, err := Open(ctx, url+".web", t.TempDir())
	fails(t, err, "is registered for")
	ask("CREATE VIEW theirs AS SELECT 1 AS one", "SELECT ''")
	_, err = Open(ctx, url+".theirs", dir)
	fails(t, err, "did not register")
	_, err = Open(ctx, url+"_missing", dir)
	fails(t, err, "has no database")
}

func TestHiveTextLoadsWithTheDocumentedDDL(t *testing.T) {
	_, ask := newDatabase(t)
	page, err := os.ReadFile("../../docs/cluster.md")
	check(t, err)
	_, script, _ := strings.Cut(string(page), "```sql\nCREATE TABLE pages")
	script, _, _ = strings.Cut(script, ";\n```")

	texts := []string{"广东省", "a\tb", "a\nb\r", `C:\new`, "a\x01b", `\N`, "", "null"}
	schema := batch.Schema{Zone: time.UTC, Fields: []batch.Field{{Name: "time", Type: batch.Time}, {Name: "path"}, {Name: "bytes", Type: batch.Int}, {Name: "bot", Type: batch.Bool}}}
	b := batch.New(schema.Fields)
	b.Rows = len(texts) + 1
	var want []string
	for _, column := range b.Columns {
		column.Resize(b.Rows)
		column.SetNull(len(texts))
	}
	for row, text := range texts {
		b.Columns[0].Int[row], b.Columns[1].Text[row], b.Columns[2].Int[row], b.Columns[3].Int[row] = clock.Hour+250000, text, int64(row), 1
		want = append(want, fmt.Sprintf("[1970-01-01 01:00:00.25,%X,%d,true]", text, row))
	}
	file := filepath.Join(t.TempDir(), "pages.txt")
	out, err := sink.Open(t.Context(), sink.Options{Destination: file, As: "hive"}, []sink.Table{{Schema: schema}})
	check(t, err)
	check(t, out.Write(t.Context(), []sink.Result{{Rows: batch.Of(schema, b)}}, &account.Summary{}))

	statements := strings.Split("CREATE TABLE pages"+strings.Replace(script, "pages.txt", file, 1), ";")
	got := ask(append(statements, "SELECT concat_ws(',', `time`, hex(path), bytes, CAST(bot AS STRING)) FROM pages ORDER BY bytes NULLS LAST")...)
	if want := fmt.Sprint(append(want, "[]")); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
