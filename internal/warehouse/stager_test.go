package warehouse

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/parquet"
)

var mixedFields = []batch.Field{{Name: "time", Type: batch.Time}, {Name: "n", Type: batch.Int}, {Name: "x", Type: batch.Float}, {Name: "coded"}, {Name: "free"}}

// randomBatch has times within so many days from the first, and values of every width.
func randomBatch(random *rand.Rand, dict *batch.Dict, rows int, first, days int64) *batch.Batch {
	b := batch.New(mixedFields)
	b.Rows = rows
	for _, column := range b.Columns {
		column.Resize(rows)
	}
	coded, shift := b.Columns[3], random.IntN(64)
	coded.Codes = make([]uint32, rows)
	for row := range rows {
		b.Columns[0].Int[row] = first*clock.Day + random.Int64N(days*clock.Day)
		b.Columns[1].Int[row], b.Columns[2].Float[row] = int64(random.Uint64())>>shift, random.NormFloat64()
		coded.Codes[row] = random.Uint32N(uint32(len(dict.Values)))
		coded.Text[row], b.Columns[4].Text[row] = dict.Values[coded.Codes[row]], strings.Repeat("é", random.IntN(200))
		if column := b.Columns[random.IntN(len(b.Columns))]; random.IntN(20) == 0 {
			if column.SetNull(row); column == coded {
				coded.Codes[row] = 0
			}
		}
	}
	if random.IntN(4) > 0 {
		coded.Dict = dict
	}
	return b
}

type row struct {
	day    int64
	origin Origin
	values string
}

func appendRows(all []row, b *batch.Batch, days *clock.Clock) []row {
	for i := range b.Rows {
		c, day := b.Columns, int64(math.MaxInt64)
		if !c[0].Null[i] {
			day = days.DayOf(c[0].Int[i])
		}
		all = append(all, row{day, Origin(b.Origin.Range), fmt.Sprint(c[0].Int[i], c[1].Int[i], c[2].Float[i], c[3].Text[i], ";", c[4].Text[i],
			c[1].Null[i], c[2].Null[i], c[3].Null[i], c[4].Null[i])})
	}
	return all
}

func TestRowsInAnyOrderAreStoredByDayAndThenInThatOrder(t *testing.T) {
	defer func(held, pile int) { heldBytes, pileBytes = held, pile }(heldBytes, pileBytes)
	for seed := range uint64(6) {
		ctx, random := t.Context(), rand.New(rand.NewPCG(seed, 0))
		heldBytes, pileBytes = 40_000<<random.IntN(8), 1<<random.IntN(22)
		// One value is too long for the shared dictionary.
		dict := &batch.Dict{Values: []string{"", "a", "广东省", "a", strings.Repeat("x", int(seed/5)*sharedBytes+1)}}
		days := clock.New(must(clock.LoadZone("America/New_York")))
		var batches []*batch.Batch
		var want []row
		for origin := 1; len(batches) < 60-55*int(seed/5); origin += random.IntN(2) {
			b := randomBatch(random, dict, 1+random.IntN(400>>(4*(seed/5))), random.Int64N(20), []int64{1, 1, 3, 50}[random.IntN(4)])
			if b.Origin.Range = origin; random.IntN(10) == 0 {
				b = randomBatch(random, dict, 1, 9, 1)
				b.Origin.Range = -origin
			}
			batches, want = append(batches, b), appendRows(want, b, days)
		}
		want = slices.DeleteFunc(want, func(r row) bool { return r.day < 2 })
		slices.SortStableFunc(want, func(a, b row) int { return cmp.Compare(a.day, b.day) })

		table := must(Update(ctx, t.TempDir(), OpenOrNew, func(c *Change) error {
			c.Zone, c.TimeField, c.Fields = "America/New_York", "time", mixedFields
			check(c.DropBefore(ctx, 2))
			return stageAll(ctx, c, batches...)
		}))
		var got []row
		for _, file := range table.Files {
			stored := must(table.Address(file).Open(ctx))
			footer := must(parquet.Open(stored, stored.Size()))
			rows := appendRows(nil, must(batch.Collect(ctx, footer.Stream(must(table.Schema())))), days)
			check(stored.Close())
			for _, s := range must(readStretches(footer)) {
				for _, r := range rows[:s.Rows] {
					if partitionOf(r.day) != file.Day() || s.Origin < 0 && file.Rows > 1 {
						t.Fatalf("seed %d: %s has a row of %s and origin %d", seed, file.Path, partitionOf(r.day), s.Origin)
					}
					got = append(got, row{r.day, s.Origin, r.values})
				}
				rows = rows[s.Rows:]
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d: %d rows are stored, of %d, or they differ", seed, len(got), len(want))
		}
	}
}
