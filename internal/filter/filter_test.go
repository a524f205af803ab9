package filter

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/usage"
)

var schema = batch.Schema{Zone: clock.FixedZone(8 * 3600), Fields: []batch.Field{
	{Name: "ip"}, {Name: "path"}, {Name: "status", Type: batch.Int}, {Name: "ratio", Type: batch.Float},
	{Name: "bot", Type: batch.Bool}, {Name: "time", Type: batch.Time}, {Name: "date", Type: batch.Date},
	{Name: "duration", Type: batch.Duration}, {Name: "a b"},
}}

const (
	day      = int64(17115) // 2016-11-10
	midnight = day*clock.Day - 8*clock.Hour
)

// sample's last row is all NULL. With coded, its text has a Dict.
func sample(coded bool) *batch.Batch {
	null := []bool{false, false, false, false, true}
	text := func(values ...string) *batch.Column {
		c := &batch.Column{Null: null, Text: append(values, "")}
		if coded {
			c.Dict, c.Codes = &batch.Dict{Values: values}, []uint32{0, 1, 2, 3, 0}
		}
		return c
	}
	ints := func(t batch.Type, values ...int64) *batch.Column {
		return &batch.Column{Type: t, Null: null, Int: append(values, 0)}
	}
	return &batch.Batch{Rows: 5, Columns: []*batch.Column{
		text("10.1.2.3", "::ffff:10.0.0.1", "2001:db8::1%eth0", "host9.example.net"),
		text("video", "/Video/Été_100%", "", "it's"),
		ints(batch.Int, 200, 404, math.MaxInt64, math.MinInt64),
		{Type: batch.Float, Null: null, Float: []float64{0.1, 404, math.NaN(), math.Copysign(0, -1), 0}},
		ints(batch.Bool, 1, 0, 0, 1),
		ints(batch.Time, midnight-1, midnight, midnight+clock.Hour, midnight+clock.Day),
		ints(batch.Date, day-1, day, day, day+1),
		ints(batch.Duration, 100e6, 250e6, 3e9, 0),
		text("6", "TCP", "true", "it's"),
	}}
}

func bind(text string) (*Filter, error) {
	e, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return e.Bind(schema)
}

func TestRows(t *testing.T) {
	// check takes the rows for which the condition is TRUE, and those for which it is FALSE.
	check := func(text, whereTrue, whereFalse string) {
		t.Helper()
		for text, want := range map[string]string{text: whereTrue, "not (" + text + ")": whereFalse} {
			f, err := bind(text)
			if err != nil {
				t.Errorf("%s: %v", text, err)
				return
			}
			for _, coded := range []bool{false, true, true} {
				got := strings.NewReplacer("[", "", "]", "", " ", "").Replace(fmt.Sprint(f.Rows(sample(coded), nil)))
				if got != want {
					t.Errorf("%s: rows %q, want %q (coded: %v)", text, got, want, coded)
				}
			}
		}
	}
	check("status >= 400", "12", "03")
	check("400 > status", "03", "12")
	check("status == '404'", "1", "023")
	check("status <> 404.5", "0123", "")
	check("status > 199.5 and status < 2.005e2", "0", "123")
	check("status <= -0.5", "3", "012")
	check("status > 9223372036854775807", "", "0123")
	check("status >= 9223372036854775807", "2", "013")
	check("status > -1e30", "0123", "")
	check("status = null", "", "")
	check("status is null", "4", "0123")
	check("status in (200, 404, 1.5)", "01", "23")
	check("status in (0.5, 1.5)", "", "0123")
	check("status in (200, null)", "0", "")
	check("status not in (200, ratio)", "23", "01")
	check("status between 200 and 404", "01", "23")
	check("status not between null and 300", "12", "")
	check("status like '4%'", "1", "023")
	check("ratio = 0.1", "0", "123")
	check("ratio in (0, 'nan')", "23", "01")
	check("ratio > 1e300", "2", "013")
	check("ratio > -1", "0123", "")
	check("ratio = status", "1", "023")
	check("bot", "03", "12")
	check("bot = 'false'", "12", "03")
	check("bot is true", "03", "124")
	check("bot is not false", "034", "12")
	check("status is distinct from 200", "1234", "0")
	check(`path is not distinct from "a b"`, "34", "012")
	check("null is distinct from status", "0123", "4")
	check("bot or null", "03", "")
	check("bot and null", "", "12")
	check("bot or status = 404 and path = ''", "03", "12")
	check("not bot and status = 404 or status is null", "14", "023")
	check("time >= '2016-11-10'", "123", "0")
	check("time = timestamp '2016-11-09T17:00:00Z'", "2", "013")
	check("date = date '2016-11-10'", "12", "03")
	check("date < 20161110", "0", "123")
	check("time > date", "02", "13")
	check("duration > 0.1", "12", "03")
	check("duration <= '250ms'", "013", "2")
	check("duration = ratio", "03", "12")
	check("path = 'video'", "0", "123")
	check("path = 'vidao'", "", "0123")
	check("path = ''", "2", "013")
	check("path = 'it''s'", "3", "012")
	check("path < 'j'", "123", "0")
	check("path in ('video', '')", "02", "13")
	check(`path = "a b"`, "3", "012")
	check("`a b` in (6, true)", "02", "13")
	check("path like '%ideo%'", "01", "23")
	check("path like '%'", "0123", "")
	check("path like '%/_t__1%'", "1", "023")
	check("path like 'vid%deo'", "", "0123")
	check("path like '%!%' escape '!'", "1", "023")
	check("path ilike '/VIDEO/éTÉ%'", "1", "023")
	check("path ~ 'ideo'", "01", "23")
	check("path !~ '^v.*o$'", "123", "0")
	check("path ~* '^/?video'", "01", "23")
	check("ip << '10.0.0.0/8'", "01", "23")
	check("ip << '10.1.2.3'", "0", "123")
	check("ip << '9.9.9.9/0'", "01", "23")
	check("ip <<= '2001:db8::/32'", "2", "013")
	check("1 = 1.0", "01234", "")
	check("false", "", "01234")
}

func TestErrors(t *testing.T) {
	check := func(text, want string) {
		t.Helper()
		if _, err := bind(text); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: error %v, want wrong usage with %q", text, err, want)
		}
	}
	check("", "expected a field or a value")
	check("status >=", `condition "status >=", at its end: expected a field or a value`)
	check("path = '中' bot", `at character 12, "bot": expected an operator, AND or OR`)
	check("path = 'x", "never closed")
	check("(bot", "closing parenthesis")
	check("bot && bot", "write AND, OR and NOT as words")
	check("ip = 10.0.0.1", "single quotes")
	check("path = video", "text needs single quotes, as in 'video'")
	check("stauts = 1", `did you mean "status"?`)
	check("lower(path) = 'x'", "no functions")
	check("status", "not true or false")
	check("status = 'ok'", "status is of type int, so it compares with a number")
	check("date = 20161310", "a date such as")
	check("path > 5", "path is text")
	check("path = status", "do not compare")
	check("time like '2016%'", "LIKE needs text")
	check("path ~ '('", "missing closing )")
	check("path like 'a!' escape '!'", "ends with its escape")
	check("ip << '10.0.0.0/33'", "takes a network")
	check("path = '\xff'", "not UTF-8")
	check(strings.Repeat("(", 1e5), "limit of 100")
	check(strings.Repeat("not ", 101)+"bot", "limit of 100")
	check(strings.Repeat(" ", maxLength)+"bot", "limit of 1 MiB")
}

func mustParse(t testing.TB, text string) *Expr {
	t.Helper()
	e, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestStringAndJSON(t *testing.T) {
	e := And(nil, mustParse(t, "((bot))or`a b`<>'it''s'"), Between("time", midnight+1, math.MaxInt64))
	const want = `(bot OR "a b" != 'it''s') AND time >= '2016-11-09T16:00:00.000001Z'`
	sent, err := json.Marshal([]*Expr{e, nil})
	if err != nil {
		t.Fatal(err)
	}
	var got []*Expr
	if err := json.Unmarshal(sent, &got); err != nil || got[0].String() != want || got[1] != nil {
		t.Errorf("got %v, %v; want %s and nil", got, err, want)
	}
	if fields := e.Fields(); !slices.Equal(fields, []string{"bot", "a b", "time"}) {
		t.Errorf("fields %q", fields)
	}
	if f, _ := And(nil, Between("time", math.MinInt64, math.MaxInt64)).Bind(schema); len(f.Rows(sample(false), nil)) != 5 {
		t.Error("no condition dropped rows")
	}
}

func TestBounds(t *testing.T) {
	check := func(text, field string, want span) {
		t.Helper()
		if low, high := mustParse(t, text).Bounds(schema, field); (span{low, high}) != want {
			t.Errorf("%s: %d to %d, want %v", text, low, high, want)
		}
	}
	check("status between 2 and 9 and bot", "status", span{2, 9})
	check("status in (7, 3) or status = 20", "status", span{3, 20})
	check("not (status < 5 or status > 8)", "status", span{5, 8})
	check("status = 5 or bot", "status", everything)
	check("status = 5 or status is null", "status", everything)
	check("status != 5", "status", everything)
	check("status = null", "status", nothing)
	check("date = '2016-11-10'", "date", span{day, day})
	check("time < '2016-11-10'", "time", span{math.MinInt64, midnight - 1})
}

func TestParseMoment(t *testing.T) {
	now := midnight + 3*clock.Hour
	for text, want := range map[string]int64{
		"today": midnight, "Yesterday": midnight - clock.Day, "now": now, "7d": now - 7*clock.Day,
		"1h30m": now - 90*clock.Minute, "2016-11-10": midnight, "20161110": midnight, "2016-11-10 03:00": now, "2016-11-09T19:00:00Z": now,
	} {
		if got, err := ParseMoment(text, time.UnixMicro(now), schema.Zone); got != want || err != nil {
			t.Errorf("%s: %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "7", "3M", "d", "03/04/2016", "2016-02-30", "Nov 10 01:00:00", "99999999999w"} {
		if _, err := ParseMoment(text, time.UnixMicro(now), schema.Zone); !usage.Is(err) {
			t.Errorf("%q: error %v, want wrong usage", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`not (status in (1, -2.5e3, null) or "a b" not like 'a\_%' escape '\') and ip << '::/0'`)
	f.Add("time between '2016-11-10' and date or path !~* '^a+' and bot is not true or ip is distinct from path")
	f.Fuzz(func(t *testing.T, text string) {
		e, err := Parse(text)
		if err != nil {
			return
		}
		var again Expr
		if err := again.UnmarshalText([]byte(e.String())); err != nil || again.String() != e.String() {
			t.Fatalf("%q was written as %q and read back as %q, %v", text, e, &again, err)
		}
		filter, err := e.Bind(schema)
		if err != nil {
			return
		}
		if plain, coded := filter.Rows(sample(false), nil), filter.Rows(sample(true), nil); !slices.Equal(plain, coded) {
			t.Fatalf("%q keeps %v, but %v by codes", text, plain, coded)
		}
	})
}
