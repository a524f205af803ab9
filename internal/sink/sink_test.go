package sink

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/usage"
)

// rowsOf makes a table from columns such as "ip:text count:int", and a row's values after another's.
func rowsOf(name, columns string, values ...any) filledTable {
	schema := batch.Schema{Zone: clock.FixedZone(8 * 3600)}
	for column := range strings.FieldsSeq(columns) {
		fieldName, typeName, _ := strings.Cut(column, ":")
		field := batch.Field{Name: fieldName, Type: batch.Int, Bytes: typeName == "bytes"}
		if !field.Bytes {
			if err := field.Type.UnmarshalText([]byte(typeName)); err != nil {
				panic(err)
			}
		}
		schema.Fields = append(schema.Fields, field)
	}
	b := batch.New(schema.Fields)
	b.Rows = len(values) / len(schema.Fields)
	for i, column := range b.Columns {
		column.Resize(b.Rows)
		for row := range b.Rows {
			switch value := values[row*len(b.Columns)+i].(type) {
			case nil:
				column.SetNull(row)
			case string:
				column.Text[row] = value
			case float64:
				column.Float[row] = value
			case int:
				column.Int[row] = int64(value)
			case int64:
				column.Int[row] = value
			}
		}
	}
	return filledTable{Table{Name: name, Schema: schema}, Result{Rows: batch.Of(schema, b)}}
}

// morning is 2016-11-10 00:01:02 in the zone of rowsOf.
var morning = time.Date(2016, 11, 9, 16, 1, 2, 0, time.UTC).UnixMicro()

func write(ctx context.Context, options Options, filled ...filledTable) (string, account.Summary, error) {
	var tables []Table
	var results []Result
	for _, table := range filled {
		tables, results = append(tables, table.Table), append(results, table.Result)
	}
	var stdout bytes.Buffer
	if options.Stdout == nil {
		options.Stdout = &stdout
	}
	summary := account.Summary{Format: "test"}
	output, err := Open(ctx, options, tables)
	if err != nil {
		return "", summary, err
	}
	err = errors.Join(output.Write(ctx, results, &summary), output.Close())
	return stdout.String(), summary, err
}

func mustWrite(t *testing.T, options Options, tables ...filledTable) string {
	t.Helper()
	out, _, err := write(t.Context(), options, tables...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func namesIn(t *testing.T, dir string) string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

// failing returns a table whose stream fails after its rows.
func failing(table filledTable, err error) filledTable {
	rows := table.Rows
	table.Rows = batch.Serial{Columns: rows.Schema(), Produce: func(ctx context.Context, yield func(*batch.Batch) error) error {
		return errors.Join(batch.Each(ctx, rows, yield), err)
	}}
	return table
}

func TestTypeComesFromTheEnding(t *testing.T) {
	t.Chdir(t.TempDir())
	check := func(options Options, want string) {
		t.Helper()
		mustWrite(t, options, rowsOf("", "a:text b:int", "x", 1))
		same(t, readFile(t, options.Destination), want)
	}
	check(Options{Destination: "out.csv"}, "a,b\nx,1\n")
	check(Options{Destination: "OUT.CSV", NoHeader: true, Delimiter: ";"}, "x;1\n")
	check(Options{Destination: "new/folder/out.tsv"}, "a\tb\nx\t1\n")
	check(Options{Destination: "out.txt"}, "x\t1\n")
	check(Options{Destination: "out.txt", Delimiter: `\001`}, "x\x011\n")
	check(Options{Destination: "out.txt", As: "csv"}, "a,b\nx,1\n")
	check(Options{Destination: "out", As: "hive"}, "x\x011\n")
	check(Options{Destination: "out.jsonl"}, `{"a":"x","b":1}`+"\n")
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in.csv", "input")
	if err := os.Symlink("in.csv", "link.csv"); err != nil {
		t.Fatal(err)
	}
	check := func(options Options, want string) {
		t.Helper()
		options.Inputs = []string{"in.csv"}
		_, _, err := write(t.Context(), options, rowsOf("one", "a:int"), rowsOf("two", "b:int"))
		if !usage.Is(err) || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want wrong usage with %q", options, err, want)
		}
	}
	check(Options{Destination: "out.xls"}, "cannot tell what to write to out.xls")
	check(Options{As: "cvs"}, `did you mean "csv"?`)
	check(Options{Destination: "out.xlsx.gz"}, "xlsx is compressed already")
	check(Options{Destination: "out.parquet"}, "a parquet file holds one panel, not 2")
	check(Options{As: "json", Delimiter: ";"}, "--delimiter is for csv, tsv and hive")
	check(Options{As: "csv", Delimiter: `"`}, "cannot be used")
	check(Options{As: "csv", Delimiter: "||"}, "cannot be used")
	check(Options{Destination: "./in.csv"}, "./in.csv is an input")
	check(Options{Destination: "link.csv"}, "link.csv is an input")
	check(Options{Destination: "./"}, "in.csv is an input")
	same(t, namesIn(t, ".")+" "+readFile(t, "in.csv"), "in.csv link.csv input")
}

func TestFailedRunLeavesTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	broken := errors.New("broken")
	for _, name := range []string{"out.csv", "out.json.gz", "out.parquet", "out.xlsx"} {
		writeFile(t, name, "old")
		if _, _, err := write(t.Context(), Options{Destination: name}, failing(rowsOf("", "a:int", 1), broken)); !errors.Is(err, broken) {
			t.Errorf("%s: got %v", name, err)
		}
		same(t, readFile(t, name), "old")
	}
	same(t, namesIn(t, "."), "out.csv out.json.gz out.parquet out.xlsx")
}

func TestClosedPipe(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err = errors.Join(err, reader.Close()); err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	for _, as := range Types {
		if _, _, err := write(t.Context(), Options{Stdout: writer, As: as}, rowsOf("", "a:int", 1)); !errors.Is(err, syscall.EPIPE) {
			t.Errorf("%s: got %v", as, err)
		}
	}
}
