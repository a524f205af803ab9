package aggregate_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/usage"
)

func of(kind aggregate.Kind, field string) []aggregate.Measure {
	return []aggregate.Measure{{Kind: kind, Field: field}}
}

// numbers returns a stream of the integer fields a and b, with a row for each i below n.
func numbers(n int, values func(i int64) (a, b int64)) batch.Stream {
	fields := []batch.Field{{Name: "a", Type: batch.Int}, {Name: "b", Type: batch.Int}}
	return batch.Serial{Columns: schema.With(fields), Produce: func(_ context.Context, yield func(*batch.Batch) error) error {
		b := batch.New(fields)
		for start := 0; start < n; start += b.Rows {
			b.Rows = min(n-start, 4000)
			b.Columns[0].Resize(b.Rows)
			b.Columns[1].Resize(b.Rows)
			for i := range b.Rows {
				b.Columns[0].Int[i], b.Columns[1].Int[i] = values(int64(start + i))
			}
			if err := yield(b); err != nil {
				return err
			}
		}
		return nil
	}}
}

func answerOf(t *testing.T, rows batch.Stream, q aggregate.Query, options aggregate.Options) answer {
	t.Helper()
	set := newSet(t, rows.Schema(), []aggregate.Query{q}, options)
	must(t, rows.Run(t.Context(), set))
	return answersOf(t, set)[0]
}

func column(kind batch.Type, values ...any) batch.Stream {
	fields, rows := []batch.Field{{Name: "x", Type: kind}}, make([]row, len(values))
	for i, value := range values {
		rows[i] = row{value}
	}
	return batch.Of(schema.With(fields), batchOf(fields, rows, nil))
}

func TestFigures(t *testing.T) {
	figure := func(kind aggregate.Kind, input batch.Type, want any, values ...any) {
		t.Helper()
		r := rand.New(rand.NewPCG(1, 1))
		for range 10 {
			r.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
			got := answerOf(t, column(input, values...), aggregate.Query{Measures: of(kind, "x")}, aggregate.Options{})
			if ascending(got.rows[0][1], want) != 0 {
				t.Fatalf("%s of %v is %v, want %v", kind, values, got.rows[0][1], want)
			}
		}
	}
	const most, least = int64(math.MaxInt64), int64(math.MinInt64)
	figure(aggregate.Sum, batch.Int, nil)
	figure(aggregate.Distinct, batch.Text, int64(0), nil)
	figure(aggregate.Sum, batch.Int, most-2, most, most, most, least, least)
	figure(aggregate.Avg, batch.Int, float64(most), most, most, most, nil)
	figure(aggregate.Avg, batch.Int, float64(least), least, least)
	figure(aggregate.Sum, batch.Duration, 0.3, int64(1e8), int64(2e8))
	figure(aggregate.Sum, batch.Duration, 18e9, int64(9e18), int64(9e18))
	figure(aggregate.Avg, batch.Duration, least, least, least)
	figure(aggregate.Avg, batch.Duration, int64(-2), int64(-1), int64(-2))
	figure(aggregate.Max, batch.Int, least, least, nil)
	figure(aggregate.Min, batch.Int, most, most, nil)
	figure(aggregate.Sum, batch.Float, 1.0, slices.Repeat([]any{0.1}, 10)...)
	figure(aggregate.Sum, batch.Float, 1.5, 1e30, 1.5, -1e30)
	figure(aggregate.Sum, batch.Float, 0.0, 1e300, 1e-300, -1e300)
	figure(aggregate.Sum, batch.Float, math.MaxFloat64, math.MaxFloat64, math.MaxFloat64, -math.MaxFloat64)
	figure(aggregate.Sum, batch.Float, math.Inf(1), math.MaxFloat64, math.MaxFloat64)
	figure(aggregate.Sum, batch.Float, 1.5e-323, 5e-324, 1e-323)
	figure(aggregate.Sum, batch.Float, math.NaN(), math.Inf(1), math.Inf(-1), 1.0)
}

func TestOverflowFailsEvenInAGroupThatIsNotShown(t *testing.T) {
	rows := numbers(5, func(i int64) (a, b int64) { return i / 3, i / 3 * math.MaxInt64 })
	q := aggregate.Query{By: []string{"a"}, Measures: of(aggregate.Sum, "b"), Sort: "count", Limit: 1}
	_, _, err := aggregate.Run(t.Context(), rows, []aggregate.Query{q}, aggregate.Options{})
	if err == nil || !strings.HasPrefix(err.Error(), "sum_b is too large") {
		t.Fatal(err)
	}
}

func TestManyNumberKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var fields []batch.Field
	rows := make([]row, 500)
	for i := range 20 {
		fields = append(fields, batch.Field{Name: fmt.Sprint("n", i), Type: batch.Int})
		for j := range rows {
			rows[j] = append(rows[j], pickOne(r, []any{nil, int64(0), int64(-1)}[:1+i/13*2]...))
		}
	}
	input := schema.With(fields)
	q := aggregate.Query{By: input.Names()[:19], Measures: of(aggregate.Distinct, "n19"), Limit: 100}
	check(t, q, answerOf(t, batch.Of(input, batchOf(fields, rows, nil)), q, aggregate.Options{}), reference(q, input, rows))
}

func TestRepeatedKeysDoNotSpill(t *testing.T) {
	const groups, repeats = 150_000, 30
	rows := numbers(groups*repeats, func(i int64) (a, b int64) { return i % groups, 0 })
	options := aggregate.Options{Memory: 32 << 20, Threads: 1, TempDir: filepath.Join(t.TempDir(), "absent")}
	q := aggregate.Query{By: []string{"a"}, Limit: 1}
	check(t, q, answerOf(t, rows, q, options), answer{[]row{{int64(0), int64(repeats)}}, groups, groups * repeats})
}

func TestSpillLeavesNoFileToBeSeen(t *testing.T) {
	const n = 200_000
	rows, dir := numbers(n, func(i int64) (a, b int64) { return i * 7919 % n, i % 3 }), t.TempDir()
	queries := []aggregate.Query{{By: []string{"a"}}, {By: []string{"b"}, Measures: of(aggregate.Distinct, "a"), Limit: 1}}
	set := newSet(t, rows.Schema(), queries, aggregate.Options{Memory: 1 << 20, Threads: 2, TempDir: dir})
	must(t, rows.Run(t.Context(), set))
	got := answersOf(t, set)
	all := answer{groups: n, total: n}
	for i := range int64(n) {
		all.rows = append(all.rows, row{i, int64(1)})
	}
	check(t, queries[0], got[0], all)
	check(t, queries[1], got[1], answer{rows: []row{{int64(0), int64(n/3 + 1), int64(n/3 + 1)}}, groups: 3})
	if files, err := os.ReadDir(dir); err != nil || len(files) > 0 {
		t.Fatal(files, err)
	}
}

func TestSpillFailureNamesTheFolderAndTheFix(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "absent")
	rows := numbers(50_000, func(i int64) (a, b int64) { return i, 0 })
	_, _, err := aggregate.Run(t.Context(), rows, []aggregate.Query{{By: []string{"a"}}}, aggregate.Options{Memory: 1 << 20, TempDir: dir})
	if !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), dir) || !strings.Contains(err.Error(), "--memory") {
		t.Fatal(err)
	}
}

func TestCancel(t *testing.T) {
	rows := numbers(50_000, func(i int64) (a, b int64) { return i, 0 })
	set := newSet(t, rows.Schema(), []aggregate.Query{{By: []string{"a"}}}, aggregate.Options{})
	must(t, rows.Run(t.Context(), set))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := set.Results(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestHugeKeys(t *testing.T) {
	huge := strings.Repeat("x", 2<<20)
	q := aggregate.Query{By: []string{"x"}}
	got := answerOf(t, column(batch.Text, huge+"b", "a", huge, huge+"b"), q, aggregate.Options{Memory: 1 << 20})
	check(t, q, got, answer{[]row{{huge + "b", int64(2)}, {"a", int64(1)}, {huge, int64(1)}}, 3, 4})

	_, _, err := aggregate.Run(t.Context(), column(batch.Text, strings.Repeat(huge, 31)), []aggregate.Query{q}, aggregate.Options{})
	if err == nil || !strings.Contains(err.Error(), "over 60 MiB") {
		t.Fatal(err)
	}
}

func TestWrongQueries(t *testing.T) {
	refused := func(q aggregate.Query, want string) {
		t.Helper()
		if _, err := q.Schema(schema); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want wrong usage with %q", err, want)
		}
	}
	refused(aggregate.Query{By: []string{"pth"}}, `did you mean "path"?`)
	refused(aggregate.Query{Per: []string{"id"}, By: []string{"id"}}, "two columns named id")
	refused(aggregate.Query{Measures: of(aggregate.Sum, "path")}, "cannot take the sum of path, which is text")
	refused(aggregate.Query{Measures: of(aggregate.Sum, "id"), Sort: "sum"}, `did you mean "sum_id"?`)
	refused(aggregate.Query{Limit: -1}, "cannot show -1 rows")
}

func TestKeyNamedCount(t *testing.T) {
	q := aggregate.Query{By: []string{"count"}}
	result, err := q.Schema(schema.With([]batch.Field{{Name: "count"}}))
	if err != nil || !slices.Equal(result.Names(), []string{"count", "count_rows"}) || q.RankedBy() != "count_rows" {
		t.Fatal(result.Names(), q.RankedBy(), err)
	}
}

func TestQueryAsJSON(t *testing.T) {
	where, err := filter.Parse("id > 3")
	must(t, err)
	const want = `{"where":"id \u003e 3","by":["path"],"measures":[{"kind":"distinct","field":"visitor"}],"limit":5}`
	q := aggregate.Query{Where: where, By: []string{"path"}, Measures: of(aggregate.Distinct, "visitor"), Limit: 5}
	for range 2 {
		text, err := json.Marshal(q)
		if err != nil || string(text) != want {
			t.Fatal(string(text), err)
		}
		q = aggregate.Query{}
		must(t, json.Unmarshal(text, &q))
	}
}

func TestImportRefusesOtherBlocks(t *testing.T) {
	rows := numbers(10, func(i int64) (a, b int64) { return i, 0 })
	by := func(field string) *aggregate.Set {
		return newSet(t, rows.Schema(), []aggregate.Query{{By: []string{field}}}, aggregate.Options{})
	}
	mapper := by("a")
	must(t, rows.Run(t.Context(), mapper))
	var block []byte
	must(t, mapper.Export(t.Context(), 1, func(_ int, b []byte) error { block = slices.Clone(b); return nil }))
	must(t, by("a").Import(block))
	if by("b").Import(block) == nil {
		t.Error("took a block of another query")
	}
	for end := range block {
		if by("a").Import(block[:end]) == nil {
			t.Errorf("took a block cut to %d bytes", end)
		}
	}
}

func TestManyLongTextsFromSeveralThreads(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	rows := make([]row, 40_000)
	for i := range rows {
		rows[i] = row{nil, nil, nil, nil, fmt.Sprint("/a/path/that/is/too/long/for/a/cell/", r.IntN(20_000)), valueOf(batch.Text, r.IntN(7)), nil}
	}
	queries := []aggregate.Query{{By: []string{"path"}, Limit: 20}, {By: []string{"city"}, Measures: of(aggregate.Distinct, "path")}}
	want := []answer{reference(queries[0], schema, rows), reference(queries[1], schema, rows)}
	// In the smaller memory, the dictionary fills up half way.
	for _, memory := range []int64{8 << 20, 1 << 30} {
		for i, got := range answersOf(t, feed(t, r, queries, rows, aggregate.Options{Memory: memory, Threads: 3})) {
			check(t, queries[i], got, want[i])
		}
	}
}
