package warehouse

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/beltran/gohive"

	"logkiln/internal/batch"
	"logkiln/internal/testenv"
)

func TestDDLGivesRightValuesThroughSparksAndHivesReaders(t *testing.T) {
	server := must(url.Parse(testenv.Require(t, "LOGKILN_TEST_HIVE")))
	connection := must(gohive.Connect(server.Hostname(), must(strconv.Atoi(server.Port())), "NONE", gohive.NewConnectConfiguration()))
	defer connection.Close()
	ctx, cursor := t.Context(), connection.Cursor()
	run := func(statement string) {
		t.Helper()
		if cursor.Exec(ctx, statement); cursor.Err != nil {
			t.Fatalf("%s: %.600v", statement, cursor.Err)
		}
	}

	dir := filepath.Join(t.TempDir(), fmt.Sprintf("it's; my-logs %d", rand.Uint32()))
	fields := []batch.Field{{Name: "time", Type: batch.Time}, {Name: "user"}, {Name: "Count", Type: batch.Int}, {Name: "a.b"},
		{Name: "bot", Type: batch.Bool}, {Name: "took", Type: batch.Duration}, {Name: "born", Type: batch.Date}}
	load := func(fields []batch.Field, moment time.Time, text string) DDL {
		b := batch.New(fields)
		b.Rows = 2
		for i, column := range b.Columns {
			column.Resize(2)
			if column.SetNull(1); column.Type == batch.Text {
				column.Text[0] = text
			} else {
				column.Int[0] = []int64{moment.UnixMicro(), 0, -1 << 40, 0, 1, 1_500_000_000, 17_000}[i]
			}
		}
		table := must(Update(ctx, dir, OpenOrNew, func(c *Change) error {
			c.Zone, c.TimeField = "Asia/Shanghai", "time"
			check(c.AddFields(fields))
			return stageAll(ctx, c, b)
		}))
		ddl := must(table.DDL(must(table.HiveName())))
		for _, statement := range ddl.Statements() {
			run(statement)
		}
		return ddl
	}
	load(fields[:2], time.Date(2016, 11, 9, 16, 1, 2, 999_999_000, time.UTC), "广东省\t'")
	ddl := load(fields, time.Date(2024, 7, 1, 0, 0, 0, 1000, time.UTC), "")
	defer run("DROP TABLE " + ddl.External)
	defer run("DROP VIEW " + ddl.View)
	if !slices.Equal(ddl.Omitted, []string{"a.b"}) {
		t.Errorf("omitted %v", ddl.Omitted)
	}

	run("SET TIME ZONE 'Asia/Shanghai'")
	run("SELECT * FROM " + ddl.View + " WHERE `date` >= '2024-01-01' AND `time` > '2024-07-01 08:00:00'")
	if !cursor.HasMore(ctx) {
		t.Error("a condition on the day and the time finds no row")
	}
	want := []string{
		`{"time":"2016-11-10 00:01:02.999999","user":"广东省\t'","date":"2016-11-10"}`,
		`{"time":"2024-07-01 08:00:00.000001","user":"","Count":-1099511627776,"bot":true,"took":1.5,"born":"2016-07-18","date":"2024-07-01"}`,
		`{}`, `{}`,
	}
	for _, sparksOwnReader := range []string{"true", "false"} {
		run("SET spark.sql.hive.convertMetastoreParquet=" + sparksOwnReader)
		run("SELECT to_json(struct(*), map('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')) AS r FROM " + ddl.View + " ORDER BY r")
		var got []string
		for cursor.HasMore(ctx) {
			var row string
			cursor.FetchOne(ctx, &row)
			check(cursor.Err)
			got = append(got, row)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with Spark's own reader %s:\n got %q\nwant %q", sparksOwnReader, got, want)
		}
	}
}
