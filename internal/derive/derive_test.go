package derive

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"logkiln/internal/batch"
)

func TestParts(t *testing.T) {
	check := func(part, text, want string) {
		t.Helper()
		n, err := partOf(&node{}, part)
		in, out := &batch.Column{Text: []string{text}, Null: []bool{false}}, new(batch.Column)
		if err != nil || n.recipe.newStep(nil)([]*batch.Column{in}, []*batch.Column{out}, 1) != nil {
			t.Fatal(err)
		}
		got := out.Text[0]
		if out.Null[0] {
			got = "<null>"
		}
		if got != want {
			t.Errorf("%s of %q: got %q, want %q", part, text, got, want)
		}
	}
	check("method", "M-SEARCH * HTTP/1.1", "M-SEARCH")
	check("method", "\x16\x03\x01\x00", "<null>")
	check("method", "- - - ", "<null>")
	check("method", "hello there", "<null>")
	check("url", "GET /my report.pdf HTTP/1.1", "/my report.pdf")
	check("url", "GET /a/B c/d", "/a/B c/d")
	check("protocol", "GET / HTTP/2", "HTTP/2")
	check("protocol", "GET /", "<null>")
	check("path", "https://example.com:443?q", "/")
	check("path", "/go?to=http://example.com/x", "/go")
	check("query", "/a?", "")
	check("query", "/a", "<null>")
	check("host", "HTTP://me@WWW.Example.com:80/a@b", "www.example.com")
	check("host", "android-app://com.example.app", "com.example.app")
	check("host", "http://[2001:db8::1]/", "2001:db8::1")
	check("host", "example.com/x", "example.com")
	check("host", "/relative", "<null>")
	check("extension", "/v1.2/LOGO.PNG", "png")
	check("extension", "/v1.2/page", "<null>")
	check("address", "[2001:db8::1]:443", "2001:db8::1")
	check("address", "2001:db8::1:53332", "2001:db8::1")
	check("address", "::1", "::1")
	check("port", "192.0.2.1:80", "80")
	check("forwarded_for", `"198.51.100.7, 10.0.0.2" 0.120`, "198.51.100.7, 10.0.0.2")
	check("forwarded_for", `0.120 198.51.100.7, 10.0.0.2 x`, "198.51.100.7, 10.0.0.2")
	check("forwarded_for", `"-" 10.0.0.9`, "<null>")
	check("request_time", `"-" 0.120 10.005 1700000000.123`, "10.005")
	check("request_time", `uct="0.900" rt=0.5`, "0.5")
	check("request_time", `51234`, "<null>")
	check("facility", "165", "local4")
	check("severity", "165", "notice")
	check("captured_agent", "example.com|curl/8.1|text/html", "curl/8.1")
}

func TestNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 20000 {
		text := make([]byte, random.IntN(10))
		for i := range text {
			text[i] = "0123456789012345678901234567890123456789/:\x00\xb1"[random.IntN(44)]
		}
		want, err := strconv.ParseInt(string(text), 10, 64)
		if got, ok := readShortDigits(string(text)); ok && (err != nil || got != want) {
			t.Fatalf("%q: got %d", text, got)
		}
	}
	for text, want := range map[string]string{
		"-9223372036854775808": "-9223372036854775808", "9223372036854775808": "error", "54.0": "54", "54.5": "error",
		"1,234,567": "1234567", "1.234.567": "1234567", "1.000": "error", "12,34": "error", "": "error",
	} {
		value, err := readInt(text)
		if got := strconv.FormatInt(value, 10); (err != nil) != (want == "error") || err == nil && got != want {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
	for text, want := range map[string]time.Duration{
		"0.027": 27 * time.Millisecond, "1e-3": time.Millisecond, "1.5ms": 1500 * time.Microsecond, "0.1, - : 0.25": 350 * time.Millisecond,
	} {
		if got, err := readDuration(text, 0); got != int64(want) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}

func TestAnonymize(t *testing.T) {
	for text, want := range map[string]string{
		"198.51.100.7, 10.0.0.2":                           "198.51.100.0, 10.0.0.0",
		"from 203.0.113.9:22.":                             "from 203.0.113.0:22.",
		"http://203.0.113.9/a?ip=%22198.51.100.7%22":       "http://203.0.113.0/a?ip=%22198.51.100.0%22",
		"src=203.000.113.009 alice/203.0.113.9:1194":       "src=203.0.113.0 alice/203.0.113.0:1194",
		`\x22203.0.113.9\x22 \u0009203.0.113.9 5%10.1.2.3`: `\x22203.0.113.0\x22 \u0009203.0.113.0 5%10.1.2.0`,
		"%222001:db8:1:2::5%22":                            "%222001:db8:1::%22",
		"203.0.113.9.53 > x":                               "203.0.113.0.53 > x",
		"/?ip=2001%3Adb8%3A1%3A2%3A%3A5&t=1":               "/?ip=2001:db8:1::&t=1",
		"/?to=http%3A//a%3A80":                             "/?to=http%3A//a%3A80",
		"/lookup/203.0.113.9":                              "/lookup/203.0.113.0",
		"[2001:db8:1:2::5]:80 and ::ffff:203.0.113.9":      "[2001:db8:1::]:80 and ::ffff:203.0.113.0",
		"src:2001:db8:1:2:3:4:5:6:443":                     "src:2001:db8:1:::443",
		"Mozilla/5.0 Chrome/120.0.6.71 rv:1.9.2.39":        "Mozilla/5.0 Chrome/120.0.6.71 rv:1.9.2.39",
		"12:00:01 4c:09:b4:00:00:01 std::face 1.3.6.1.4.1": "12:00:01 4c:09:b4:00:00:01 std::face 1.3.6.1.4.1",
	} {
		if got := Anonymize(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for text, want := range map[string]string{"fe80::1%eth0": "fe80::", "203-0-113-9.isp.example.net": "example.net"} {
		if got := anonymizeClient(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func checkMatcher(t *testing.T, expression, text string) (quick bool) {
	t.Helper()
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return false
	}
	found := compiled.FindStringSubmatchIndex(text)
	for group := range compiled.NumSubexp() + 1 {
		got, ok := newMatcher(compiled, group)(text)
		if want := found != nil && found[2*group] >= 0; ok != want || ok && got != text[found[2*group]:found[2*group+1]] {
			t.Fatalf("group %d of %q in %q: got %q, %v; the match is at %v", group, expression, text, got, ok, found)
		}
	}
	return newQuickMatcher(expression, 0) != nil
}

func TestQuickMatcherAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	pick := func(most int, from ...string) (picked string) {
		for range 1 + random.IntN(most) {
			picked += from[random.IntN(len(from))]
		}
		return picked
	}
	quick := 0
	for range 5000 {
		expression := pick(4, "a", "=", "字", `(\d+)`, `\d{1,2}`, "([^&]*)", "(ab|c=)", "[ab]", "^", "$", "(.+)", "()", "&")
		if checkMatcher(t, expression, pick(8, "a", "b", "c", "=", "1", "2", "&", "字")) {
			quick++
		}
	}
	if quick < 1000 || !checkMatcher(t, `topicId=(\d+)`, "?topicId=x&topicId=7") || !checkMatcher(t, `/(video|article)/(\d+)`, "/video/x/article/3") {
		t.Errorf("too few expressions took the quick way: %d", quick)
	}
}

func FuzzMatcher(f *testing.F) {
	f.Add(`/(video|article)/(\d+)$`, "/video/12")
	f.Fuzz(func(t *testing.T, expression, text string) {
		checkMatcher(t, expression, strings.ToValidUTF8(text, ""))
	})
}

func FuzzParts(f *testing.F) {
	f.Add(`GET http://[::1]:80/a.b?c HTTP/1.1" rt=0.1 1.2.3.4, ::1`)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		for name, cut := range parts {
			if part, found := cut(text); found && part != strings.ToValidUTF8(part, "") {
				t.Errorf("%s cut a character in two: %q", name, part)
			}
		}
		if once := Anonymize(text); once != strings.ToValidUTF8(once, "") {
			t.Errorf("Anonymize cut a character in two: %q", once)
		}
	})
}
