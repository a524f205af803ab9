package format

import (
	"errors"
	"math"
	"regexp"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/parse"
)

// nginxField returns the field for a variable of nginx's.
func nginxField(variable string) Field {
	switch variable {
	case "remote_addr":
		return Field{Name: "ip"}
	case "remote_user":
		return Field{Name: "user"}
	case "time_local", "time_iso8601", "msec":
		return typed("time", batch.Time)
	case "request_method":
		return Field{Name: "method"}
	case "request_uri":
		return Field{Name: "url"}
	case "uri", "document_uri":
		return Field{Name: "path"}
	case "args", "query_string":
		return Field{Name: "query"}
	case "server_protocol":
		return Field{Name: "protocol"}
	case "body_bytes_sent", "bytes_sent":
		return size("bytes")
	case "http_referer", "http_user_agent", "http_host":
		return Field{Name: strings.TrimPrefix(variable, "http_")}
	case "server_name":
		return Field{Name: "host"}
	case "http_x_forwarded_for", "proxy_add_x_forwarded_for":
		return Field{Name: "forwarded_for"}
	case "request_time":
		return typed("duration", batch.Duration)
	case "upstream_response_time", "upstream_connect_time", "upstream_header_time":
		return typed(variable, batch.Duration)
	case "request_length", "content_length":
		return size(variable)
	case "status", "remote_port", "server_port", "connection", "connection_requests", "pid":
		return typed(variable, batch.Int)
	case "gzip_ratio":
		return typed(variable, batch.Float)
	}
	return Field{Name: variable}
}

// fromNginx reads a log_format, with or without its directive, name and quotes.
func fromNginx(text string) (*Format, error) {
	b := newBuilder("nginx")
	heading := regexp.MustCompile(`^(?:log_format\s+)?(?:[\w.-]+\s+)?(?:escape=(\w+)\s+)?['"]`).FindStringSubmatch(text)
	if heading != nil {
		quoted := text[len(heading[0])-1:]
		// Without a directive, "$a" "$b" is a line with two quoted values, not two strings.
		most := math.MaxInt
		if quoted[0] == '"' && !strings.HasPrefix(text, "log_format") {
			most = 1
		}
		if joined, rest := unquoteAll(quoted, most); rest == "" || rest[0] == ';' {
			text = unescapeConfig.Replace(joined)
		}
		if heading[1] == parse.EscapesJSON || heading[1] == parse.EscapesNone {
			b.format.Parse.Escapes, b.format.Parse.Nulls = heading[1], []string{"-", ""}
		}
	}
	if strings.HasPrefix(text, "log_format") {
		return nil, errors.New("the log_format's quotes are not closed, or something follows them")
	}
	text = strings.NewReplacer("$uri$is_args$args", "$request_uri", "$uri$is_args$query_string", "$request_uri",
		"$scheme://$host$request_uri", "$request_uri", "$scheme://$http_host$request_uri", "$request_uri").Replace(text)
	at := 0
	for _, found := range parse.Variable().FindAllStringIndex(text, -1) {
		b.pattern.WriteString(text[at:found[0]])
		variable := strings.Trim(text[found[0]:found[1]], "${}")
		field := nginxField(variable)
		if variable == "bytes_sent" && strings.Contains(text, "body_bytes_sent") {
			field.Name = variable
		}
		key := b.add(field, variable)
		at = found[1]
		if strings.HasPrefix(text[at:], " ") {
			b.noteSpaces(key, variable)
		}
	}
	b.pattern.WriteString(text[at:])
	return b.finish(), nil
}

// noteSpaces keeps a value whole that has spaces and is followed by one.
func (b *builder) noteSpaces(key, variable string) {
	switch {
	case variable == "time_local":
		b.holdsSpaces(key, 1)
	case variable == "request":
		b.holdsSpaces(key, 2)
	case strings.HasPrefix(variable, "upstream_") || strings.HasSuffix(variable, "forwarded_for"):
		b.format.Parse.Lists = append(b.format.Parse.Lists, key)
	}
}
