package report_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/format"
	"logkiln/internal/report"
	"logkiln/internal/sink"
	"logkiln/internal/usage"
)

var (
	fields = []batch.Field{
		{Name: "minute", Type: batch.Time}, {Name: "visitor"}, {Name: "path"}, {Name: "bytes", Type: batch.Int, Bytes: true},
	}
	roles      = format.Roles{Time: "time"}
	definition = format.Report{
		Totals: []format.Measure{{Sum: "bytes"}, {Max: "bytes"}, {Avg: "duration"}},
		Panels: []format.Panel{
			{Name: "path", Title: "Paths", TitleZH: "路径", By: []string{"path"}},
			{Name: "host", By: []string{"host"}},
			{Name: "large", Where: "bytes > 1", By: []string{"path"}, Measures: []format.Measure{{Sum: "bytes"}}, All: true},
		},
	}
)

// testingT is what *testing.T and *rapid.T share.
type testingT interface {
	rapid.TB
	Context() context.Context
}

// logOf has a row for each time ("" is NULL). Row i has i bytes, and paths alternate.
func logOf(t testingT, zoneName string, times ...string) batch.Stream {
	t.Helper()
	zone, err := clock.LoadZone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	b := batch.New(fields)
	b.Rows = len(times)
	for _, column := range b.Columns {
		column.Resize(b.Rows)
	}
	for i, text := range times {
		stamp, err := clock.ReadStamp(text)
		b.Columns[0].Int[i] = clock.New(zone).Resolve(stamp)
		if err != nil {
			b.Columns[0].SetNull(i)
		}
		b.Columns[1].Text[i], b.Columns[2].Text[i], b.Columns[3].Int[i] = fmt.Sprint(i%3), []string{"/a", "/b"}[i%2], int64(i)
	}
	return batch.Of(batch.Schema{Fields: fields, Zone: zone}, b)
}

func run(t testingT, log batch.Stream, options report.Options) []sink.Result {
	t.Helper()
	r, err := report.New(definition, roles, log.Schema(), options)
	if err != nil {
		t.Fatal(err)
	}
	results, _, err := r.Run(t.Context(), log, aggregate.Options{Threads: 1, Memory: 64 << 20})
	if err != nil {
		t.Fatal(err)
	}
	for i, table := range r.Tables() {
		if got := results[i].Rows.Schema().Fields; !slices.Equal(got, table.Schema.Fields) {
			t.Fatalf("%s promised %v and has %v", table.Name, table.Schema.Fields, got)
		}
	}
	return results
}

func linesOf(t testingT, rows batch.Stream) []string {
	t.Helper()
	b, err := batch.Collect(t.Context(), rows)
	if err != nil {
		t.Fatal(err)
	}
	lines := []string{strings.Join(rows.Schema().Names(), " ")}
	for row := range b.Rows {
		var cells []string
		for _, column := range b.Columns {
			switch {
			case column.Null[row]:
				cells = append(cells, "NULL")
			case column.Type == batch.Text:
				cells = append(cells, column.Text[row])
			case column.Type == batch.Time:
				cells = append(cells, time.UnixMicro(column.Int[row]).In(rows.Schema().Zone).Format("2006-01-02T15:04Z07"))
			default:
				cells = append(cells, fmt.Sprint(column.Int[row]))
			}
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return lines
}

func TestPanels(t *testing.T) {
	log := logOf(t, "UTC", "2026-03-01 10:00", "2026-03-01 10:00", "2026-03-01 10:03", "2026-03-01 10:01", "")
	check := func(options report.Options, want ...string) {
		t.Helper()
		var got []string
		for _, result := range run(t, log, options) {
			got = append(got, strings.Join(linesOf(t, result.Rows), "; "))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v:\ngot  %q\nwant %q", options, got, want)
		}
	}
	check(report.Options{Limit: 1},
		"count visitors sum_bytes max_bytes; 5 3 10 4",
		"time count sum_bytes; 2026-03-01T10:00Z 2 1; 2026-03-01T10:01Z 1 3; 2026-03-01T10:02Z 0 0; 2026-03-01T10:03Z 1 2; NULL 1 4",
		"path count; /a 3",
		"path count sum_bytes; /a 2 6; /b 1 3")
	check(report.Options{Panels: []string{"path", "totals", "timeline"}, Per: []string{"path"}},
		"path count; /a 3; /b 2",
		"path count visitors sum_bytes max_bytes; /a 3 3 6 4; /b 2 2 4 3",
		"path time count sum_bytes; /a 2026-03-01T10:00Z 1 0; /a 2026-03-01T10:01Z 0 0; /a 2026-03-01T10:02Z 0 0; "+
			"/a 2026-03-01T10:03Z 1 2; /a NULL 1 4; /b 2026-03-01T10:00Z 1 1; /b 2026-03-01T10:01Z 1 3")
	check(report.Options{Panels: []string{"path"}, Per: []string{"visitor"}, Limit: 1}, "visitor path count; 0 /a 1; 1 /a 1; 2 /a 1")
	log = logOf(t, "UTC", "2026-03-01 10:00", "2026-03-01 10:05")
	check(report.Options{Panels: []string{"timeline"}, Per: []string{"minute"}},
		"minute time count sum_bytes; 2026-03-01T10:00Z 2026-03-01T10:00Z 1 0; 2026-03-01T10:05Z 2026-03-01T10:05Z 1 1")
	log = logOf(t, "UTC")
	check(report.Options{Panels: []string{"timeline", "path"}}, "time count sum_bytes", "path count")
}

func TestWrongUsage(t *testing.T) {
	check := func(options report.Options, want string) {
		t.Helper()
		_, err := report.New(definition, roles, logOf(t, "UTC").Schema(), options)
		if !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
	check(report.Options{Panels: []string{"paht"}}, `unknown panel "paht"; did you mean "path"?`)
	check(report.Options{Panels: []string{"host"}}, `unknown field "host"`)
	check(report.Options{Per: []string{"pth"}}, `--per: unknown field "pth"; did you mean "path"?`)
}

func TestTimelineBuckets(t *testing.T) {
	check := func(zone string, times []string, buckets int, want ...string) {
		t.Helper()
		got := linesOf(t, run(t, logOf(t, zone, times...), report.Options{Panels: []string{"timeline"}})[0].Rows)[1:]
		if len(got) != buckets || !strings.Contains(strings.Join(got, "; "), strings.Join(want, "; ")) {
			t.Errorf("%v: got %d buckets %q, want %d with %q", times, len(got), got, buckets, want)
		}
	}
	// The repeated hour has two buckets, the skipped one none, and a day of 25 hours is one.
	check("America/New_York", []string{"2026-10-31 12:00", "2026-11-01 01:30 -0400", "2026-11-01 01:30 -0500", "2026-11-02 12:00"}, 50,
		"2026-11-01T01:00-04 1 1", "2026-11-01T01:00-05 1 2", "2026-11-01T02:00-05 0 0")
	check("America/New_York", []string{"2026-03-07 12:00", "2026-03-09 12:00"}, 48, "2026-03-08T01:00-05 0 0", "2026-03-08T03:00-04 0 0")
	check("America/New_York", []string{"2026-10-01 00:00", "2026-10-15 00:00", "2026-11-01 00:10", "2026-11-01 23:50", "2026-11-02 00:00"}, 33,
		"2026-11-01T00:00-04 2 5", "2026-11-02T00:00-05 1 4")
	check("Asia/Kolkata", []string{"2026-03-01 10:10", "2026-03-03 10:50"}, 49, "2026-03-01T10:00+05 1 0")
	check("UTC", []string{"2026-01-01 10:00", "2026-12-31 10:00"}, 53, "2025-12-29T00:00Z 1 0", "2026-01-05T00:00Z 0 0")
	check("UTC", []string{"2020-01-31 10:00", "2023-12-31 10:00"}, 48, "2020-02-01T00:00Z 0 0", "2020-03-01T00:00Z 0 0")
	// Stray times keep their rows and leave the step alone.
	check("UTC", []string{"1970-01-01 00:00", "2026-03-01 10:00", "2026-03-01 10:02", "2099-01-01 00:00"}, 5,
		"1970-01-01T00:00Z 1 0", "2026-03-01T10:00Z 1 1", "2026-03-01T10:01Z 0 0", "2026-03-01T10:02Z 1 2", "2099-01-01T00:00Z 1 3")
}

func TestTimelineCountsEveryRowInItsBucket(t *testing.T) {
	zones := []string{"UTC", "Europe/London", "Australia/Lord_Howe", "America/Havana", "America/Sao_Paulo", "Pacific/Apia", "Asia/Kathmandu"}
	rapid.Check(t, func(t *rapid.T) {
		start := time.Date(2011, 1, 1, 0, 0, 0, 0, time.UTC).AddDate(0, 0, rapid.IntRange(0, 400).Draw(t, "day"))
		span := 1 << rapid.IntRange(0, 23).Draw(t, "span")
		var times []string
		for _, minute := range rapid.SliceOfN(rapid.IntRange(0, span), 1, 40).Draw(t, "minutes") {
			times = append(times, start.Add(time.Duration(minute)*time.Minute).Format(time.RFC3339))
		}
		log := logOf(t, rapid.SampledFrom(zones).Draw(t, "zone"), times...)
		timeline := run(t, log, report.Options{Panels: []string{"timeline"}})[0].Rows.(*report.Timeline)
		buckets, err := batch.Collect(t.Context(), timeline)
		if err != nil {
			t.Fatal(err)
		}
		rows, _ := batch.Collect(t.Context(), log)
		starts, want := buckets.Columns[0].Int, make([]int64, buckets.Rows)
		for _, minute := range rows.Columns[0].Int {
			after, _ := slices.BinarySearch(starts, minute+1)
			want[after-1]++
		}
		if !slices.IsSorted(starts) || !slices.Equal(buckets.Columns[1].Int, want) || buckets.Rows > 104 {
			t.Fatalf("got %q, want the counts %v", linesOf(t, timeline), want)
		}
	})
}

func TestPreviousSpan(t *testing.T) {
	zone, _ := clock.LoadZone("America/New_York")
	instant := func(text string) int64 {
		stamp, _ := clock.ReadStamp(text)
		return clock.New(zone).Resolve(stamp)
	}
	check := func(since, until, want string) {
		t.Helper()
		if got := (report.Span{Since: instant(since), Until: instant(until)}).Previous(zone); got != (report.Span{Since: instant(want), Until: instant(since)}) {
			t.Errorf("%s to %s: got %v, want from %s", since, until, time.UnixMicro(got.Since).In(zone), want)
		}
	}
	check("2026-03-01 10:00", "2026-03-01 12:30", "2026-03-01 07:30")
	check("2026-03-09", "2026-03-10", "2026-03-08") // a day of 23 hours
	check("2026-03-01", "2026-04-01", "2026-02-01")
}
