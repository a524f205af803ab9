package format

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/parse"
)

// webBase is the built-in base of the formats of web servers.
const webBase = "web"

// translate returns the format that was pasted, or nil if the text is no more than a name.
func translate(text string) (*Format, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.Contains(text, "(?P<") || strings.Contains(text, "(?<"):
		return fromRegex(text)
	case strings.Contains(text, "$") && !strings.HasPrefix(text, "LogFormat") && !strings.HasPrefix(text, "CustomLog"):
		return fromNginx(text)
	case strings.Contains(text, "%"):
		return fromApache(text)
	}
	return nil, nil
}

// builder makes a web format from the literals and values of a server's log format.
type builder struct {
	format  Format
	pattern strings.Builder
	keys    []string
}

func newBuilder(name string) *builder {
	return &builder{format: Format{Name: name, Extends: webBase, Parse: parse.Spec{Syntax: parse.Pattern}}}
}

func (b *builder) has(key string) bool { return slices.Contains(b.keys, key) }

// add appends a value. A web field keeps its inherited definition unless the value is in another
// unit or layout. If the name is taken, the field is called fallback.
func (b *builder) add(field Field, fallback string) (key string) {
	if b.has(field.Name) {
		field.Name = fallback
	}
	for n := 2; b.has(field.Name); n++ {
		field.Name = fallback + "_" + strconv.Itoa(n)
	}
	b.keys = append(b.keys, field.Name)
	b.pattern.WriteString("${" + field.Name + "}")
	web, _ := Builtin(webBase)
	if !slices.Contains(web.Keys(), field.Name) || field.Unit != "" || field.Layout != "" {
		b.format.Fields = append(b.format.Fields, field)
	}
	return field.Name
}

func (b *builder) holdsSpaces(key string, count int) {
	if b.format.Parse.Spaces == nil {
		b.format.Parse.Spaces = map[string]int{}
	}
	b.format.Parse.Spaces[key] = count
}

func (b *builder) finish() *Format {
	f := &b.format
	// Braces are kept only where the next character would lengthen the name.
	pattern := regexp.MustCompile(`\$\{(\w+)\}(\W|$)`).ReplaceAllString(b.pattern.String(), "$$$1$2")
	f.Parse.Patterns = []string{pattern}
	if !b.has("request") && b.has("path") && !b.has("url") {
		f.Fields = append(f.Fields, Field{Name: "url", From: Names{"path", "query"}, Join: "?"})
	}
	if !b.has("ip") && b.has("forwarded_for") {
		f.Fields = append(f.Fields, Field{Name: "ip", From: Names{"forwarded_for"}, Part: "first"})
	}
	return f
}

// fromRegex makes a field of each named group. Those named as in web logs get their meanings.
func fromRegex(expression string) (*Format, error) {
	spec := parse.Spec{Syntax: parse.Regex, Regex: expression}
	keys, err := spec.Keys()
	if err != nil {
		return nil, err
	}
	f := &Format{Name: "regex", Extends: keyedBase, Parse: spec}
	if slices.Contains(keys, "request") || slices.Contains(keys, "status") && (slices.Contains(keys, "url") || slices.Contains(keys, "path")) {
		b := newBuilder(f.Name)
		for i, key := range keys {
			if key != "" && !slices.Contains(keys[:i], key) {
				b.add(Field{Name: key}, key)
			}
		}
		f = b.finish()
		f.Parse = spec
	}
	return f, nil
}

// unquoteAll returns what the quoted strings at the start of text hold together, and the rest.
func unquoteAll(text string, most int) (joined, rest string) {
	var out strings.Builder
	for ; most > 0 && text != "" && (text[0] == '\'' || text[0] == '"'); most-- {
		end := 1
		for ; end < len(text) && text[end] != text[0]; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		if end >= len(text) {
			break
		}
		out.WriteString(text[1:end])
		for text = strings.TrimSpace(text[end+1:]); strings.HasPrefix(text, "#"); text = strings.TrimSpace(text) {
			_, text, _ = strings.Cut(text, "\n")
		}
	}
	return out.String(), text
}

var unescapeConfig = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t")

func typed(name string, as batch.Type) Field { return Field{Name: name, Type: as} }

func size(name string) Field { return Field{Name: name, Type: batch.Int, Bytes: true} }
