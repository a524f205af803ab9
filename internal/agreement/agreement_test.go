//go:build cgo

package agreement

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/filter"
	"logkiln/internal/scan"
)

var seeds = flag.Uint64("seeds", 8, "how many sets of random rows to try")

func TestAgreesWithDuckDB(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed, []int{1, 40, 700, 7000}[seed%4], []int{20, 5000}[seed/4%2])
			for range 12 {
				w.checkWhere(w.condition(w.IntN(4)))
				w.checkTop(w.query(), pick(w.Rand, int64(1), 4<<20, 1<<30))
			}
		})
	}
}

func TestAgreesPastItsMemory(t *testing.T) {
	w := newWorld(t, 1, 60_000, 1<<20)
	distinct := aggregate.Measure{Kind: aggregate.Distinct, Field: "page"}
	w.checkTop(aggregate.Query{By: []string{"page", "large"}, Measures: []aggregate.Measure{{Kind: aggregate.Max, Field: "time"}}}, 1)
	w.checkTop(aggregate.Query{Per: []string{"large"}, By: []string{"word"}, Measures: []aggregate.Measure{distinct}, Limit: 1}, 1)
}

func (w *world) query() aggregate.Query {
	keys := slices.Clone(fields)
	w.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	per := pick(w.Rand, 0, 0, 1, 2)
	q := aggregate.Query{Per: keys[:per], By: keys[per : per+w.IntN(4)], Limit: pick(w.Rand, 0, 1, 3, 10)}
	for range w.IntN(4) {
		m := aggregate.Measure{Kind: pick(w.Rand, aggregate.Sum, aggregate.Avg, aggregate.Max, aggregate.Min, aggregate.Distinct)}
		switch m.Field = pick(w.Rand, "small", "large", "ratio"); {
		case m.Kind == aggregate.Distinct:
			m.Field = pick(w.Rand, fields...)
		case m.Kind != aggregate.Sum && m.Kind != aggregate.Avg && w.IntN(2) == 0:
			m.Field = pick(w.Rand, "time", "date")
		}
		if !slices.Contains(q.Measures, m) {
			q.Measures = append(q.Measures, m)
		}
	}
	if len(q.Measures) > 0 {
		q.Sort = pick(w.Rand, "", "count", pick(w.Rand, q.Measures...).Name())
	}
	return q
}

// topSQL says in SQL what the manual says of top.
func topSQL(q aggregate.Query, where string) string {
	keys := slices.Concat(q.Per, q.By)
	selected := append(slices.Clone(keys), "count(*) AS count")
	for _, m := range q.Measures {
		form := map[aggregate.Kind]string{
			aggregate.Sum: "sum(%s)", aggregate.Avg: "avg(%s)", aggregate.Max: "max(%s)", aggregate.Min: "min(%s)", aggregate.Distinct: "count(DISTINCT %s)",
		}[m.Kind]
		selected = append(selected, fmt.Sprintf(form, m.Field)+" AS "+m.Name())
	}
	rank := "count"
	if q.Sort != "" {
		rank = q.Sort
	} else if len(q.Measures) > 0 {
		rank = q.Measures[0].Name()
	}
	order := append([]string{rank + " DESC NULLS LAST"}, q.By...)
	return fmt.Sprintf(`FROM (SELECT %s FROM logs WHERE %s GROUP BY ALL)
		QUALIFY row_number() OVER (PARTITION BY %s ORDER BY %s) <= %d OR %[5]d = 0 ORDER BY %s`,
		strings.Join(selected, ", "), where, strings.Join(append([]string{"true"}, q.Per...), ", "), strings.Join(order, ", "),
		q.Limit, strings.Join(slices.Concat(q.Per, order), ", "))
}

func (w *world) selectRows(input *scan.Input, fields []string, where condition) *scan.Scan {
	w.t.Helper()
	parsed, err := filter.Parse(where.ours)
	check(w.t, err)
	rows, err := input.Select(scan.Request{Fields: fields, Where: parsed})
	if err != nil {
		w.t.Fatalf("%s: %v", where.ours, err)
	}
	return rows
}

func (w *world) checkTop(q aggregate.Query, memory int64) {
	where := same("n >= 0")
	if w.IntN(2) == 0 && len(w.rows) < 10_000 {
		where = w.condition(1)
	}
	input, threads, how := w.open()
	rows := w.selectRows(input, q.Fields(), where)
	results, release, err := aggregate.Run(w.t.Context(), rows, []aggregate.Query{q}, aggregate.Options{Memory: memory, Threads: threads})
	check(w.t, err)
	got := w.ours(results[0].Rows)
	check(w.t, release())
	w.compare(got, topSQL(q, where.theirs), fmt.Sprint(how, ", memory ", memory))
}

func (w *world) checkWhere(where condition) {
	input, _, how := w.open()
	rows := w.selectRows(input, append([]string{"n"}, fields...), where)
	got := w.ours(rows)
	query := "FROM logs WHERE " + where.theirs + " ORDER BY n"
	// Parquet files have their rows in another order.
	if files := input.Locations(); input.Plan().Stored != nil {
		query = fmt.Sprintf("SELECT logs.* FROM logs JOIN (SELECT n, filename, file_row_number FROM read_parquet(['%s'])) USING (n) WHERE %s ORDER BY filename, file_row_number",
			strings.Join(files, "', '"), where.theirs)
	}
	w.compare(got, query, how)
	if counts := rows.Summary().Counts; counts.Kept != int64(len(got)) || counts.Kept+counts.Filtered != int64(len(w.rows)) || counts.Read != counts.Kept+counts.Filtered+counts.Skipped {
		w.t.Errorf("%s: %+v for %d of %d rows", how, counts, len(got), len(w.rows))
	}
}

// spell writes a value so that equal ones are equal text. Means may differ in their last bits.
func spell(value any) string {
	switch value := value.(type) {
	case string:
		return strconv.Quote(value)
	case float64:
		return strconv.FormatFloat(value+0, 'g', 13, 64)
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

func (w *world) ours(stream batch.Stream) (lines []string) {
	rows, err := batch.Collect(w.t.Context(), stream)
	check(w.t, err)
	for row := range rows.Rows {
		var line string
		for _, c := range rows.Columns {
			var value any
			switch {
			case c.Null[row]:
			case c.Type == batch.Text:
				value = c.Text[row]
			case c.Type == batch.Float:
				value = c.Float[row]
			case c.Type == batch.Bool:
				value = c.Int[row] == 1
			case c.Type == batch.Time:
				value = time.UnixMicro(c.Int[row])
			case c.Type == batch.Date:
				value = time.UnixMicro(c.Int[row] * clock.Day)
			default:
				value = c.Int[row]
			}
			line += spell(value) + " "
		}
		lines = append(lines, line)
	}
	return lines
}

func (w *world) compare(got []string, query, how string) {
	w.t.Helper()
	rows, err := w.db.Query(query)
	if err != nil {
		w.t.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	names, _ := rows.Columns()
	values, targets := make([]any, len(names)), make([]any, len(names))
	for i := range targets {
		targets[i] = &values[i]
	}
	var want []string
	for rows.Next() {
		check(w.t, rows.Scan(targets...))
		var line string
		for _, value := range values {
			line += spell(value) + " "
		}
		want = append(want, line)
	}
	check(w.t, rows.Err())
	got, want = append(got, "the end"), append(want, "the end")
	for i := range want {
		if got[i] != want[i] {
			w.t.Errorf("%s\n%s\nrow %d is %s\nDuckDB has %s", query, how, i, got[i], want[i])
			return
		}
	}
}
