package visits_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/format"
	"logkiln/internal/usage"
	"logkiln/internal/visits"
)

const second = int64(time.Second / time.Microsecond)

var (
	schema = batch.Schema{Zone: time.UTC, Fields: []batch.Field{
		{Name: "visitor", Type: batch.Text},
		{Name: "time", Type: batch.Time},
		{Name: "path", Type: batch.Text},
		{Name: "city", Type: batch.Text},
		{Name: "page_view", Type: batch.Bool},
	}}
	roles = format.Roles{Time: "time", URL: "path", PageView: "page_view"}
)

// null stands for NULL text, and sorts last as NULL does.
const null = "~"

// hit is a row of the log. A negative second stands for a NULL time.
type hit struct {
	visitor    string
	second     int64
	path, city string
	view       bool
}

func pickOne[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomHits(r *rand.Rand) []hit {
	hits := make([]hit, pickOne(r, 0, 1, 40, 400, 2500))
	visitors := pickOne(r, 1, 7, 300)
	seconds := max(len(hits)/visitors*pickOne(r, 1, 1, 10), 2) / 2
	for i := range hits {
		n := r.IntN(visitors)
		hits[i] = hit{
			visitor: strings.Repeat("v", []int{1, 20, 200}[n%3]) + fmt.Sprint(n),
			second:  int64(r.IntN(seconds)),
			path:    pickOne(r, "/a", "/b", "/c", "/a/long/way/from/the/home/page", null),
			city:    pickOne(r, "a", "b", null),
			view:    r.IntN(5) > 0,
		}
		switch r.IntN(50) {
		case 0:
			hits[i].visitor = null
		case 1:
			hits[i].second = -1
		}
	}
	return hits
}

func logOf(hits []hit) batch.Stream {
	var batches []*batch.Batch
	for some := range slices.Chunk(hits, 333) {
		b := batch.New(schema.Fields)
		b.Rows = len(some)
		for _, column := range b.Columns {
			column.Resize(b.Rows)
		}
		for i, h := range some {
			for column, text := range map[int]string{0: h.visitor, 2: h.path, 3: h.city} {
				if b.Columns[column].Text[i] = text; text == null {
					b.Columns[column].SetNull(i)
				}
			}
			if b.Columns[1].Int[i] = h.second * second; h.second < 0 {
				b.Columns[1].SetNull(i)
			}
			b.Columns[4].Int[i] = map[bool]int64{true: 1}[h.view]
		}
		batches = append(batches, b)
	}
	return batch.Of(schema, batches...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type runner interface {
	Run(ctx context.Context, log batch.Stream, options aggregate.Options) (batch.Stream, func() error, error)
}

// check compares the result, a line a row, under a random budget.
func check(t *testing.T, r *rand.Rand, job runner, hits []hit, want []string) {
	t.Helper()
	options := aggregate.Options{Memory: pickOne[int64](r, 60<<10, 1<<20, 1<<30), Threads: 1 + r.IntN(3)}
	stream, release, err := job.Run(t.Context(), logOf(hits), options)
	must(t, err)
	b, err := batch.Collect(t.Context(), stream)
	must(t, err)
	must(t, release())
	if b.Rows != len(want) {
		t.Fatalf("got %d rows, want %d", b.Rows, len(want))
	}
	for i := range want {
		var values []any
		for _, column := range b.Columns {
			switch {
			case column.Null[i]:
				values = append(values, null)
			case column.Type == batch.Text:
				values = append(values, column.Text[i])
			case column.Type == batch.Float:
				values = append(values, column.Float[i])
			default:
				values = append(values, column.Int[i])
			}
		}
		if got := line(values...); got != want[i] {
			t.Fatalf("row %d is %s, want %s", i, got, want[i])
		}
	}
}

func line(values ...any) string { return strings.TrimSpace(fmt.Sprintln(values...)) }

// byVisitor returns each visitor's hits by time, path and city.
func byVisitor(hits []hit, keep func(hit) bool) map[string][]hit {
	all := map[string][]hit{}
	for _, h := range hits {
		if h.visitor != null && h.second >= 0 && keep(h) {
			all[h.visitor] = append(all[h.visitor], h)
		}
	}
	for _, some := range all {
		slices.SortFunc(some, func(a, b hit) int {
			return cmp.Or(cmp.Compare(a.second, b.second), cmp.Compare(a.path, b.path), cmp.Compare(a.city, b.city))
		})
	}
	return all
}

func TestSessionsAgreeWithReference(t *testing.T) {
	for seed := range 80 {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		hits, gap, allRows := randomHits(r), pickOne[int64](r, 0, 1, 3, 20), r.IntN(2) == 0
		var cut [][]hit
		for _, some := range byVisitor(hits, func(h hit) bool { return h.view || allRows }) {
			for i, h := range some {
				if i == 0 || h.second-some[i-1].second > gap {
					cut = append(cut, nil)
				}
				cut[len(cut)-1] = append(cut[len(cut)-1], h)
			}
		}
		slices.SortFunc(cut, func(a, b []hit) int {
			return cmp.Or(cmp.Compare(a[0].second, b[0].second), cmp.Compare(a[0].visitor, b[0].visitor))
		})
		var want []string
		for _, visit := range cut {
			entry, exit := visit[0], visit[len(visit)-1]
			want = append(want, line(entry.visitor, entry.second*second, exit.second*second, (exit.second-entry.second)*1e9,
				len(visit), map[bool]int{true: 1}[len(visit) == 1], entry.path, exit.path, entry.city))
		}
		plan, err := visits.NewPlan(schema, roles, visits.Options{Gap: time.Duration(gap) * time.Second, AllRows: allRows, Details: []string{"city"}})
		must(t, err)
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { check(t, r, plan, hits, want) })
	}
}

var steps = map[string]func(hit) bool{
	"path = '/a'":     func(h hit) bool { return h.path == "/a" },
	"path = '/b'":     func(h hit) bool { return h.path == "/b" },
	"path LIKE '/a%'": func(h hit) bool { return strings.HasPrefix(h.path, "/a") },
	"city = 'a'":      func(h hit) bool { return h.city == "a" },
}

// furthest tries every way to go on from the hits that were taken as the first steps.
func furthest(hits []hit, conditions []string, within int64, taken []int) int {
	best := len(taken)
	for i, h := range hits {
		if best == len(conditions) {
			break
		}
		inTime := len(taken) == 0 || h.second >= hits[taken[len(taken)-1]].second && (within == 0 || h.second-hits[taken[0]].second <= within)
		if inTime && steps[conditions[len(taken)]](h) && !slices.Contains(taken, i) {
			best = max(best, furthest(hits, conditions, within, append(taken, i)))
		}
	}
	return best
}

func rate(part, whole int) any {
	if whole == 0 {
		return null
	}
	return fmt.Sprintf("%.4g", float64(part)/float64(whole))
}

func TestFunnelAgreesWithReference(t *testing.T) {
	for seed := range 150 {
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		// The scan has applied the funnel's Where.
		hits := slices.DeleteFunc(randomHits(r), func(h hit) bool { return h.visitor == null || h.second < 0 })
		within, split := pickOne[int64](r, 0, 1, 2, 10), r.IntN(2) == 0
		options := visits.FunnelOptions{Within: time.Duration(within) * time.Second}
		var conditions []string
		for range 2 + r.IntN(4) {
			conditions = append(conditions, pickOne(r, slices.Sorted(maps.Keys(steps))...))
			step, err := filter.Parse(conditions[len(conditions)-1])
			must(t, err)
			options.Steps = append(options.Steps, step)
		}
		reached := map[string]*[6]int{"": {}}
		if split {
			options.By, reached = []string{"city"}, map[string]*[6]int{}
		}
		for _, some := range byVisitor(hits, func(hit) bool { return true }) {
			openings := slices.DeleteFunc(slices.Clone(some), func(h hit) bool { return !steps[conditions[0]](h) })
			for step := range furthest(some, conditions, within, nil) {
				var city string
				if split {
					city = slices.MinFunc(openings, func(a, b hit) int { return cmp.Or(cmp.Compare(a.second, b.second), cmp.Compare(a.city, b.city)) }).city
				}
				reached[city] = cmp.Or(reached[city], new([6]int))
				reached[city][step]++
			}
		}
		var want []string
		for _, city := range slices.SortedFunc(maps.Keys(reached), func(a, b string) int { return cmp.Or(reached[b][0]-reached[a][0], cmp.Compare(a, b)) }) {
			for step, n := range reached[city][:len(conditions)] {
				values := []any{city, step + 1, conditions[step], n, rate(n, reached[city][0]), rate(n, reached[city][max(step-1, 0)])}
				want = append(want, line(values[1-len(options.By):]...))
			}
		}
		funnel, err := visits.NewFunnel(schema, roles, options)
		must(t, err)
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { check(t, r, funnel, hits, want) })
	}
}

func TestWrongUsage(t *testing.T) {
	refused := func(available batch.Schema, roles format.Roles, options visits.Options, want string) {
		t.Helper()
		if _, err := visits.NewPlan(available, roles, options); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want wrong usage with %q", err, want)
		}
	}
	refused(schema.With(schema.Fields[1:]), roles, visits.Options{}, "with --visitor")
	refused(schema, format.Roles{}, visits.Options{}, "with --time")
	refused(schema, roles, visits.Options{Subject: visits.Subject{Time: "path"}}, "path is of type text")
	refused(schema, roles, visits.Options{Page: "pth"}, `--page: unknown field "pth"; did you mean "path"?`)
	refused(schema, roles, visits.Options{Gap: -1}, "--gap cannot be negative")
}
