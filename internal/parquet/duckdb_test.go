//go:build cgo

package parquet

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

// duck is DuckDB with a folder for the files that it exchanges with us.
type duck struct {
	*testing.T
	db     *sql.DB
	folder string
}

func newDuck(t *testing.T) duck {
	db := must(sql.Open("duckdb", "?autoinstall_known_extensions=false"))
	t.Cleanup(func() { db.Close() })
	return duck{t, db, t.TempDir()}
}

// hand saves a file and returns its name as SQL.
func (d duck) hand(data []byte) string {
	path := filepath.Join(d.folder, "ours.parquet")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		d.Fatal(err)
	}
	return "'" + path + "'"
}

// write returns the file that DuckDB makes of a query.
func (d duck) write(query, options string) []byte {
	d.Helper()
	path := filepath.Join(d.folder, "theirs.parquet")
	if _, err := d.db.Exec(fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet, %s)", query, path, options)); err != nil {
		d.Fatal(err)
	}
	return must(os.ReadFile(path))
}

func (d duck) value(query string) (text string) {
	d.Helper()
	if err := d.db.QueryRow(query).Scan(&text); err != nil {
		d.Fatalf("%s: %v", query, err)
	}
	return text
}

func TestThereAndBackThroughDuckDB(t *testing.T) {
	d := newDuck(t)
	for options, rows := range map[string]int{
		"COMPRESSION snappy, PARQUET_VERSION v1":                         pageRows + 5000,
		"COMPRESSION zstd, PARQUET_VERSION v2, ROW_GROUP_SIZE 10000":     pageRows + 5000,
		"COMPRESSION gzip, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0":  3000,
		"COMPRESSION lz4, PARQUET_VERSION v1, DICTIONARY_SIZE_LIMIT 0":   3000,
		"COMPRESSION brotli, PARQUET_VERSION v2":                         1,
		"COMPRESSION uncompressed, PARQUET_VERSION v1, ROW_GROUP_SIZE 1": 0,
	} {
		schema, batches := sample(rows)
		file, _, err := decode(t, d.write("FROM "+d.hand(encode(t, schema, batches)), options))
		if err != nil {
			t.Fatalf("%s: %v", options, err)
		}
		expectRows(t, schema, must(batch.Collect(t.Context(), file.Stream(schema))), batches)
	}
}

func TestDuckDBFindsRowsByOurStatistics(t *testing.T) {
	d := newDuck(t)
	schema, batches := sample(20_000)
	ours := d.hand(encode(t, schema, batches[:2], batches[2:]))
	d.value("CREATE TABLE copied AS FROM " + ours)
	for _, field := range schema.Fields {
		for _, end := range []string{"min", "max"} {
			value := d.value(fmt.Sprintf(`SELECT coalesce('''' || %s("%s") || '''', 'NULL') FROM copied`, end, field.Name))
			count := fmt.Sprintf(`SELECT count(*) FROM %%s WHERE "%s" IS NOT DISTINCT FROM %s`, field.Name, value)
			if got, want := d.value(fmt.Sprintf(count, ours)), d.value(fmt.Sprintf(count, "copied")); got != want {
				t.Errorf("%s rows of %s have the %s %s, want %s", got, field.Name, end, value, want)
			}
		}
	}
}

func TestOtherTypes(t *testing.T) {
	d := newDuck(t)
	for value, want := range map[string]string{
		`-7::TINYINT`:                                  `v int NULL -7`,
		`4294967295::UINTEGER`:                         `v int NULL 4294967295`,
		`7::UBIGINT`:                                   `v int NULL 7`,
		`18446744073709551615::UBIGINT`:                `v text NULL <18446744073709551615>`,
		`0.1::FLOAT`:                                   `v float NULL 0.1`,
		`-1.25::DECIMAL(5, 2)`:                         `v float NULL -1.25`,
		`-1.25::DECIMAL(30, 2)`:                        `v float NULL -1.25`,
		`-5::DECIMAL(30, 0)`:                           `v int NULL -5`,
		`1e20::DECIMAL(30, 0)`:                         `v text NULL <100000000000000000000>`,
		`TIME '01:02:03.5'`:                            `v text NULL <01:02:03.5>`,
		`INTERVAL '1 day 1.5 seconds'`:                 `v duration NULL 86401500000000`,
		`TIMESTAMP_MS '1970-01-01 00:00:01.5'`:         `v time NULL 1500000`,
		`TIMESTAMP_NS '1969-12-31 23:59:59.9999995'`:   `v time NULL -1`,
		`'ok\xFF'::BLOB`:                               `v text NULL <ok\xFF>`,
		`'b'::ENUM('a', 'b')`:                          `v text NULL <b>`,
		`'00000000-0000-0000-0000-0000000000ff'::UUID`: `v text NULL <00000000-0000-0000-0000-0000000000ff>`,
		`{'a': {'b': 1}}`:                              `v.a.b int NULL 1`,
		`[[1, NULL], [], NULL]`:                        `v text NULL <[[1,null],[],null]>`,
		`[{'a': 'x"', 'b': [true]}, NULL]`:             `v text NULL <[{"a":"x\"","b":[true]},null]>`,
		`MAP {1: [DATE '2020-01-02'], 2: []}`:          `v text NULL <{"1":["2020-01-02"],"2":[]}>`,
	} {
		for _, version := range []string{"v1", "v2"} {
			query := fmt.Sprintf("SELECT CASE WHEN range = 1 THEN %s END AS v FROM range(2)", value)
			file, rows, err := decode(t, d.write(query, "PARQUET_VERSION "+version))
			if err != nil {
				t.Fatalf("%s: %v", value, err)
			}
			if got := describe(file.Fields(), rows); got != "\n"+want {
				t.Errorf("%s: got %s, want %s", value, got, want)
			}
		}
	}
}

func TestTimesWithoutZoneAreWallTimes(t *testing.T) {
	data := newDuck(t).write(`SELECT TIMESTAMP '1970-01-01 08:00:00' AS wall, TIMESTAMPTZ '1970-01-01 08:00:00+00' AS instant`, "COMPRESSION zstd")
	file, _, _ := decode(t, data)
	rows := must(batch.Collect(t.Context(), file.Stream(batch.Schema{Fields: file.Fields(), Zone: clock.FixedZone(8 * 3600)})))
	low, high := file.Bounds(0, "wall")
	if wall, instant := rows.Columns[0].Int[0], rows.Columns[1].Int[0]; wall != 0 || instant != 8*clock.Hour || low > 0 || high < 0 {
		t.Errorf("got %d in %d..%d, and %d", wall, low, high, instant)
	}
}
