package parse

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// parsed is all that a parser made of some text.
type parsed struct {
	rows           [][]string // NULL is <null>
	rejects        []string
	lines, skipped int
}

func parseAll(t testing.TB, spec *Spec, text string, options Options) (all parsed) {
	t.Helper()
	if err := spec.Check(); err != nil {
		t.Fatal(err)
	}
	rest := []byte(text)
	layout, _ := Sniff(spec, rest)
	p, err := New(spec, layout, options)
	if err != nil {
		t.Fatal(err)
	}
	// This and the size of batches are for speed alone, so they are varied together.
	p.odd.validates = options.BatchRows == 1
	for framer := NewFramer(spec, layout, ""); len(rest) > 0; {
		length, header := len(rest), ""
		if framer != nil {
			length, header = framer.Cut(rest, true)
		}
		for p.Reset(rest[:length], header); p.Next(); {
			for row := range p.Batch.Rows {
				var values []string
				for _, column := range p.Batch.Columns {
					if values = append(values, strings.Clone(column.Text[row])); column.Null[row] {
						values[len(values)-1] = "<null>"
					}
				}
				all.rows = append(all.rows, values)
			}
			for _, reject := range p.Rejects {
				all.rejects = append(all.rejects, fmt.Sprintf("%d: %s", all.lines+reject.Line+1, reject.Reason()))
			}
		}
		all.lines, all.skipped, rest = all.lines+p.Lines, all.skipped+p.Skipped, rest[length:]
	}
	return all
}

// checker returns a function that checks what some lines give: their rows, with | between the
// wanted values, and then their rejects.
func checker(t *testing.T, spec *Spec, wanted ...string) func(text string, want ...string) {
	return func(text string, want ...string) {
		t.Helper()
		all := parseAll(t, spec, text+"\n", Options{Wanted: wanted, Declared: wanted})
		var got []string
		for _, row := range all.rows {
			got = append(got, strings.Join(row, "|"))
		}
		if got = append(got, all.rejects...); !slices.Equal(got, want) {
			t.Errorf("%.200q\n got %.300q\nwant %.300q", text, got, want)
		}
	}
}

var (
	columnsSpec = &Spec{Syntax: Delimited, Delimiter: ",", Columns: []string{"a", "b", "c"}, Cells: []int{3, 5}, Nulls: []string{""}}
	csvSpec     = &Spec{Syntax: Delimited, Delimiter: ",", Header: HeaderRequired, Nulls: []string{`\N`}}
	hiveSpec    = &Spec{Syntax: Delimited, Delimiter: "\x01", Header: HeaderNone, Columns: []string{"a", "b"}, Nulls: []string{`\N`}}
	w3cSpec     = &Spec{Syntax: Delimited, Header: HeaderW3C, Nulls: []string{"-"}}
	webSpec     = &Spec{
		Syntax: Pattern, Patterns: []string{`$a [$t] "$b" $c`, `<$a> "$b"`}, Lists: []string{"a", "c"}, Tail: "rest",
		Nulls: []string{"-"}, Escapes: EscapesServer,
	}
	prefixedSpec = &Spec{Syntax: Pattern, Patterns: []string{`$a/$b: $c`}, Prefix: Syslog, Otherwise: "c"}
	jsonSpec     = &Spec{Syntax: JSON, Prefix: Syslog, Otherwise: "c"}
	logfmtSpec   = &Spec{Syntax: Logfmt}
	syslogSpec   = &Spec{Syntax: Syslog}
	regexSpec    = &Spec{Syntax: Regex, Regex: `^(?P<a>\d+)(?: (?P<b>\w*))?`}
)

func TestDelimited(t *testing.T) {
	check := checker(t, columnsSpec, "a", "c", ExtraKey)
	check("1,2,3\n4,5,6,7,\n\n# note\n,,\n7,8", `1|3|{"b":"2"}`, `4|6|{"b":"5","3":"7"}`, "6: expected 3 or 5 cells separated by ',', found 2")
	check("\ufeff 1 ;;\t\"x;\"\"y\" \r\n2;;3;\r", `1|x;"y|<null>`, "2|3|<null>")
	check("Monthly export\nC,B,A\n1,,3\nC,B,A\n4,,6", "3|1|<null>", "6|4|<null>")
	check("甲,乙,丙\n1,,3", "1|3|<null>")
	check("1,,\"open\n2,,5\" wide", `1|"open|<null>`, `2|5" wide|<null>`)
	check("1,,caf\xe9", `1|caf\xE9|<null>`)

	check = checker(t, hiveSpec, "a", "b")
	check("x\\\x01y\\n\x01\\N\n\\\\N\x01\n#1\x01 2 ", "x\x01y\n|<null>", `\N|`, "#1| 2 ")
	check("C:\\new\tC:\\windows", `C:\new|C:\windows`)
	layout, _ := Sniff(hiveSpec, []byte("a\tb\n"))
	p, _ := New(hiveSpec, layout, Options{Wanted: []string{"a", "b"}})
	p.Reset([]byte("C:\\new\\table\tone\\ttwo\n"), "")
	if p.Next(); p.Batch.Columns[0].Text[0] != `C:\new\table` || p.Batch.Columns[1].Text[0] != "one\ttwo" {
		t.Errorf("after a sample without backslashes, got %q and %q", p.Batch.Columns[0].Text, p.Batch.Columns[1].Text)
	}
	check("\"hi\"\tthere", `"hi"|there`)

	check = checker(t, csvSpec, "id", "note")
	check("id,note\n1,\"two\nlines\"\n2,\n3,\"\"\nbad", "1|two\nlines", "2|<null>", "3|", "6: expected 2 cells separated by ',', found 1")
	check("\"id\",\"note\"\n\"1\",\"\"", "1|<null>")

	check = checker(t, w3cSpec, "a", "b")
	check("#Fields: a B\n1 \"x y\"\n#Fields: c b\n2 -\n#Fields: b a\n3 4", "1|x y", "<null>|<null>", "4|3")
}

func TestCSVAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"x", "字", ",", `"`, "\n", "; ", "#"}
	for range 300 {
		records := [][]string{{"id", "note"}}
		for row := range 1 + random.IntN(20) {
			note := "n"
			for range random.IntN(5) {
				note = pieces[random.IntN(len(pieces))] + note
			}
			records = append(records, []string{fmt.Sprint(row), note})
		}
		var text bytes.Buffer
		if err := csv.NewWriter(&text).WriteAll(records); err != nil {
			t.Fatal(err)
		}
		all := parseAll(t, csvSpec, text.String(), Options{Wanted: records[0], BatchRows: 1 + random.IntN(5)})
		if !slices.EqualFunc(all.rows, records[1:], slices.Equal) {
			t.Fatalf("%q gave %q", text.String(), all.rows)
		}
	}
}

func TestPattern(t *testing.T) {
	check := checker(t, webSpec, "a", "b", "c", "rest")
	check(`h [1 2] "Pad 10\" Build/X" -`, `h|Pad 10" Build/X|<null>|<null>`)
	check(`h [t] "\x22\xE4\xB8\xAD\x16\xFF\\" 5 more "words" `, "h|\"中\x16\\xFF\\|5|more \"words\"")
	check(`1.1.1.1, 2.2.2.2 [t] "" 0.1, 0.2 : 0.3 x`, "1.1.1.1, 2.2.2.2||0.1, 0.2 : 0.3|x")
	check("h [t] \"a\" 1\nh [t] \"cut\n<g> \"5\"x\"\nh [t] \"b\" 2", "h|a|1|<null>", `g|5"x|<null>|<null>`, "h|b|2|<null>", `2: found no "\" " after the b that begins at column 8`)

	check = checker(t, prefixedSpec, "a", "c", prefixTimeKey)
	check("Feb 25 16:19:38 lb app[1]: x/y: z\nx/y: bare\nFeb 25 16:19:39 lb app[1]: Started.\nnonsense",
		"x|z|Feb 25 16:19:38", "x|bare|<null>", "<null>|Started.|Feb 25 16:19:39", `4: found no "/" after the a that begins`)

	check = checker(t, &Spec{Syntax: Pattern, Patterns: []string{"$a $b"}, Spaces: map[string]int{"a": 1}}, "a", "b")
	check("10/Nov/2016 +0800 all the rest", "10/Nov/2016 +0800|all the rest")
}

func TestJSON(t *testing.T) {
	check := checker(t, jsonSpec, "a", "b.x", "c", "d.0", ExtraKey)
	check(`{"a":1,"b":{"x":"\u4e2d\ud83d\ude00\n\"","y":[1,{"z":null}]},"c":null,"e":"\\"}`, "1|中😀\n\"|<null>|<null>|"+`{"b.y":[1,{"z":null}],"e":"\\"}`)
	check(`{ "d" : [ "first" ] , "a" : {"whole":"\n"} }`, `{"whole":"\n"}|<null>|<null>|first|<null>`)
	check("{\"a\":12,\"c\":\"x\"}\n{\"a\":12.5e1,\"c\":\"y\"}\n{\"c\":\"z\",\"a\":-3}\n{}", "12|<null>|x|<null>|<null>", "12.5e1|<null>|y|<null>|<null>", "-3|<null>|z|<null>|<null>", "<null>|<null>|<null>|<null>|<null>")
	check(`<12>Mar 13 10:33:48 (none) : {"c":"http://example.com/?a=1,2&q={x} y"}`, "<null>|<null>|http://example.com/?a=1,2&q={x} y|<null>|<null>")
	check(`<12>Mar 13 10:33:48 (none) : disk {sda} is full`, "<null>|<null>|disk {sda} is full|<null>|<null>")
	check(`<12>Mar 13 10:33:48 (none) : {"a":"cut`, "1: the JSON is cut off at column 39")
	check("plain text\n{\"a\":1} {\"a\":2}\n{\"a\":1 \"c\":2}\n{\"a\":nope}",
		"1: it is not a JSON object", "2: there is more after the JSON object at column 8", "3: expected , or } in the JSON at column 8", "4: expected a JSON value at column 6")
	check(`{"a":`+strings.Repeat("[", 1<<20), "1: JSON is nested past the limit of 200 levels")
	check(`{"`+strings.Repeat("k", 2000)+`":1}`, "1: a key is longer than the limit of 1024 bytes")
	check(`{`+strings.Repeat(`"a":1,`, maxKeys)+`"a":1}`, "1: it has more keys than the limit of 65536")
}

func TestBadBytesAreFoundAfterManyChunksOfUTF8(t *testing.T) {
	good := strings.Repeat("#Fields: a b\n中 文\n#Fields: b a\n文 中\n", 3)
	all := parseAll(t, w3cSpec, good+"#Fields: a b\n中\xe6 文\n"+good, Options{Wanted: []string{"a"}})
	want := slices.Repeat([][]string{{"中"}}, 6)
	if want = slices.Concat(want, [][]string{{`中\xE6`}}, want); !slices.EqualFunc(all.rows, want, slices.Equal) {
		t.Errorf("got %q", all.rows)
	}
}

func TestLogfmt(t *testing.T) {
	check := checker(t, logfmtSpec, "a", "b", ExtraKey)
	check("a=1 b=\"x \\\"y\\\"\\n\" c=C:\\new\nb= a=x=y\nuser logged in\na=\"open", "1|x \"y\"\n|"+`{"c":"C:\\new"}`, "x=y||<null>",
		"3: expected key=value", "4: found no closing quote for the one at column 3")
}

func TestSyslog(t *testing.T) {
	check := checker(t, syslogSpec, "priority", "time", "host", "app", "pid", "message", ExtraKey)
	check("<34>Oct  1 22:14:15 db1 sshd[42]: Failed: x", "34|Oct  1 22:14:15|db1|sshd|42|Failed: x|<null>")
	check("2024-05-01T10:00:00.123456+02:00 db1 kernel: up", "<null>|2024-05-01T10:00:00.123456+02:00|db1|kernel|<null>|up|<null>")
	check("Oct 11 22:14:15 db1 last message repeated 3 times", "<null>|Oct 11 22:14:15|db1|<null>|<null>|last message repeated 3 times|<null>")
	check("Oct 11 22:14:15 cron[7]: ran", "<null>|Oct 11 22:14:15|<null>|cron|7|ran|<null>")
	check(`<165>1 2003-08-24T05:14:15Z h app - ID1 [a b="]\""][c] `+"\ufefftext", `165|2003-08-24T05:14:15Z|h|app|<null>|text|{"msgid":"ID1","structured_data":"[a b=\"]\\\"\"][c]"}`)
	check("<192>Oct 11 22:14:15 h a: m\n2015-05-17T10:05:03,1.2.3.4,a b", "1: expected a priority from <0> to <191> at column 2", "2: expected a time such as Oct 11 22:14:15 or 2003-10-11T22:14:15Z")
}

func TestRegex(t *testing.T) {
	checker(t, regexSpec, "a", "b")("12 ab\n7\nx", "12|ab", "7|<null>", "3: it does not match the regular expression")
}

// fuzz checks what holds for every syntax: each line is accounted for, values are UTF-8, extra is
// JSON, and neither the wanted keys nor the size of batches changes which lines are rows.
func fuzz(f *testing.F, spec *Spec, more func(t *testing.T, text string, all parsed), seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text += "\n"
		options := Options{Wanted: []string{ExtraKey, "a", "b", "c", "message"}, Declared: []string{"a", "b", "c", "d.0"}, BatchRows: 16}
		all := parseAll(t, spec, text, options)
		if all.lines != strings.Count(text, "\n") || all.lines != len(all.rows)+len(all.rejects)+all.skipped {
			t.Fatalf("%d lines, %d rows, %d rejects, %d skipped", all.lines, len(all.rows), len(all.rejects), all.skipped)
		}
		for _, row := range all.rows {
			if !utf8.ValidString(strings.Join(row, "")) || row[0] != "<null>" && !json.Valid([]byte(row[0])) {
				t.Fatalf("bad row %q", row)
			}
		}
		options.BatchRows = 1
		if singly := parseAll(t, spec, text, options); !slices.EqualFunc(singly.rows, all.rows, slices.Equal) {
			t.Fatalf("a row at a time gave %q, not %q", singly.rows, all.rows)
		}
		options.Wanted = nil
		if bare := parseAll(t, spec, text, options); !slices.Equal(bare.rejects, all.rejects) {
			t.Fatalf("without keys the rejects are %q, not %q", bare.rejects, all.rejects)
		}
		if more != nil {
			more(t, text, all)
		}
	})
}

func FuzzDelimited(f *testing.F) {
	fuzz(f, columnsSpec, nil, "Title\na,b,c\n1, \"x,\"\"\" ,3,,\r\n1;2")
}
func FuzzCSV(f *testing.F)      { fuzz(f, csvSpec, nil, "a,b\n\"x\ny\",\"\"\"\"\n1,\"z") }
func FuzzHive(f *testing.F)     { fuzz(f, hiveSpec, nil, "x\\\x01y\\n\x01\\N\n1\t2") }
func FuzzW3C(f *testing.F)      { fuzz(f, w3cSpec, nil, "#Fields: a b\n1 \"x y\"\n#Fields: c\n-") }
func FuzzPattern(f *testing.F)  { fuzz(f, webSpec, nil, `1, 2 [t] "\x22\"" 3 : 4 r`+"\n<a> \"b\"") }
func FuzzPrefixed(f *testing.F) { fuzz(f, prefixedSpec, nil, "Feb 25 16:19:38 lb app[1]: x/y: z\nx/y") }
func FuzzLogfmt(f *testing.F)   { fuzz(f, logfmtSpec, nil, "a=1 b=\"x\\\"\" z=\nb=2") }
func FuzzRegex(f *testing.F)    { fuzz(f, regexSpec, nil, "12 ab\n7") }

func FuzzSyslog(f *testing.F) {
	fuzz(f, syslogSpec, nil, "<34>Oct  1 22:14:15 h a[42]: m", `<1>1 2003-08-24T05:14:15Z h a - - [a b="\]"] m`)
}

// FuzzJSON also checks that what the standard library takes for an object is a row, with the
// same text under the key a.
func FuzzJSON(f *testing.F) {
	fuzz(f, jsonSpec, func(t *testing.T, text string, all parsed) {
		var object map[string]any
		line := strings.TrimSuffix(text, "\n")
		if strings.ContainsAny(line, "\r\n") || len(line) > maxDepth || !utf8.ValidString(line) || json.Unmarshal([]byte(line), &object) != nil || object == nil {
			return
		}
		if len(all.rows) != 1 {
			t.Fatalf("rejected: %q", all.rejects)
		}
		if want, isText := object["a"].(string); isText && all.rows[0][1] != want {
			t.Fatalf("a is %q, want %q", all.rows[0][1], want)
		}
	}, `{"a":"\ud83d\ude00\n","b":{"x":[1,{"y":null}]},"d":["e",2]}`, "{\"a\":1,\"z\":2}\n{\"a\":1,\"z\":true}", `Oct 11 22:14:15 h : {"c":1}`)
}
