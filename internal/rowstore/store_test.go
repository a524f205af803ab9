package rowstore_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/rowstore"
)

var schema = batch.Schema{Zone: time.UTC, Fields: []batch.Field{
	{Name: "plain"}, {Name: "coded"}, {Name: "n", Type: batch.Int}, {Name: "x", Type: batch.Float}, {Name: "time", Type: batch.Time},
}}

// randomRows varies what decides the packing: the range of values, and how many are NULL.
func randomRows(random *rand.Rand, rows int) *batch.Batch {
	b := batch.New(schema.Fields)
	b.Rows = rows
	for _, column := range b.Columns {
		column.Resize(rows)
	}
	coded := b.Columns[1]
	coded.Dict, coded.Codes = &batch.Dict{Values: []string{"", "a", "b", "a", fmt.Sprint(random.Int())}}, make([]uint32, rows)
	shift, nulls, day := random.IntN(64), []float64{0, 0.2, 1}[random.IntN(3)], random.Int64N(4)
	for row := range rows {
		b.Columns[0].Text[row] = fmt.Sprint(random.Uint64() >> shift)
		b.Columns[2].Int[row] = int64(random.Uint64()) >> shift
		b.Columns[3].Float[row] = []float64{0, -1.5, math.Inf(1), random.Float64()}[random.IntN(4)]
		b.Columns[4].Int[row] = day*86400e6 + random.Int64N(86400e6)
		coded.Codes[row] = random.Uint32N(5)
		coded.Text[row] = coded.Dict.Values[coded.Codes[row]]
		for _, column := range b.Columns {
			if random.Float64() < nulls {
				column.SetNull(row)
			}
		}
		if coded.Null[row] {
			coded.Codes[row] = 0
		}
	}
	return b
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sameRows(a, b *batch.Batch) bool {
	return a.Rows == b.Rows && slices.EqualFunc(a.Columns, b.Columns, func(a, b *batch.Column) bool {
		return slices.Equal(a.Null, b.Null) && slices.Equal(a.Text, b.Text) && slices.Equal(a.Int, b.Int) && slices.Equal(a.Float, b.Float)
	})
}

func pick(from *batch.Batch, rows []int32) *batch.Batch {
	b := batch.New(schema.Fields)
	b.Rows = len(rows)
	for i, column := range b.Columns {
		column.Gather(from.Columns[i], rows)
	}
	return b
}

func TestSelectsWhatWasAppended(t *testing.T) {
	ctx := t.Context()
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		store := must(rowstore.New(schema, nil, []int64{0, 20 << 10, 1 << 30}[seed%3]))
		all := batch.New(schema.Fields)
		for range 6 {
			rows := randomRows(random, []int{0, 3, 1500, 5000}[random.IntN(4)])
			all.Append(rows)
			if err := store.Append(ctx, batch.Of(schema, rows)); err != nil {
				t.Fatal(err)
			}
		}
		tail := randomRows(random, 2)
		all.Append(tail)
		snapshot := store.Snapshot().With([]*batch.Batch{tail})
		if err := store.Append(ctx, batch.Of(schema, randomRows(random, 5000))); err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{"true", "false", "coded = 'a' OR n < 0", "plain LIKE '1%'", "time IS NULL", "time >= '1970-01-02 12:00' AND time < '1970-01-03'"} {
			where := must(filter.Parse(text))
			rows := must(where.Bind(schema)).Rows(all, nil)
			selection := must(snapshot.Select(schema.Names(), where, 3))
			if !sameRows(must(batch.Collect(ctx, selection)), pick(all, rows)) {
				t.Errorf("seed %d: wrong rows where %s", seed, text)
			}
			slices.Reverse(rows)
			if !sameRows(must(batch.Collect(ctx, selection.Last(100))), pick(all, rows[:min(100, len(rows))])) {
				t.Errorf("seed %d: wrong last rows where %s", seed, text)
			}
		}
	}
}

func TestFailedAppendAddsNothing(t *testing.T) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 0))
	store := must(rowstore.New(schema, nil, 1<<20))
	kept, cutOff := randomRows(random, 10), errors.New("cut off")
	failing := batch.Serial{Columns: schema, Produce: func(_ context.Context, yield func(*batch.Batch) error) error {
		return errors.Join(yield(randomRows(random, 9000)), cutOff)
	}}
	if err := errors.Join(store.Append(ctx, batch.Of(schema, kept)), store.Append(ctx, failing)); !errors.Is(err, cutOff) {
		t.Fatalf("got %v", err)
	}
	if got := must(batch.Collect(ctx, must(store.Snapshot().Select(schema.Names(), nil, 1)))); !sameRows(got, kept) {
		t.Errorf("got %d rows, want the first 10", got.Rows)
	}
}

func TestCancelledQueryStops(t *testing.T) {
	store := must(rowstore.New(schema, nil, 1<<20))
	if err := store.Append(t.Context(), batch.Of(schema, randomRows(rand.New(rand.NewPCG(1, 0)), 10))); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := batch.Collect(ctx, must(store.Snapshot().Select(nil, nil, 2))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
