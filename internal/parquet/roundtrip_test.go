package parquet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

// generator makes one column's values; it returns nil for NULL.
type generator struct {
	field batch.Field
	value func(r *rand.Rand, row int) any
}

func field(name string, typ batch.Type) batch.Field { return batch.Field{Name: name, Type: typ} }

func sometimesNull(r *rand.Rand, value any) any {
	if r.IntN(5) == 0 {
		return nil
	}
	return value
}

// generators between them reach every encoding and every change from one to another.
var generators = []generator{
	{field("few", batch.Text), func(r *rand.Rand, _ int) any { return sometimesNull(r, []string{"", "null", "上海市"}[r.IntN(3)]) }},
	{field("coded", batch.Text), func(r *rand.Rand, _ int) any { return sometimesNull(r, fmt.Sprint("city ", r.IntN(400))) }},
	{field("unique", batch.Text), func(r *rand.Rand, row int) any { return sometimesNull(r, fmt.Sprint("/page/", row)) }},
	{field("overflow", batch.Text), func(_ *rand.Rand, row int) any { return fmt.Sprint(strings.Repeat("x", 300), row/2) }},
	{field("same", batch.Text), func(*rand.Rand, int) any { return "GET" }},
	{field("none", batch.Text), func(*rand.Rand, int) any { return nil }},
	{field("late", batch.Int), func(_ *rand.Rand, row int) any { return map[bool]any{true: int64(7)}[row > pageRows+100] }},
	{batch.Field{Name: "size", Type: batch.Int, Bytes: true}, func(r *rand.Rand, _ int) any { return sometimesNull(r, r.Int64N(3000)-5) }},
	{field("wide", batch.Int), func(r *rand.Rand, _ int) any { return int64(r.Uint64()) }},
	{field("serial", batch.Int), func(_ *rand.Rand, row int) any { return int64(row) }},
	{field("ends", batch.Int), func(r *rand.Rand, _ int) any { return []int64{math.MinInt64, 0, math.MaxInt64}[r.IntN(3)] }},
	{field("ratio", batch.Float), func(r *rand.Rand, _ int) any { return sometimesNull(r, r.NormFloat64()) }},
	{field("step", batch.Float), func(r *rand.Rand, _ int) any { return float64(r.IntN(9)) / 4 }},
	{field("bot", batch.Bool), func(r *rand.Rand, _ int) any { return sometimesNull(r, r.Int64N(2)) }},
	{field("time", batch.Time), func(r *rand.Rand, row int) any { return (1478707262 + int64(row/9) - r.Int64N(3)) * clock.Second }},
	{field("precise", batch.Time), func(r *rand.Rand, row int) any { return sometimesNull(r, int64(row)*1000-r.Int64N(5000)) }},
	{field("date", batch.Date), func(r *rand.Rand, _ int) any { return sometimesNull(r, r.Int64N(40)-3) }},
	{field("took", batch.Duration), func(r *rand.Rand, _ int) any { return sometimesNull(r, r.Int64N(1e12)) }},
}

// sample returns rows of every generator, in batches of uneven size.
func sample(rows int) (batch.Schema, []*batch.Batch) {
	r := rand.New(rand.NewPCG(1, uint64(rows)))
	schema := batch.Schema{Zone: clock.FixedZone(8 * 3600)}
	for _, g := range generators {
		schema.Fields = append(schema.Fields, g.field)
	}
	var batches []*batch.Batch
	for start := 0; start < rows; {
		b := batch.New(schema.Fields)
		b.Rows = min(rows-start, 1+r.IntN(5000))
		for i, column := range b.Columns {
			column.Resize(b.Rows)
			for row := range b.Rows {
				switch value := generators[i].value(r, start+row).(type) {
				case string:
					column.Text[row] = value
				case int64:
					column.Int[row] = value
				case float64:
					column.Float[row] = value
				default:
					column.SetNull(row)
				}
			}
		}
		coded := b.Columns[1]
		coded.Dict = &batch.Dict{Values: coded.Text}
		for row := range b.Rows {
			coded.Codes = append(coded.Codes, uint32(row))
		}
		batches, start = append(batches, b), start+b.Rows
	}
	return schema, batches
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// encode writes a row group for each list of batches, with one encoder.
func encode(t testing.TB, schema batch.Schema, groups ...[]*batch.Batch) []byte {
	t.Helper()
	var out bytes.Buffer
	writer := NewWriter(&out, schema, WriterOptions{Metadata: map[string]string{"note": "kept"}})
	worker := writer.NewWorker()
	var err error
	for _, batches := range groups {
		for _, b := range batches {
			err = errors.Join(err, worker.Write(b))
		}
		err = errors.Join(err, must(worker.Cut())())
	}
	if err = errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func decode(t *testing.T, data []byte) (*File, *batch.Batch, error) {
	t.Helper()
	file, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, nil, err
	}
	rows, err := batch.Collect(t.Context(), file.Stream(batch.Schema{Fields: file.Fields(), Zone: time.UTC}))
	return file, rows, err
}

func expectRows(t *testing.T, schema batch.Schema, got *batch.Batch, batches []*batch.Batch) {
	t.Helper()
	want := must(batch.Collect(t.Context(), batch.Of(schema, batches...)))
	for i, w := range want.Columns {
		g := got.Columns[i]
		if !slices.Equal(g.Null, w.Null) || !slices.Equal(g.Text, w.Text) || !slices.Equal(g.Int, w.Int) || !slices.Equal(g.Float, w.Float) {
			t.Errorf("%s differs in %d rows read for %d written", schema.Fields[i].Name, got.Rows, want.Rows)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	for _, rows := range []int{0, 1, 7, 9, 1000, pageRows, 2*pageRows + 13} {
		schema, batches := sample(rows)
		some := batches[:min(2, len(batches))]
		file, got, err := decode(t, encode(t, schema, batches, nil, some))
		if err != nil {
			t.Fatalf("%d rows: %v", rows, err)
		}
		expectRows(t, schema, got, slices.Concat(batches, some))
		if !slices.Equal(file.Fields(), schema.Fields) || file.Zone().String() != "+08:00" || file.Metadata("note") != "kept" {
			t.Errorf("read back as %v in %v with the note %q", file.Fields(), file.Zone(), file.Metadata("note"))
		}
	}
}

func TestBounds(t *testing.T) {
	schema, batches := sample(1000)
	file, rows, _ := decode(t, encode(t, schema, batches))
	times := rows.Columns[must(schema.Index("time"))].Int
	for name, want := range map[string][2]int64{
		"serial":  {0, 999},
		"date":    {-3, 36},
		"time":    {slices.Min(times), slices.Max(times)},
		"late":    {math.MinInt64, math.MaxInt64},
		"ratio":   {math.MinInt64, math.MaxInt64},
		"missing": {math.MinInt64, math.MaxInt64},
	} {
		if low, high := file.Bounds(0, name); [2]int64{low, high} != want {
			t.Errorf("%s lies in %d..%d, want %d", name, low, high, want)
		}
	}
}

func TestChosenFields(t *testing.T) {
	schema, batches := sample(1000)
	file, _, _ := decode(t, encode(t, schema, batches))
	chosen := schema.With([]batch.Field{field("few", batch.Text), field("missing", batch.Int), field("serial", batch.Text)})
	last := ""
	err := NewReader(chosen, time.UTC).Read(file, 0, func(b *batch.Batch) error {
		few := b.Columns[0]
		for row, code := range few.Codes {
			if few.Null[row] && code != 0 || !few.Null[row] && few.Dict.Values[code] != few.Text[row] || !b.Columns[1].Null[row] {
				t.Fatalf("row %d has the code %d for %q", row, code, few.Text[row])
			}
			last = b.Columns[2].Text[row]
		}
		return nil
	})
	if err != nil || last != "999" {
		t.Errorf("ended at %q with %v", last, err)
	}
	err = NewReader(schema.With([]batch.Field{field("few", batch.Int)}), time.UTC).Read(file, 0, nil)
	if fmt.Sprint(err) != "the column few is text, not int" {
		t.Errorf("got %v", err)
	}
}

func TestDamageToOurPagesIsNoticed(t *testing.T) {
	schema, batches := sample(200)
	data := encode(t, schema, batches)
	for _, size := range []int{0, 3, 11, len(data) / 2, len(data) - 1} {
		if _, _, err := decode(t, data[:size]); !errors.Is(err, ErrDamaged) {
			t.Errorf("cut to %d bytes: got %v", size, err)
		}
	}
	file, _, _ := decode(t, data)
	for _, chunk := range file.footer.RowGroups[0].Columns {
		end := cmp.Or(chunk.MetaData.DictionaryPageOffset, chunk.MetaData.DataPageOffset) + chunk.MetaData.TotalCompressedSize
		changed := slices.Clone(data)
		changed[end-2] ^= 4
		want := "damaged Parquet file: a page does not match its checksum, in the column " + chunk.MetaData.PathInSchema[0]
		if _, _, err := decode(t, changed); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
