package aggregate_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
)

var schema = batch.Schema{Zone: time.UTC, Fields: []batch.Field{
	{Name: "id", Type: batch.Int},
	{Name: "ratio", Type: batch.Float},
	{Name: "took", Type: batch.Duration},
	{Name: "ok", Type: batch.Bool},
	{Name: "path", Type: batch.Text},
	{Name: "city", Type: batch.Text},
	{Name: "visitor", Type: batch.Text},
}}

const numberFields = 4

func pickOne[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// valueOf returns the n-th value of a type. Texts lie on both sides of every length that matters.
func valueOf(of batch.Type, n int) any {
	switch of {
	case batch.Text:
		if odd := []string{"", "\x00", "a", "a\x00", "a\x00\x01", "广西壮族自治区", "null", strings.Repeat("x", 9000)}; n < len(odd) {
			return odd[n]
		}
		return strings.Repeat("/", []int{0, 3, 6, 12, 13, 14, 21, 130}[n%8]) + fmt.Sprint(n/8)
	case batch.Float:
		if odd := []float64{0, math.Copysign(0, -1), 0.1, -1e15}; n < len(odd) {
			return odd[n]
		}
		if n >= 300 && n < 303 {
			return []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[n-300]
		}
		return float64(n-20) / 7
	case batch.Bool:
		return int64(n % 2)
	}
	if n < 200 {
		return int64(n - 3)
	}
	return int64(n) * 1_000_003
}

func randomRows(r *rand.Rand, n int) []row {
	rows := make([]row, n)
	for _, field := range schema.Fields {
		values, nulls := pickOne(r, 1, 5, 40, 400, 100_000), pickOne(r, 0, 0, 0.1, 0.1, 0.9)
		for i := range rows {
			var value any
			if r.Float64() >= nulls {
				value = valueOf(field.Type, r.IntN(1+r.IntN(values)))
			}
			rows[i] = append(rows[i], value)
		}
	}
	return rows
}

// batchOf gives text columns codes from dicts, if that is not nil.
func batchOf(fields []batch.Field, rows []row, dicts []batch.Dict) *batch.Batch {
	b := batch.New(fields)
	b.Rows = len(rows)
	for c, column := range b.Columns {
		column.Resize(len(rows))
		if dicts != nil && column.Type == batch.Text {
			column.Dict, column.Codes = &dicts[c], make([]uint32, len(rows))
		}
		for i, r := range rows {
			switch value := r[c].(type) {
			case nil:
				column.SetNull(i)
			case int64:
				column.Int[i] = value
			case float64:
				column.Float[i] = value
			case string:
				if column.Text[i] = value; dicts != nil {
					// Later values are repeated, as a Dict allows.
					code := slices.Index(dicts[c].Values[:min(len(dicts[c].Values), 30)], value)
					if code < 0 {
						code, dicts[c].Values = len(dicts[c].Values), append(dicts[c].Values, value)
					}
					column.Codes[i] = uint32(code)
				}
			}
		}
	}
	return b
}

var wheres = map[string]func(row) bool{
	"id > 0":       func(r row) bool { return r[0] != nil && r[0].(int64) > 0 },
	"city IS NULL": func(r row) bool { return r[5] == nil },
}

func randomQuery(t *testing.T, r *rand.Rand, rows []row) (aggregate.Query, answer) {
	names := schema.Names()
	r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	per := pickOne(r, 0, 0, 0, 1, 1, 2)
	q := aggregate.Query{Per: names[:per], By: names[per:][:r.IntN(4)], Limit: pickOne(r, 0, 1, 3, 10, 500), ByKey: r.IntN(8) == 0}
	for i := range r.IntN(4) {
		m := aggregate.Measure{Kind: aggregate.Distinct, Field: pickOne(r, names...), As: fmt.Sprint("m", i)}
		if r.IntN(2) == 0 {
			m.Kind, m.Field = aggregate.Kind(r.IntN(4)), schema.Fields[r.IntN(numberFields)].Name
		}
		q.Measures = append(q.Measures, m)
	}
	result, err := q.Schema(schema)
	must(t, err)
	q.Sort = pickOne(r, "", pickOne(r, result.Names()...))
	if where := pickOne(r, "", "", "id > 0", "city IS NULL"); where != "" {
		q.Where, err = filter.Parse(where)
		must(t, err)
		rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !wheres[where](r) })
	}
	return q, reference(q, schema, rows)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSet(t testing.TB, input batch.Schema, queries []aggregate.Query, options aggregate.Options) *aggregate.Set {
	t.Helper()
	set, err := aggregate.New(input, queries, options)
	must(t, err)
	t.Cleanup(func() { must(t, set.Close()) })
	return set
}

// fedSet returns a set that was given the rows in batches of random sizes, under a random budget.
func fedSet(t *testing.T, r *rand.Rand, queries []aggregate.Query, rows []row) *aggregate.Set {
	return feed(t, r, queries, rows, aggregate.Options{Memory: pickOne[int64](r, 20<<10, 200<<10, 2<<20, 0), Threads: 1 + r.IntN(4)})
}

func feed(t *testing.T, r *rand.Rand, queries []aggregate.Query, rows []row, options aggregate.Options) *aggregate.Set {
	set := newSet(t, schema, queries, options)
	shares, dicts := make([][]*batch.Batch, options.Threads), make([][]batch.Dict, options.Threads)
	for len(rows) > 0 {
		n, thread := min(len(rows), r.IntN(pickOne(r, 10, 1500))), r.IntN(options.Threads)
		if r.IntN(3) == 0 {
			dicts[thread] = pickOne(r, nil, make([]batch.Dict, len(schema.Fields)))
		}
		shares[thread], rows = append(shares[thread], batchOf(schema.Fields, rows[:n], dicts[thread])), rows[n:]
	}
	var group errgroup.Group
	for _, share := range shares {
		group.Go(func() error { return batch.Of(schema, share...).Run(t.Context(), set) })
	}
	must(t, group.Wait())
	return set
}

func answersOf(t testing.TB, set *aggregate.Set) (answers []answer) {
	t.Helper()
	results, err := set.Results(t.Context())
	must(t, err)
	for _, result := range results {
		rows, err := batch.Collect(t.Context(), result.Rows)
		must(t, err)
		answers = append(answers, answer{rowsOf(rows), result.Groups, result.Total})
	}
	return answers
}

func check(t *testing.T, q aggregate.Query, got, want answer) {
	t.Helper()
	if got.groups != want.groups || ascending(got.total, want.total) != 0 || len(got.rows) != len(want.rows) {
		t.Fatalf("%+v: got %d rows of %d groups, total %v; want %d of %d, total %v",
			q, len(got.rows), got.groups, got.total, len(want.rows), want.groups, want.total)
	}
	for i := range want.rows {
		if compareRows(got.rows[i], want.rows[i]) != 0 {
			t.Fatalf("%+v: row %d is %.40v, want %.40v", q, i, got.rows[i], want.rows[i])
		}
	}
}

// forRandomCases checks the set that compute returns against the reference.
func forRandomCases(t *testing.T, cases int, compute func(*testing.T, *rand.Rand, []aggregate.Query, []row) *aggregate.Set) {
	for seed := range cases {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), uint64(cases)))
			rows := randomRows(r, pickOne(r, 0, 1, 30, 600, 600, 3000))
			queries, want := make([]aggregate.Query, 1+r.IntN(4)), make([]answer, 4)
			for i := range queries {
				queries[i], want[i] = randomQuery(t, r, rows)
			}
			for i, got := range answersOf(t, compute(t, r, queries, rows)) {
				check(t, queries[i], got, want[i])
			}
		})
	}
}

func TestAgreesWithReference(t *testing.T) { forRandomCases(t, 100, fedSet) }

func TestShuffleGivesTheLocalAnswer(t *testing.T) {
	forRandomCases(t, 40, func(t *testing.T, r *rand.Rand, queries []aggregate.Query, rows []row) *aggregate.Set {
		reducers := make([]*aggregate.Set, 1+r.IntN(5))
		for i := range reducers {
			reducers[i] = fedSet(t, r, queries, nil)
		}
		for split := range slices.Chunk(rows, 1+len(rows)/3) {
			must(t, fedSet(t, r, queries, split).Export(t.Context(), len(reducers), func(partition int, block []byte) error {
				return reducers[partition].Import(block)
			}))
		}
		client := fedSet(t, r, queries, nil)
		for _, reducer := range reducers {
			must(t, reducer.ExportTop(t.Context(), client.Import))
		}
		return client
	})
}

func TestSortKeepsEveryRow(t *testing.T) {
	for seed := range 10 {
		r := rand.New(rand.NewPCG(uint64(seed), 4))
		rows := randomRows(r, seed*100)
		rows = append(rows, rows[:seed]...)
		options := aggregate.Options{Memory: pickOne[int64](r, 20<<10, 0), Threads: 2}
		sorted, release, err := aggregate.Sort(t.Context(), batch.Of(schema, batchOf(schema.Fields, rows, nil)), options)
		must(t, err)
		got, err := batch.Collect(t.Context(), sorted)
		must(t, errors.Join(err, release()))
		slices.SortFunc(rows, compareRows)
		check(t, aggregate.Query{}, answer{rows: rowsOf(got)}, answer{rows: rows})
	}
}

func TestSmallKeysThatGrow(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	rows := make([]row, 8000)
	for i := range rows {
		id := pickOne[any](r, int64(r.IntN(1+i/300)), int64(r.IntN(1+i/300)), nil, int64(i/7000*pickOne(r, -1, 1<<31-1, 1<<32)))
		rows[i] = row{id, nil, int64(i), pickOne[any](r, nil, int64(0), int64(1)), nil, valueOf(batch.Text, r.IntN(1+i/1200)), nil}
	}
	var queries []aggregate.Query
	for _, by := range [][]string{{"id"}, {"id", "city"}, {"city", "ok", "id"}} {
		queries = append(queries, aggregate.Query{By: by, Measures: of(aggregate.Max, "took")})
	}
	set, dicts := newSet(t, schema, queries, aggregate.Options{Threads: 1}), make([]batch.Dict, len(schema.Fields))
	worker := set.NewWorker()
	for some := range slices.Chunk(rows, 300) {
		must(t, worker.Write(batchOf(schema.Fields, some, dicts)))
	}
	for i, got := range answersOf(t, set) {
		check(t, queries[i], got, reference(queries[i], schema, rows))
	}
}

func TestSequencesSurviveTheShuffle(t *testing.T) {
	for seed := range 14 {
		r := rand.New(rand.NewPCG(uint64(seed), 6))
		rows, first := randomRows(r, 1000), seed%len(schema.Fields)
		names := schema.Names()
		q := aggregate.Query{By: slices.Concat(names[first:], names[:first])[:3], Sequences: true}
		queries := []aggregate.Query{q}
		reducer, client := fedSet(t, r, queries, nil), fedSet(t, r, queries, nil)
		must(t, fedSet(t, r, queries, rows).Export(t.Context(), 1, func(_ int, block []byte) error { return reducer.Import(block) }))
		must(t, reducer.ExportTop(t.Context(), client.Import))
		got := answersOf(t, client)[0].rows
		runs := slices.CompactFunc(slices.Clone(got), func(a, b row) bool { return ascending(a[0], b[0]) == 0 })
		if want := reference(aggregate.Query{By: q.By[:1]}, schema, rows).groups; int64(len(runs)) != want {
			t.Fatalf("seed %d: %d keys came in %d runs", seed, want, len(runs))
		}
		for i := 1; i < len(got); i++ {
			if ascending(got[i-1][0], got[i][0]) == 0 && ascending(got[i-1][1], got[i][1]) > 0 {
				t.Fatalf("seed %d: row %d is out of order", seed, i)
			}
		}
		slices.SortFunc(got, compareRows)
		check(t, q, answer{rows: got}, answer{rows: reference(aggregate.Query{By: q.By, ByKey: true}, schema, rows).rows})
	}
}
