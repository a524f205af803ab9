//go:build cgo

package agreement

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"logkiln/internal/scan"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start is two days before clocks go back in New York.
var start = time.Date(2016, 11, 4, 0, 0, 0, 0, time.UTC)

// column is a field of the random rows.
type column struct {
	name, ours, theirs string
	// value returns one of about so many values.
	value func(r *rand.Rand, variety int) any
}

var awkwardTexts = []string{"", "null", "NULL", "a", "A", "ab", "a b", "a,b", `say "hi"`, "it's", "50%", "a_b", "é", "É", "上海市", "上海", "😀", "two\nlines", "zz"}

var columns = []column{
	{"word", "text", "VARCHAR", func(r *rand.Rand, _ int) any { return pick(r, awkwardTexts...) }},
	{"page", "text", "VARCHAR", func(r *rand.Rand, variety int) any {
		n := r.IntN(1 + r.IntN(variety))
		return fmt.Sprint("/", strings.Repeat("x", n%23), n)
	}},
	{"small", "int", "BIGINT", func(r *rand.Rand, _ int) any { return r.Int64N(7) - 3 }},
	{"large", "int", "BIGINT", func(r *rand.Rand, variety int) any { return (r.Int64N(int64(variety)) - 5) * 1_000_003 }},
	// Sums of quarters are exact in any order.
	{"ratio", "float", "DOUBLE", func(r *rand.Rand, _ int) any { return float64(r.IntN(41)-20) / 4 }},
	{"ok", "bool", "BOOLEAN", func(r *rand.Rand, _ int) any { return r.IntN(3) > 0 }},
	{"time", "time", "TIMESTAMPTZ", func(r *rand.Rand, _ int) any { return start.Add(time.Duration(r.IntN(4*24*12)) * 5 * time.Minute) }},
}

// world is the same rows as inputs of logkiln and as the view logs in DuckDB.
type world struct {
	*rand.Rand
	t      *testing.T
	db     *sql.DB
	zone   string
	rows   [][]any // the row's number, then the columns
	inputs map[string]string
}

func newWorld(t *testing.T, seed uint64, rows, variety int) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 2)), t: t, inputs: map[string]string{}}
	w.zone = pick(w.Rand, "UTC", "Asia/Shanghai", "America/New_York", "Asia/Kathmandu")
	nulls := pick(w.Rand, 0, 0.1, 0.6)
	for n := range rows {
		row := []any{int64(n)}
		for _, c := range columns {
			// The first row shows every field to the sample that finds them.
			if n > 0 && w.Float64() < nulls {
				row = append(row, nil)
			} else {
				row = append(row, c.value(w.Rand, variety))
			}
		}
		w.rows = append(w.rows, row)
	}
	w.fillDuckDB()
	w.writeInputs(t.TempDir())
	return w
}

func (w *world) exec(format string, args ...any) {
	w.t.Helper()
	_, err := w.db.Exec(fmt.Sprintf(format, args...))
	check(w.t, err)
}

// fillDuckDB hands over the values themselves, so that no parser of ours has a part in its answers.
func (w *world) fillDuckDB() {
	connector, err := duckdb.NewConnector("?autoinstall_known_extensions=false&threads=1", nil)
	check(w.t, err)
	w.db = sql.OpenDB(connector)
	w.t.Cleanup(func() { w.db.Close() })
	declared := "n BIGINT"
	for _, c := range columns {
		declared += ", " + c.name + " " + c.theirs
	}
	w.exec("SET GLOBAL TimeZone = '%s'; CREATE TABLE stored (%s)", w.zone, declared)
	connection, err := connector.Connect(w.t.Context())
	check(w.t, err)
	appender, err := duckdb.NewAppenderFromConn(connection, "", "stored")
	check(w.t, err)
	for _, row := range w.rows {
		values := make([]driver.Value, len(row))
		for i, value := range row {
			values[i] = value
		}
		check(w.t, appender.AppendRow(values...))
	}
	check(w.t, errors.Join(appender.Close(), connection.Close()))
	w.exec("CREATE TABLE logs AS SELECT *, time::DATE AS date, hour(time) AS hour FROM stored")
}

func (w *world) writeInputs(folder string) {
	var lines, packed bytes.Buffer
	names := []string{"n"}
	for _, c := range columns {
		names = append(names, c.name)
	}
	cells := bytes.NewBufferString(strings.Join(names, ",") + "\n")
	for _, row := range w.rows {
		object := map[string]any{}
		for i, value := range row {
			if value != nil || w.IntN(2) == 0 {
				object[names[i]] = value
			}
			cells.WriteString(csvCell(value) + map[bool]string{false: ",", true: "\n"}[i == len(row)-1])
		}
		check(w.t, json.NewEncoder(&lines).Encode(object))
	}
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, err := packer.Write(lines.Bytes())
	check(w.t, errors.Join(err, packer.Close()))
	for name, content := range map[string][]byte{"rows.jsonl": lines.Bytes(), "rows.jsonl.gz": packed.Bytes(), "rows.csv": cells.Bytes()} {
		w.inputs[name] = filepath.Join(folder, name)
		check(w.t, os.WriteFile(w.inputs[name], content, 0o600))
	}
	w.inputs["sorted.parquet"], w.inputs["partitions"] = filepath.Join(folder, "sorted.parquet"), filepath.Join(folder, "partitions")
	w.exec("COPY (FROM stored ORDER BY time) TO '%s' (ROW_GROUP_SIZE 2048, PARQUET_VERSION %s)", w.inputs["sorted.parquet"], pick(w.Rand, "v1", "v2"))
	w.exec("COPY stored TO '%s' (FORMAT parquet, PARTITION_BY small)", w.inputs["partitions"])
}

func csvCell(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	case time.Time:
		return value.Format(time.RFC3339)
	}
	return fmt.Sprint(value)
}

// open opens one of the inputs, with the work cut up at random, and says how.
func (w *world) open() (input *scan.Input, threads int, how string) {
	name := pick(w.Rand, "rows.jsonl", "rows.jsonl.gz", "rows.csv", "sorted.parquet", "partitions")
	options := scan.Options{Zone: w.zone, Threads: pick(w.Rand, 1, 2, 3, 8), ChunkBytes: pick(w.Rand, 0, 2000, 20_000), SplitBytes: pick(w.Rand, 0, 5000, 70_000)}
	if len(w.rows) < 1000 {
		options.ChunkBytes, options.SplitBytes = options.ChunkBytes/2000*pick(w.Rand, 1, 30), options.SplitBytes/70
	}
	if strings.HasPrefix(name, "rows.") {
		options.Format, options.Columns = strings.Split(name, ".")[1], "n:int"
		for _, c := range columns {
			options.Columns += "," + c.name + ":" + c.ours
		}
	}
	input, err := scan.Open(w.t.Context(), []string{w.inputs[name]}, options)
	check(w.t, err)
	return input, options.Threads, fmt.Sprintf("%s in %s, %d threads, chunks of %d, splits of %d", name, w.zone, options.Threads, options.ChunkBytes, options.SplitBytes)
}
