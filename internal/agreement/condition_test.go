//go:build cgo

package agreement

import (
	"fmt"
	"strings"
	"time"
)

// condition is the same test in the words of --where and of DuckDB.
type condition struct{ ours, theirs string }

func same(format string, args ...any) condition {
	text := fmt.Sprintf(format, args...)
	return condition{text, text}
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

var fields = []string{"word", "page", "small", "large", "ratio", "ok", "time", "date", "hour"}

// literal mostly returns a value that some row has.
func (w *world) literal(field string) string {
	moment := start.Add(time.Duration(w.IntN(5*24)) * time.Hour)
	switch {
	case w.IntN(25) == 0:
		return "NULL"
	case field == "date":
		return moment.Format("'2006-01-02'")
	case field == "hour":
		return fmt.Sprint(w.IntN(25))
	case field == "time":
		// DuckDB takes the later instant of a repeated hour, so that hour is given with its offset.
		if moment.Hour() == 1 || w.IntN(2) == 0 {
			return moment.Format("'2006-01-02 15:04:05+02:00'")
		}
		return moment.Format("'2006-01-02 15:04:05'")
	case field == "small" && w.IntN(4) == 0:
		return fmt.Sprint(float64(w.IntN(13)-6) / 2)
	}
	for _, c := range columns {
		if c.name == field {
			value := c.value(w.Rand, 50)
			if text, isText := value.(string); isText {
				return quote(text)
			}
			return fmt.Sprint(value)
		}
	}
	panic(field)
}

func (w *world) condition(depth int) condition {
	if depth > 0 && w.IntN(4) > 0 {
		a, b := w.condition(depth-1), w.condition(depth-1)
		// Some forms leave the order of operators to the grammar.
		form := pick(w.Rand, "(%s) AND (%s)", "(%s) OR (%s)", "%s AND %s", "%s OR %s", "NOT (%s AND %s)", "NOT (%s OR %s)", "NOT %s AND %s")
		return condition{fmt.Sprintf(form, a.ours, b.ours), fmt.Sprintf(form, a.theirs, b.theirs)}
	}
	field, text, not := pick(w.Rand, fields...), pick(w.Rand, "word", "page"), pick(w.Rand, "", "NOT ")
	operator := pick(w.Rand, "=", "!=", "<>", "<", "<=", ">", ">=")
	switch w.IntN(10) {
	case 0:
		return same("%s IS %sNULL", field, not)
	case 1:
		return same("%s %sIN (%s, %s, %s)", field, not, w.literal(field), w.literal(field), w.literal(field))
	case 2:
		return same("%s %sBETWEEN %s AND %s", field, not, w.literal(field), w.literal(field))
	case 3:
		pattern := pick(w.Rand, "%", "", "_", "a%", "%b", "%A%", "a_b", "__", "上%", "%海_", "/x%1", "%x%x%2_", "É", "%!%", "%\n%")
		return same("%s %s%s %s%s", text, not, pick(w.Rand, "LIKE", "ILIKE"), quote(pattern), pick(w.Rand, "", " ESCAPE '!'"))
	case 4:
		pattern := quote(pick(w.Rand, "^a", "b$", `\d\d`, "x{3}1|海", "^.$", "(?i)null", ""))
		return condition{text + " ~ " + pattern, fmt.Sprintf("regexp_matches(%s, %s)", text, pattern)}
	case 5:
		return same(pick(w.Rand, "small %s ratio", "word %s page", "hour %s small", "large %s small"), operator)
	case 6:
		return same("ok%s", pick(w.Rand, "", " IS TRUE", " IS NOT TRUE", " IS FALSE", " IS NOT FALSE"))
	case 7:
		return same("%s %s %s", w.literal(field), operator, field)
	}
	return same("%s %s %s", field, operator, w.literal(field))
}
