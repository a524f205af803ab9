package sink

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

// randomTable returns awkward rows, in batches of many sizes.
func randomTable(rows int) filledTable {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", "/video/4500", strings.Repeat("x", 70), "省", "😀", ",", `"`, `\`, "\t", "\n", "\x00", " ", "=", `\N`}
	text := func(kinds int) any {
		if random.IntN(10) == 0 {
			return nil
		}
		var text string
		for range random.IntN(5) {
			text += pieces[random.IntN(kinds)]
		}
		return text
	}
	var batches []*batch.Batch
	table := rowsOf("", "plain:text n:int awkward:text")
	for rows > 0 {
		var values []any
		for range min(rows, random.IntN(700)) {
			values = append(values, text(5), random.Int64()>>random.IntN(64)-5, text(len(pieces)))
			rows--
		}
		b, _ := batch.Collect(context.Background(), rowsOf("", "plain:text n:int awkward:text", values...).Rows)
		batches = append(batches, b)
	}
	table.Rows = batch.Of(table.Schema, batches...)
	return table
}

func TestOtherReadersGetTheSameValues(t *testing.T) {
	table := randomTable(5000)
	want, err := batch.Collect(t.Context(), table.Rows)
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(mustWrite(t, Options{As: "csv", Exact: true, NoHeader: true}, table))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var objects []struct {
		Plain, Awkward *string
		N              int64
	}
	if err := json.Unmarshal([]byte(mustWrite(t, Options{As: "json"}, table)), &objects); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(mustWrite(t, Options{As: "tsv"}, table), "\n")[1:]
	unescape := strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\0`, "\x00", `\N`, "")
	for row := range want.Rows {
		plain, n, awkward := want.Columns[0], want.Columns[1].Int[row], want.Columns[2]
		values := fmt.Sprintf("%q", []string{plain.Text[row], strconv.FormatInt(n, 10), awkward.Text[row]})
		same(t, fmt.Sprintf("%q", records[row]), values)

		cells := strings.Split(lines[row], "\t")
		same(t, fmt.Sprintf("%q", []string{unescape.Replace(cells[0]), cells[1], unescape.Replace(cells[2])}), values)

		object := objects[row]
		if (cells[2] == `\N`) != awkward.Null[row] || (object.Plain == nil) != plain.Null[row] || object.N != n ||
			!awkward.Null[row] && *object.Awkward != awkward.Text[row] {
			t.Fatalf("row %d, %s: got %q and %+v", row, values, cells, object)
		}
	}
}

func TestIntsAgreeWithStrconv(t *testing.T) {
	values := []int64{math.MinInt64, -1}
	for n := int64(0); n < 2e8; n += 1 + n/3000 {
		values = append(values, n, n/10000*10000, n/10000*10000+9999)
	}
	cells := make([]string, len(values))
	spellInts(cells, values, make([]byte, len(values)*numberSlot))
	for i, value := range values {
		if cells[i] != strconv.FormatInt(value, 10) {
			t.Fatalf("%d is written %s", value, cells[i])
		}
	}
}

func TestTimesAgreeWithTheClock(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	column := &batch.Column{Type: batch.Time}
	// Every second of the day on which New York's clocks went back, then fractions and far years.
	for second := range int64(26 * 3600) {
		column.Int = append(column.Int, (1478404800+second)*clock.Second)
	}
	for range 2000 {
		start := random.Int64N(1<<59)>>random.IntN(20) - 1<<52
		column.Int = append(column.Int, start, start+1, start/10*10, start/1000*1000, start/100_000*100_000)
	}
	column.Null = make([]bool, len(column.Int))
	cells := make([]string, len(column.Int))
	zone, err := clock.LoadZone("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range []speller{{}, {withOffset: true}, {json: true}} {
		s.kind, s.clock = batch.Time, clock.New(zone)
		s.spell(cells, column, 0)
		for i, instant := range column.Int {
			if want := string(s.appendTime(nil, instant)); cells[i] != want {
				t.Fatalf("got %s, want %s", cells[i], want)
			}
		}
	}
}

func TestEncodingDoesNotAllocate(t *testing.T) {
	table := randomTable(2000)
	b, err := batch.Collect(t.Context(), table.Rows)
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range []*dialect{csvDialect(',', true), tsvDialect('\t'), jsonDialect()} {
		encoder := newEncoder(d, table.Schema, "{")
		var text []byte
		if n := testing.AllocsPerRun(3, func() { text = encoder.Append(text[:0], b) }); n > 0 {
			t.Errorf("syntax %d allocates %v times a batch", d.syntax, n)
		}
	}
}

func BenchmarkEncoder(b *testing.B) {
	const rows = 4096
	random := rand.New(rand.NewPCG(7, 8))
	var short, long []any
	for i := range int64(rows) {
		ip := fmt.Sprintf("%d.%d.%d.%d", random.IntN(223), random.IntN(256), random.IntN(256), random.IntN(256))
		short = append(short, ip, morning+(i/50+random.Int64N(3))*clock.Second, 10, random.IntN(1<<random.IntN(22)), []string{"video", "article"}[random.IntN(2)], random.IntN(15000))
		long = append(long, ip, "http://www.example.com/"+strings.Repeat("p", random.IntN(120)), []any{nil, 17643}[random.IntN(2)], "中国", "广东省", []any{nil, "深圳市"}[random.IntN(2)])
	}
	for name, table := range map[string]filledTable{
		"short": rowsOf("", "ip:text time:time day:int traffic:int type:text id:int", short...),
		"long":  rowsOf("", "ip:text url:text page_id:int country:text province:text city:text", long...),
	} {
		all, _ := batch.Collect(b.Context(), table.Rows)
		for as, d := range map[string]*dialect{"csv": csvDialect(',', true), "tsv": tsvDialect('\t'), "jsonl": jsonDialect()} {
			b.Run(name+"/"+as, func(b *testing.B) {
				encoder := newEncoder(d, table.Schema, "{")
				var text []byte
				for b.Loop() {
					text = encoder.Append(text[:0], all)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
			})
		}
	}
}
