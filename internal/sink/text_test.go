package sink

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"logkiln/internal/batch"
)

func TestText(t *testing.T) {
	check := func(value any, csv, tsv, hive, jsonl, md string) {
		t.Helper()
		table := rowsOf("", "a:text", value)
		for as, want := range map[string]string{
			"csv": "a\n" + csv, "tsv": "a\n" + tsv, "hive": hive, "jsonl": `{"a":` + jsonl + "}", "md": "| a |\n| --- |\n| " + md + " |",
		} {
			same(t, mustWrite(t, Options{As: as}, table), want+"\n")
		}
	}
	check(nil, ``, `\N`, `\N`, `null`, `*NULL*`)
	check("", `""`, ``, ``, `""`, ``)
	check("null", `null`, `null`, `null`, `"null"`, `null`)
	check(`\N`, `\N`, `\\N`, `\\N`, `"\\N"`, `\\N`)
	check(`广东,"省"`, `"广东,""省"""`, `广东,"省"`, `广东,"省"`, `"广东,\"省\""`, `广东,"省"`)
	check("a\tb\r\n", "\"a\tb\r\n\"", `a\tb\r\n`, "a\tb\\r\\n", `"a\tb\r\n"`, `a\\x09b\\x0d<br>`)
	check("\x00\x01", "\x00\x01", "\\0\x01", "\x00\\\x01", `"\u0000\u0001"`, `\\x00\\x01`)
	check("54 ", `"54 "`, `54 `, `54 `, `"54 "`, `54 `)
	check("<b>|_a_b", `<b>|_a_b`, `<b>|_a_b`, `<b>|_a_b`, `"<b>|_a_b"`, `&lt;b&gt;\|\_a_b`)
}

func TestTypes(t *testing.T) {
	table := rowsOf("", "i:int f:float b:bool t:time d:date s:duration",
		-5, 0.25, 1, morning, 17115, 1_500_000_000,
		nil, nil, nil, nil, nil, nil,
		int64(math.MaxInt64), math.Inf(1), 0, morning+120_000, 0, 0)
	same(t, mustWrite(t, Options{As: "csv"}, table), `i,f,b,t,d,s
-5,0.25,true,2016-11-10 00:01:02,2016-11-10,1.5
,,,,,
9223372036854775807,+Inf,false,2016-11-10 00:01:02.12,1970-01-01,0
`)
	same(t, mustWrite(t, Options{As: "json"}, table), `[
  {"i":-5,"f":0.25,"b":true,"t":"2016-11-10T00:01:02+08:00","d":"2016-11-10","s":1.5},
  {"i":null,"f":null,"b":null,"t":null,"d":null,"s":null},
  {"i":9223372036854775807,"f":null,"b":false,"t":"2016-11-10T00:01:02.12+08:00","d":"1970-01-01","s":0}
]
`)
}

func TestDelimiterWithinATime(t *testing.T) {
	table := rowsOf("", "t:time i:int", morning, -1, nil, nil)
	same(t, mustWrite(t, Options{As: "csv", Delimiter: " "}, table), "t i\n\"2016-11-10 00:01:02\" -1\n \n")
	same(t, mustWrite(t, Options{As: "tsv", Delimiter: ":"}, table), "t:i\n2016-11-10 00\\:01\\:02:-1\n\\N:\\N\n")
}

func TestFormulaGuard(t *testing.T) {
	table := rowsOf("", "=a:text", "=1+1", "@SUM(A1,A2)", "\t+cmd", "-2+3", "-5", "+8613800000000", "-1.5e3", "-", "a=b")
	out, summary, err := write(t.Context(), Options{As: "csv"}, table)
	same(t, out, "'=a\n'=1+1\n\"'@SUM(A1,A2)\"\n'\t+cmd\n'-2+3\n-5\n+8613800000000\n-1.5e3\n-\na=b\n")
	if err != nil || summary.GuardedFormulas != 5 {
		t.Errorf("counted %d, %v", summary.GuardedFormulas, err)
	}
	for _, options := range []Options{{As: "csv", Exact: true}, {As: "tsv"}} {
		if out := mustWrite(t, options, table); strings.Contains(out, "'") {
			t.Errorf("%+v wrote %s", options, out)
		}
	}
}

func TestSeveralPanels(t *testing.T) {
	totals, video := rowsOf("totals", "count:int", 3), rowsOf("video", "id:text")
	video.Title = "Top videos"
	same(t, mustWrite(t, Options{}, totals), "count\n3\n")
	same(t, mustWrite(t, Options{}, totals, video), "# totals\ncount\n3\n\n# video\nid\n")
	same(t, mustWrite(t, Options{As: "jsonl"}, totals, video), `{"panel":"totals","count":3}`+"\n")
	same(t, mustWrite(t, Options{As: "jsonl"}, totals, rowsOf("p", "panel:int")), `{"_panel":"totals","count":3}`+"\n")
	same(t, mustWrite(t, Options{As: "md"}, totals, video), "## totals\n\n| count |\n| --: |\n| 3 |\n\n## Top videos\n\n| id |\n| --- |\n")

	var report struct {
		Summary struct{ Format string }
		Panels  json.RawMessage
	}
	if err := json.Unmarshal([]byte(mustWrite(t, Options{As: "json"}, totals, video)), &report); err != nil {
		t.Fatal(err)
	}
	same(t, report.Summary.Format+strings.Join(strings.Fields(string(report.Panels)), ""), `test{"totals":[{"count":3}],"video":[]}`)
}

func TestCompressedFilesHoldThePlainText(t *testing.T) {
	t.Chdir(t.TempDir())
	many := randomTable(20_000)
	for _, table := range []filledTable{many, rowsOf("", "a:int")} {
		for _, name := range []string{"out.csv", "out.txt", "out.json"} {
			for _, ending := range []string{"", ".gz", ".zst"} {
				mustWrite(t, Options{Destination: name + ending}, table)
			}
			want := readFile(t, name)
			gz, err := gzip.NewReader(strings.NewReader(readFile(t, name+".gz")))
			if err != nil {
				t.Fatal(err)
			}
			gz.Multistream(false)
			zst, err := zstd.NewReader(strings.NewReader(readFile(t, name+".zst")))
			if err != nil {
				t.Fatal(err)
			}
			for _, reader := range []io.Reader{gz, zst} {
				if got, err := io.ReadAll(reader); err != nil || !bytes.Equal(got, batch.Bytes(want)) {
					t.Errorf("%s, %T: got %d bytes, want %d; %v", name, reader, len(got), len(want), err)
				}
			}
			zst.Close()
		}
	}
}
