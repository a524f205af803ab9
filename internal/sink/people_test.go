package sink

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/display"
)

func shown(t *testing.T, screen display.Screen, tables ...filledTable) string {
	t.Helper()
	var out strings.Builder
	if err := writeForPeople(t.Context(), &out, screen, true, tables); err != nil {
		t.Fatal(err)
	}
	return "\n" + out.String()
}

func ranked(table filledTable, total float64, groups int64, per ...string) filledTable {
	table.RankedBy, table.Total, table.Groups, table.Per = countColumn, total, groups, per
	return table
}

func smallReport() []filledTable {
	var minutes []any
	for i, count := range []int{5, 20, 0, 40, 34} {
		minutes = append(minutes, morning-2*clock.Second+int64(i)*clock.Minute, count)
	}
	return []filledTable{
		rowsOf("totals", "count:int visitors:int traffic:bytes", 1217, 683, 3145836),
		ranked(rowsOf("timeline", "time:time count:int", append(minutes, morning+400*clock.Day, 1, nil, 2)...), 102, 0),
		ranked(rowsOf("city", "city:text id:int count:int", "深圳市", 12552, 1000, "深圳市", 7, 250, nil, 7, 1), 2000, 9, "city"),
		ranked(rowsOf("url", "url:text count:int", "/"+strings.Repeat("长", 60), 2, "NULL", 1, "", 1, "\x1b[2J", 1), 5, 4),
		rowsOf("empty", "a:text count:int"),
	}
}

func TestReport(t *testing.T) {
	same(t, shown(t, display.Screen{Width: 60}, smallReport()...), `
totals
  count    visitors    traffic
  1,217    683         3.1 MB

timeline  count per minute
   40                    █████ ▂▂▂▂▂
                         █████ █████
             ▄▄▄▄▄       █████ █████
             █████       █████ █████
    0  ▅▅▅▅▅ █████       █████ █████
       2016-11-10 00:01         00:05
  3 more with no time, or far from the rest; --panel
  timeline shows all

city  top 3 of 9
  city       id  count   share
  深圳市  12552  1,000   50.0%  ████████████████████████
              7    250   12.5%  ██████

  NULL        7      1    0.1%  ▏

url
  url                                count   share
  /长长长长长长长长长长长长长长长…       2   40.0%  ████████
  "NULL"                                 1   20.0%  ████
  ""                                     1   20.0%  ████
  \x1b[2J                                1   20.0%  ████

empty
  no rows
`)
}

func TestEveryLineFitsTheTerminal(t *testing.T) {
	for width := 24; width < 200; width++ {
		for line := range strings.Lines(shown(t, display.Screen{Width: width}, smallReport()...)) {
			if display.Width(strings.TrimSuffix(line, "\n")) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
	}
}

func TestColorOnlyWhereAsked(t *testing.T) {
	plain, colored := shown(t, display.Screen{Width: 80}, smallReport()...), shown(t, display.Screen{Width: 80, Color: true}, smallReport()...)
	if strings.Contains(plain, "\x1b") || !strings.Contains(colored, "\x1b[1mtotals\x1b[0m") {
		t.Errorf("got %q and %q", plain, colored)
	}
}

func TestRowsAreExactAndWholeOutsideATerminal(t *testing.T) {
	table := rowsOf("", "id:int count:int traffic:bytes url:text", 12552, 1000, 3145836, strings.Repeat("x", 40))
	same(t, shown(t, display.Screen{}, table), "\n   id  count  traffic  url\n12552   1000  3145836  "+strings.Repeat("x", 40)+"\n")
	same(t, shown(t, display.Screen{Width: 30}, table), `
id       12552
count    1000
traffic  3145836
url      xxxxxxxxxxxxxxxxxxxxx
         xxxxxxxxxxxxxxxxxxx
`)
}

func TestOverviewShowsTheLargestGroups(t *testing.T) {
	var values []any
	for i := range 20 {
		values = append(values, fmt.Sprint("city", i), 7, i)
	}
	city := ranked(rowsOf("city", "city:text id:int count:int", values...), 0, 20, "city")
	totals := smallReport()[0]
	if out := shown(t, display.Screen{Width: 80}, totals, city); !strings.Contains(out, "city19") || strings.Contains(out, "city14") ||
		!strings.Contains(out, "and 15 more values of city; --panel city shows all") {
		t.Error(out)
	}
	for _, out := range []string{shown(t, display.Screen{Width: 80}, city), shown(t, display.Screen{}, totals, city)} {
		if !strings.Contains(out, "city0") {
			t.Error(out)
		}
	}
}

func TestLongOutputStreams(t *testing.T) {
	var out strings.Builder
	table, row := rowsOf("", "n:int"), rowsOf("", "n:int", 1)
	table.Rows = batch.Serial{Columns: table.Schema, Produce: func(ctx context.Context, yield func(*batch.Batch) error) error {
		for range heldRows {
			if err := batch.Each(ctx, row.Rows, yield); err != nil {
				return err
			}
		}
		same(t, out.String(), "n\n"+strings.Repeat("1\n", heldRows))
		return batch.Each(ctx, rowsOf("", "n:int", 12345).Rows, yield)
	}}
	if err := writeForPeople(t.Context(), &out, display.Screen{}, true, []filledTable{table}); err != nil || !strings.HasSuffix(out.String(), "\n12345\n") {
		t.Errorf("a late, wide number was cut; %v", err)
	}
}

func TestKeyAfterTheCountAndFraction(t *testing.T) {
	table := ranked(rowsOf("", "count:int id:int rate:float", 1217, 12552, 0.7059), 0, 1)
	table.Schema.Fields[2].Fraction = true
	same(t, shown(t, display.Screen{Width: 24}, table), "\ncount     id   rate\n1,217  12552  70.6%\n")
}
