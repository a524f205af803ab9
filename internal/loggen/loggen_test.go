package loggen

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func generate(t *testing.T, name string, options Options) string {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, name, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func lines(log string) []string { return strings.Split(strings.TrimSuffix(log, "\n"), "\n") }

func TestEveryLogIsSeededAndOfTheSizeAsked(t *testing.T) {
	for name, layout := range layouts() {
		options := Options{Seed: 1, Lines: 500, NonASCII: true}
		log := generate(t, name, options)
		if got := len(lines(strings.TrimPrefix(log, layout.header))); got != 500 {
			t.Errorf("%s has %d lines, want 500", name, got)
		}
		if !utf8.ValidString(log) || strings.Contains(log, "%!") {
			t.Errorf("%s holds bad UTF-8 or a formatting mistake", name)
		}
		if log != generate(t, name, options) {
			t.Errorf("%s differs between two runs with one seed", name)
		}
		options.Seed++
		if log == generate(t, name, options) {
			t.Errorf("%s ignores its seed", name)
		}
		if size := len(generate(t, name, Options{Bytes: 50_000})); size < 50_000 || size > 53_000 {
			t.Errorf("%s has %d bytes, want 50000 and at most a line more", name, size)
		}
	}
}

func TestStructuredLogsAreWellFormed(t *testing.T) {
	for _, name := range []string{"caddy", "traefik", "jsonl"} {
		for _, line := range lines(generate(t, name, Options{Lines: 3000})) {
			if !json.Valid([]byte(line)) {
				t.Fatalf("%s is not JSON: %s", name, line)
			}
		}
	}
	if _, err := csv.NewReader(strings.NewReader(generate(t, "csv", Options{Lines: 3000}))).ReadAll(); err != nil {
		t.Error(err)
	}
	for name, want := range map[string]struct {
		separator string
		fields    int
	}{"course": {",", 6}, "track": {"\x01", 52}, "w3c": {" ", 16}, "cloudfront": {"\t", 33}} {
		for _, line := range lines(generate(t, name, Options{Lines: 3000})) {
			if got := 1 + strings.Count(line, want.separator); line[0] != '#' && got != want.fields {
				t.Fatalf("%s has %d fields, want %d: %q", name, got, want.fields, line)
			}
		}
	}
}

// character measures a course log: its distinct addresses, the share of its top lesson, and how many lines are older than the last.
func character(t *testing.T, options Options) (addresses, topLesson, late int) {
	t.Helper()
	seen, lessons := map[string]bool{}, map[string]int{}
	var last time.Time
	for _, line := range lines(generate(t, "course", options)) {
		fields := strings.Split(line, ",")
		at, err := time.Parse(apacheTime, fields[1])
		if err != nil {
			t.Fatal(err)
		}
		if at.Before(last) {
			late++
		}
		last, seen[fields[0]] = at, true
		lessons[fields[4]+fields[5]]++
		topLesson = max(topLesson, lessons[fields[4]+fields[5]])
	}
	return len(seen), topLesson, late
}

func TestTrafficIsSkewedAndSlightlyOutOfOrder(t *testing.T) {
	addresses, topLesson, late := character(t, Options{Lines: 20_000, Days: 1})
	if addresses < 500 || addresses > 5000 || topLesson < 50 || late < 200 || late > 4000 {
		t.Errorf("%d addresses, %d views of the top lesson, %d late lines", addresses, topLesson, late)
	}
}

func TestUntunedVariants(t *testing.T) {
	addresses, _, late := character(t, Options{Lines: 20_000, UniqueAddresses: true, Shuffled: true})
	if addresses != 20_000 || late < 9000 {
		t.Errorf("%d addresses and %d late lines, want all and about half", addresses, late)
	}
	plain, long := generate(t, "common", Options{Lines: 100}), generate(t, "common", Options{Lines: 100, LongURLs: true})
	if len(long) < len(plain)+100*200 {
		t.Errorf("long URLs add only %d bytes to 100 lines", len(long)-len(plain))
	}
	cut := 0
	for _, line := range lines(generate(t, "combined", Options{Lines: 10_000, BadPercent: 5})) {
		if !strings.HasSuffix(line, `"`) {
			cut++
		}
	}
	if cut < 400 || cut > 600 {
		t.Errorf("%d of 10000 lines are cut, want about 500", cut)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	if err := Write(&bytes.Buffer{}, "nginx", Options{Lines: 1}); err == nil || !strings.Contains(err.Error(), "combined") {
		t.Errorf("an unknown name gives %v, want the list of names", err)
	}
	if err := Write(&bytes.Buffer{}, "course", Options{}); err == nil {
		t.Error("a log without a size is accepted")
	}
}
