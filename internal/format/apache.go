package format

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"logkiln/internal/batch"
)

// fromApache reads a LogFormat, with or without its directive, quotes and nickname.
func fromApache(text string) (*Format, error) {
	text = regexp.MustCompile(`\\\r?\n`).ReplaceAllString(text, "")
	text = regexp.MustCompile(`^(?i:LogFormat|CustomLog\s+("[^"]*"|\S+))\s+`).ReplaceAllString(text, "")
	if joined, rest := unquoteAll(text, 1); joined != "" && !strings.ContainsAny(rest, `%"`) {
		text = joined
	}
	text = strings.ReplaceAll(unescapeConfig.Replace(text), "%U%q", "%{url}U")
	b := newBuilder("apache")
	at := 0
	for _, found := range regexp.MustCompile(`%[<>]?!?[\d,]*(?:\{([^}]*)\})?[<>]?(\^..|.)`).FindAllStringSubmatchIndex(text, -1) {
		b.pattern.WriteString(text[at:found[0]])
		at = found[1]
		argument, letter := text[max(found[2], 0):max(found[3], 0)], text[found[4]:found[5]]
		field, fallback := apacheField(letter, argument)
		switch {
		case letter == "%":
			b.pattern.WriteString("%")
		case field.Name == "":
			return nil, fmt.Errorf("Apache has no directive %s", text[found[0]:at]) //nolint:staticcheck // A name has its capital.
		case letter == "t" && argument == "":
			b.pattern.WriteString("[")
			b.add(field, fallback)
			b.pattern.WriteString("]")
		default:
			if letter == "O" && regexp.MustCompile(`%[bB]`).MatchString(text) || letter == "s" && text[found[0]:at] == "%s" && strings.Contains(text, "%>s") {
				field.Name = fallback
			}
			key := b.add(field, fallback)
			if spaces := strings.Count(field.Layout, " "); spaces > 0 {
				b.holdsSpaces(key, spaces)
			} else if strings.HasPrefix(text[at:], " ") {
				b.noteSpaces(key, field.Name)
			}
		}
	}
	b.pattern.WriteString(text[at:])
	return b.finish(), nil
}

// apacheField returns the field for a directive, and its name where the first is taken.
func apacheField(letter, argument string) (field Field, fallback string) {
	word := regexp.MustCompile(`\W+`).ReplaceAllString(strings.ToLower(argument), "_")
	switch letter {
	case "h", "a":
		return Field{Name: "ip"}, "peer"
	case "t":
		field = typed("time", batch.Time)
		if layout := strings.TrimPrefix(strings.TrimPrefix(argument, "begin:"), "end:"); strings.Contains(layout, "%") {
			field.Layout = layout
		} else if strings.HasSuffix(layout, "_frac") {
			field = typed(layout, batch.Int)
		}
		return field, "other_time"
	case "s":
		return typed("status", batch.Int), "first_status"
	case "b", "B", "O":
		return size("bytes"), "bytes_sent"
	case "D":
		return Field{Name: "duration", Type: batch.Duration, Unit: "us"}, "duration_us"
	case "T":
		return Field{Name: "duration", Type: batch.Duration, Unit: cmp.Or(argument, "s")}, "duration_" + cmp.Or(argument, "s")
	case "v", "V":
		return Field{Name: "host"}, "server_name"
	case "U":
		return Field{Name: cmp.Or(argument, "path")}, "requested"
	case "i":
		return nginxField("http_" + word), "http_" + word
	case "I":
		field = size("bytes_received")
	case "S":
		field = size("bytes_transferred")
	case "p":
		field = typed(strings.TrimPrefix(word+"_port", "_"), batch.Int)
	case "P":
		field = typed(cmp.Or(word, "pid"), batch.Int)
	case "k":
		field = typed("keepalives", batch.Int)
	case "^FB":
		field = Field{Name: "first_byte_time", Type: batch.Duration, Unit: "us"}
	case "o", "^to":
		field.Name = "sent_http_" + word
	case "C":
		field.Name = "cookie_" + word
	case "e", "n", "x", "c", "^ti":
		field.Name = word
	default:
		field.Name = map[string]string{
			"A": "server_ip", "f": "filename", "H": "protocol", "l": "ident", "L": "log_id", "m": "method", "q": "query",
			"r": "request", "R": "handler", "u": "user", "X": "connection_status",
		}[letter]
	}
	return field, field.Name
}
