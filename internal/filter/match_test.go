package filter

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"logkiln/internal/batch"
)

func randomText(r *rand.Rand, most int, parts ...string) string {
	var text strings.Builder
	for range r.IntN(most + 1) {
		text.WriteString(parts[r.IntN(len(parts))])
	}
	return text.String()
}

func agreesWithRegexp(t *testing.T, match matcher, needs string, oracle *regexp.Regexp, text string) {
	t.Helper()
	got := match(text)
	if got != oracle.MatchString(text) {
		t.Fatalf("%q on %q: %v", oracle, text, got)
	}
	if got && !strings.Contains(text, needs) {
		t.Fatalf("%q matches %q, which lacks %q", oracle, text, needs)
	}
}

func TestLikeAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	toRegexp := strings.NewReplacer("!%", "%", "%", ".*", "_", ".")
	for i := range 3000 {
		pattern, anyCase := randomText(r, 6, "a", "B", "é", "%", "%", "_", "!%"), i%2
		match, needs, err := likeMatcher(pattern, "!", anyCase == 1)
		if err != nil {
			t.Fatal(err)
		}
		oracle := regexp.MustCompile([]string{"(?s)^", "(?is)^"}[anyCase] + toRegexp.Replace(pattern) + "$")
		for range 20 {
			agreesWithRegexp(t, match, needs, oracle, randomText(r, 5, "a", "b", "B", "é", "É", "%", "\n", "aaaaBBBB"))
		}
	}
}

func TestAppendLower(t *testing.T) {
	for c := range rune(300) {
		text := strings.Repeat(string(c)+"Z", 9)
		if got := string(appendLower(nil, text)); got != strings.ToLower(text) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAutomatonAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		pattern := randomText(r, 7, "a", "ab", "é", ".", "*", "+", "?", "|", "(", ")", "(a|b)", "^", "$", `\b`, `\B`, "[^a]", "{2}", "(?i)", "(?m)", "(?s)", `\d`)
		oracle, err := regexp.Compile(pattern)
		match, needs, ourErr := regexpMatcher(pattern, false)
		if (err == nil) != (ourErr == nil) {
			t.Fatalf("%q: error %v, want %v", pattern, ourErr, err)
		}
		for i := 0; err == nil && i < 20; i++ {
			agreesWithRegexp(t, match, needs, oracle, randomText(r, 6, "a", "b", "A", "é", "É", " ", "\n", "1"))
		}
	}
}

func TestAutomatonPastItsLimitOfStates(t *testing.T) {
	const pattern = "a[ab]{14}$"
	match, needs, _ := regexpMatcher(pattern, false)
	r := rand.New(rand.NewPCG(3, 3))
	for range 100 {
		agreesWithRegexp(t, match, needs, regexp.MustCompile(pattern), randomText(r, 500, "a", "b"))
	}
}

func FuzzRegexp(f *testing.F) {
	f.Add(`(?i)^/video/\d+\b|bot$`, "/Video/12 x")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if oracle, err := regexp.Compile(pattern); err == nil && utf8.ValidString(text) {
			match, needs, _ := regexpMatcher(pattern, false)
			agreesWithRegexp(t, match, needs, oracle, text)
		}
	})
}

func BenchmarkRows(b *testing.B) {
	const rows = 1 << 16
	r := rand.New(rand.NewPCG(4, 4))
	data := batch.New(schema.Fields)
	data.Rows = rows
	for _, column := range data.Columns {
		column.Resize(rows)
	}
	for row := range rows {
		data.Columns[0].Text[row] = []string{"video", "article"}[r.IntN(2)]
		data.Columns[1].Text[row] = randomText(r, 12, "/static", "/Video/", "2402", ".html", "?from=search")
		data.Columns[2].Int[row] = []int64{200, 304, 404, 500}[r.IntN(4)]
	}
	for _, text := range []string{
		"ip = 'video'", "status >= 400", "status in (404, 500, 502)", "status = 200 or ip = 'video'",
		"path like '%.html'", "path like '%/Video/%'", "path ilike '%/video/%'", `path ~ '/Video/\d+'`, "path ~* 'bot|spider'",
	} {
		b.Run(text, func(b *testing.B) {
			f, _ := bind(text)
			var kept []int32
			for b.Loop() {
				kept = f.Rows(data, kept)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
		})
	}
}
