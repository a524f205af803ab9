package parse

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

// Both sets have the newline, so that a search ends with its line.
var (
	pastASCII          = vector.NewSet("\n\x80")
	pastASCIIOrEscapes = vector.NewSet("\n\\\x80")
)

// cleaner turns spans into values. Most need nothing done, which their ends and odd show.
type cleaner struct {
	escapes string
	// oddEdge marks the first bytes of values that may be NULL, padded or quoted.
	oddEdge [256]bool
	// odd marks bytes that may need decoding.
	odd    vector.Marks
	anyOdd bool
	arena  batch.Arena
}

func (p *Parser) setCleaner() {
	p.escapes = cmp.Or(p.layout.Escapes, p.spec.Escapes, EscapesNone)
	if p.spec.Syntax == JSON || p.spec.Syntax == Logfmt {
		p.escapes = EscapesJSON
	}
	for _, null := range p.spec.Nulls {
		if null != "" {
			p.oddEdge[null[0]] = true
		}
	}
	p.oddEdge[' '] = p.oddEdge[' '] || p.layout.Trim
	p.oddEdge['\t'] = p.oddEdge['\t'] || p.layout.Trim
	p.oddEdge['"'] = p.oddEdge['"'] || p.layout.Quotes
}

func (p *Parser) markOddBytes() {
	set := pastASCIIOrEscapes
	if p.escapes == EscapesNone {
		set = pastASCII
	}
	p.odd.Mark(batch.Bytes(p.text), set)
	p.anyOdd = p.odd.Count > p.Lines
}

func (p *Parser) fill(column *batch.Column, spans []span) {
	column.Resize(len(spans))
	text, values, anyOdd := p.text, column.Text[:len(spans)], p.anyOdd
	for row, s := range spans {
		if s.start < s.end {
			value := text[s.start:s.end]
			if !p.oddEdge[value[0]] && value[len(value)-1] > ' ' && (!anyOdd || p.odd.Next(s.start) >= s.end) {
				values[row] = value
				continue
			}
		}
		values[row], column.Null[row] = p.value(s)
	}
}

// value returns the text that a span stands for.
func (p *Parser) value(s span) (value string, null bool) {
	if s == absent {
		return "", true
	}
	if p.layout.Trim {
		s = trimSpaces(p.text, s)
	}
	value = p.text[s.start:s.end]
	quoted := false
	if p.layout.Quotes && len(value) > 1 && value[0] == '"' {
		value, quoted = unquote(value, &p.arena)
	}
	if !quoted || !p.layout.QuotedIsExact {
		if value == "" && p.layout.EmptyIsNull {
			return "", true
		}
		for _, word := range p.spec.Nulls {
			if value == word {
				return "", true
			}
		}
	}
	if !p.anyOdd || !quoted && p.odd.Next(s.start) >= s.end {
		return value, false
	}
	if p.isEscaped(s) && strings.IndexByte(value, '\\') >= 0 {
		value = p.arena.Keep(appendUnescaped(p.arena.Reserve(len(value)), value, p.escapes, p.layout.Delimiter))
		if p.options.Decoder != nil && !utf8.ValidString(value) {
			value, _ = p.options.Decoder.String(value)
		}
	}
	if !utf8.ValidString(value) {
		p.NotUTF8++
		value = p.arena.Keep(AppendValid(p.arena.Reserve(len(value)), value))
	}
	return value, false
}

func (p *Parser) isEscaped(s span) bool {
	if p.spec.Syntax == JSON || p.spec.Syntax == Logfmt {
		return p.isString(s)
	}
	return p.escapes != EscapesNone
}

// isString reports whether a value of JSON or logfmt was in quotes.
func (p *Parser) isString(s span) bool {
	return s.start > 0 && p.text[s.start-1] == '"' && p.text[s.end] == '"'
}

// AppendValid appends text with each byte that is not UTF-8 as \xNN.
func AppendValid(dst []byte, text string) []byte {
	const hex = "0123456789ABCDEF"
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			dst = append(dst, '\\', 'x', hex[text[0]>>4], hex[text[0]&15])
		} else {
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}
