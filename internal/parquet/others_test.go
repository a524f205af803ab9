package parquet

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"logkiln/internal/batch"
)

// describe returns a line for each column: its name, type and values.
func describe(fields []batch.Field, rows *batch.Batch) string {
	var text strings.Builder
	for i, c := range rows.Columns {
		fmt.Fprintf(&text, "\n%s %s", fields[i].Name, c.Type)
		for row := range rows.Rows {
			switch {
			case c.Null[row]:
				text.WriteString(" NULL")
			case c.Type == batch.Text:
				fmt.Fprintf(&text, " <%s>", c.Text[row])
			case c.Type == batch.Float:
				fmt.Fprint(&text, " ", c.Float[row])
			default:
				fmt.Fprint(&text, " ", c.Int[row])
			}
		}
	}
	return text.String()
}

// The files were written from these values by Spark 4.1.2 and Polars 1.44.2.
func TestFilesOfOtherPrograms(t *testing.T) {
	const spark = `
city text <上海市> NULL <>
n int 1 NULL -1
time time 1478707262000000 NULL -1000000
price float 1.25 NULL -3
tags text <["a",null]> NULL <[]>
counts text <{"k":1}> NULL <{}>
to.port int 80 NULL NULL`
	const polars = `
city text <上海市> NULL <上海市>
n int 1 NULL 255
nothing int NULL NULL NULL
time time 1478707262000000 NULL 0
price float 1.25 NULL -3
tags text <["a",null]> NULL <[]>
to.port int 80 NULL NULL
ok bool 1 NULL 0`
	for name, want := range map[string]string{"spark-int96-snappy": spark, "spark-legacy-lz4": spark, "spark-v2-gzip": spark, "polars": polars} {
		file, rows, err := decode(t, must(os.ReadFile("testdata/"+name+".parquet")))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := describe(file.Fields(), rows); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
