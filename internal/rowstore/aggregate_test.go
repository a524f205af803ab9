package rowstore_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/filter"
	"logkiln/internal/rowstore"
)

var narrowSchema = batch.Schema{Zone: time.UTC, Fields: []batch.Field{
	{Name: "word"}, {Name: "kind"}, {Name: "small", Type: batch.Int}, {Name: "flag", Type: batch.Bool},
	{Name: "minute", Type: batch.Time}, {Name: "took", Type: batch.Duration}, {Name: "wide", Type: batch.Int},
}}

// narrowRows has few values in a column, so that arrays hold the groups and rankings have ties.
func narrowRows(random *rand.Rand, rows int) *batch.Batch {
	b := batch.New(narrowSchema.Fields)
	b.Rows = rows
	for i, column := range b.Columns {
		column.Resize(rows)
		nulls := []float64{0, 0, 0.3, 1}[random.IntN(4)]
		for row := range rows {
			switch n := random.Int64N(40); {
			case random.Float64() < nulls:
				column.SetNull(row)
			case column.Type == batch.Text:
				column.Text[row] = fmt.Sprint(n*n%[]int64{1000, 3}[i], "词")[n%2:]
			default:
				column.Int[row] = []int64{2: n - 20, n % 2, (n - 3) * clock.Minute, n * 1e6, n << 40}[i]
			}
		}
	}
	return b
}

func randomQuery(random *rand.Rand) aggregate.Query {
	names := narrowSchema.Names()
	query := aggregate.Query{Limit: []int{0, 1, 3, 10}[random.IntN(4)], ByKey: random.IntN(5) == 0}
	for _, i := range random.Perm(len(names))[:random.IntN(4)] {
		query.By = append(query.By, names[i])
	}
	if len(query.By) > 1 && random.IntN(2) == 0 {
		query.Per, query.By = query.By[:1], query.By[1:]
	}
	measures := []aggregate.Measure{
		{Kind: aggregate.Sum, Field: "small"}, {Kind: aggregate.Sum, Field: "flag"}, {Kind: aggregate.Sum, Field: "took"}, {Kind: aggregate.Sum, Field: "wide"},
		{Kind: aggregate.Distinct, Field: "word"}, {Kind: aggregate.Distinct, Field: "minute"}, {Kind: aggregate.Max, Field: "small"},
	}
	for _, i := range random.Perm(len(measures))[:random.IntN(3)] {
		query.Measures = append(query.Measures, measures[i])
	}
	if random.IntN(2) == 0 {
		query.Sort = aggregate.CountColumn
	}
	if text := []string{"", "", "flag", "kind LIKE '1%'", "false"}[random.IntN(5)]; text != "" {
		query.Where = must(filter.Parse(text))
	}
	return query
}

func TestAggregateAgreesWithPackageAggregate(t *testing.T) {
	ctx, options := t.Context(), aggregate.Options{Memory: 256 << 20, Threads: 2}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		store := must(rowstore.New(narrowSchema, nil, []int64{1 << 20, 1 << 20, 1 << 20, 1000}[seed%4]))
		for range random.IntN(4) {
			if err := store.Append(ctx, batch.Of(narrowSchema, narrowRows(random, []int{30, 4500}[random.IntN(2)]))); err != nil {
				t.Fatal(err)
			}
		}
		where := must(filter.Parse([]string{"true", "small > 0 OR word IS NULL", "minute >= '1970-01-01 00:30'"}[random.IntN(3)]))
		var queries []aggregate.Query
		for range 25 {
			queries = append(queries, randomQuery(random))
		}
		rows := must(store.Snapshot().Select(narrowSchema.Names(), where, 2))
		wanted, release, err := aggregate.Run(ctx, rows, queries, options)
		if err != nil {
			t.Fatal(err)
		}
		answers := must(store.Snapshot().Aggregate(ctx, where, queries, options))
		if want := must(batch.Collect(ctx, rows)).Rows; answers.Rows != int64(want) {
			t.Errorf("seed %d: got %d rows, want %d", seed, answers.Rows, want)
		}
		for i, want := range wanted {
			got := answers.Results[i]
			if !sameRows(must(batch.Collect(ctx, got.Rows)), must(batch.Collect(ctx, want.Rows))) || got.Groups != want.Groups || math.Abs(got.Total-want.Total) > 1e-9*math.Abs(want.Total) {
				t.Errorf("seed %d, %+v: rows differ, or got %d groups of %v, want %d of %v", seed, queries[i], got.Groups, got.Total, want.Groups, want.Total)
			}
		}
		if err := cmp.Or(release(), answers.Release()); err != nil {
			t.Fatal(err)
		}
	}
}

// Enough groups in each partition that its table must grow.
func TestManyGroupsAreCountedExactly(t *testing.T) {
	const groups = 600_000
	schema := batch.Schema{Zone: time.UTC, Fields: []batch.Field{{Name: "n", Type: batch.Int}}}
	b := batch.New(schema.Fields)
	for n := range int64(groups) {
		b.Columns[0].Int = append(b.Columns[0].Int, n*101)
	}
	b.Columns[0].Int = append(b.Columns[0].Int, 707, 707, 101*(groups-1))
	b.Rows, b.Columns[0].Null = groups+3, make([]bool, groups+3)
	store := must(rowstore.New(schema, nil, 0))
	if err := store.Append(t.Context(), batch.Of(schema, b)); err != nil {
		t.Fatal(err)
	}
	answers := must(store.Snapshot().Aggregate(t.Context(), nil, []aggregate.Query{{By: []string{"n"}, Limit: 3}}, aggregate.Options{Memory: 256 << 20, Threads: 2}))
	defer func() { _ = answers.Release() }()
	top := must(batch.Collect(t.Context(), answers.Results[0].Rows)).Columns
	if got := fmt.Sprint(top[0].Int, top[1].Int, answers.Results[0].Groups); got != "[707 60599899 0] [3 2 1] 600000" {
		t.Errorf("got %s", got)
	}
}
