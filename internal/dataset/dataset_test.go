package dataset

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/parquet"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// save writes a file of one column, with a row group for each value.
func save(t *testing.T, path string, field batch.Field, values ...int64) *File {
	t.Helper()
	schema := batch.Schema{Fields: []batch.Field{field}, Zone: time.UTC}
	var data bytes.Buffer
	writer := parquet.NewWriter(&data, schema, parquet.WriterOptions{})
	for _, value := range values {
		column := &batch.Column{Type: field.Type, Null: []bool{false}, Int: []int64{value}, Float: []float64{float64(value) / 2}}
		check(t, batch.Of(schema, &batch.Batch{Rows: 1, Columns: []*batch.Column{column}}).Run(t.Context(), writer))
	}
	check(t, errors.Join(writer.Close(), os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data.Bytes(), 0o600)))
	return &File{Location: path, Size: int64(data.Len())}
}

// read returns the rows of the splits that are left, and the count of the others.
func read(t *testing.T, set Set, where string) string {
	t.Helper()
	wanted := Condition{Zone: time.UTC}
	if where != "" {
		var err error
		wanted.Where, err = filter.Parse(where)
		check(t, err)
	}
	splits, err := set.Splits(t.Context(), wanted)
	if err != nil {
		return err.Error()
	}
	var rows []string
	var passedOver int64
	for _, file := range set.Files {
		passedOver += file.Rows
	}
	reader := NewReader(batch.Schema{Fields: set.Fields, Zone: time.UTC}, time.UTC)
	for _, split := range splits {
		check(t, reader.Begin(t.Context(), set.Files[split.File], split.Group))
		b, _, err := reader.Next()
		check(t, err)
		var cells []string
		for _, c := range b.Columns {
			cell := strings.Trim(fmt.Sprint(c.Text, c.Int, c.Float), "[] ")
			if c.Null[0] {
				cell = "NULL"
			}
			cells = append(cells, cell)
		}
		rows, passedOver = append(rows, strings.Join(cells, ",")), passedOver-split.Rows
	}
	return fmt.Sprint(rows, " ", passedOver)
}

var number = batch.Field{Name: "n", Type: batch.Int}

func TestPartitionsAndPruning(t *testing.T) {
	t.Chdir(t.TempDir())
	set, zone, err := Discover(t.Context(), []*File{
		save(t, "n=9/date=1970-01-02/hour=07/site=a%2Fb/x=1.parquet", number, 1, 2),
		save(t, "n=9/date=1970-01-03/hour=08/site=7/1.parquet", number, 3),
		save(t, "n=9/date="+nullFolder+"/1.parquet", number, 4),
	})
	check(t, err)
	want := []batch.Field{number, {Name: "date", Type: batch.Date}, {Name: "hour", Type: batch.Int}, {Name: "site"}}
	if !slices.Equal(set.Fields, want) || zone.String() != "UTC" {
		t.Errorf("got %v in %s", set.Fields, zone)
	}
	var copied Set
	text, err := json.Marshal(set)
	check(t, errors.Join(err, json.Unmarshal(text, &copied)))
	for where, want := range map[string]string{
		"":                               "[1,1,7,a/b 2,1,7,a/b 3,2,8,7 4,NULL,NULL,NULL] 0",
		"n BETWEEN 2 AND 3":              "[2,1,7,a/b 3,2,8,7] 2",
		"n < 4 AND site LIKE 'a%'":       "[1,1,7,a/b 2,1,7,a/b] 2",
		"date IS NULL":                   "[4,NULL,NULL,NULL] 3",
		"n < 4 AND date > '1970-01-02'":  "[3,2,8,7] 3",
		"n = 1 AND derived = 5":          "[1,1,7,a/b] 3",
		"n > 2 AND (hour = 7 OR n = 99)": "[3,2,8,7 4,NULL,NULL,NULL] 2",
	} {
		if got := read(t, copied, where); got != want {
			t.Errorf("%s: got %s, want %s", where, got, want)
		}
	}
}

func TestFilesOutsideTheirLimitsAreNotOpened(t *testing.T) {
	t.Chdir(t.TempDir())
	present := save(t, "1.parquet", number, 1)
	present.Rows = 1
	set := Set{Fields: []batch.Field{number}, Files: []*File{
		{Location: "nulls.parquet", Rows: 10, Limits: map[string]Range{"n": {1, 0}}},
		{Location: "later.parquet", Rows: 100, Limits: map[string]Range{"n": {5, 9}}},
		present,
	}}
	if got := read(t, set, "n < 5"); got != "[1] 110" {
		t.Errorf("got %s", got)
	}
	if got := read(t, set, "n < 5 OR n IS NULL"); !strings.Contains(got, "nulls.parquet") {
		t.Errorf("got %s", got)
	}
}

func TestFilesThatDiffer(t *testing.T) {
	t.Chdir(t.TempDir())
	whole := func() *File { return save(t, "whole", number, 1) }
	cut := save(t, "cut", number, 1)
	cut.Size--
	check(t, os.Truncate("cut", cut.Size))
	for want, other := range map[string]*File{
		"[1 1.5] 0":         save(t, "float", batch.Field{Name: "n", Type: batch.Float}, 3),
		"[1,NULL NULL,3] 0": save(t, "other", batch.Field{Name: "m", Type: batch.Int}, 3),
		"[1,NULL 5,3] 0":    save(t, "n=5/other", batch.Field{Name: "m", Type: batch.Int}, 3),
		"n=x/other: its folder gives n the value \"x\"":   save(t, "n=x/other", batch.Field{Name: "m", Type: batch.Int}, 3),
		"the column n is date in day but int in earlier":  save(t, "day", batch.Field{Name: "n", Type: batch.Date}, 3),
		"cut: damaged Parquet file: it has no footer, so": cut,
	} {
		set, _, err := Discover(t.Context(), []*File{whole(), other})
		got := fmt.Sprint(err)
		if err == nil {
			got = read(t, set, "")
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
