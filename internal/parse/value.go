package parse

import (
	"cmp"
	"strings"
	"unicode/utf8"
	"unsafe"

	"logkiln/internal/batch"
)

// cleaner turns spans into values. Most need nothing done, which their ends and odd show.
type cleaner struct {
	escapes string
	// oddFirst is 1 for the first bytes of values that may be NULL, padded or quoted.
	oddFirst [256]uint8
	oddRows  []int32
	// commonNull is the first word for NULL, or text that no value is.
	commonNull string
	odd        oddBytes
	arena      batch.Arena
}

func (p *Parser) setCleaner() {
	p.escapes = cmp.Or(p.layout.Escapes, p.spec.Escapes, EscapesNone)
	if p.spec.Syntax == JSON || p.spec.Syntax == Logfmt {
		p.escapes = EscapesJSON
	}
	if p.commonNull = "\n\n"; len(p.spec.Nulls) > 0 {
		p.commonNull = p.spec.Nulls[0]
	}
	for _, null := range p.spec.Nulls {
		if null != "" {
			p.oddFirst[null[0]] = 1
		}
	}
	if p.layout.Trim {
		p.oddFirst[' '], p.oddFirst['\t'] = 1, 1
	}
	if p.layout.Quotes {
		p.oddFirst['"'] = 1
	}
	p.oddRows, p.odd = make([]int32, p.options.BatchRows+1), newOddBytes(p.escapes)
}

// fill takes each span as it stands, and then goes back to those that may need more.
func (p *Parser) fill(column *batch.Column, spans []span) {
	column.Resize(len(spans))
	values := column.Text[:len(spans)]
	count := takeSpans(values, p.text, spans, &p.oddFirst, p.oddRows)
	for _, row := range p.oddRows[:count] {
		if value := values[row]; spans[row] == absent || value == p.commonNull {
			values[row], column.Null[row] = "", true
		} else {
			values[row], column.Null[row] = p.value(spans[row])
		}
	}
	for _, row := range p.odd.rows {
		if s := spans[row]; p.odd.Any(s.start, max(s.start, s.end)) && p.oddFirst[byteAt(p.text, s.start)] == 0 {
			values[row] = p.decode(values[row], s)
		}
	}
}

// takeSpans lists the rows whose values are empty or begin oddly, without a branch on which.
func takeSpans(values []string, text string, spans []span, oddFirst *[256]uint8, oddRows []int32) (count int) {
	base, rows, values := unsafe.Pointer(unsafe.StringData(text)), unsafe.Pointer(unsafe.SliceData(oddRows)), values[:len(spans)]
	_ = oddFirst[0]
	for row, s := range spans {
		start, length := unsafe.Add(base, s.start), max(int(s.end)-int(s.start), 0)
		*(*stringHeader)(unsafe.Pointer(&values[row])) = stringHeader{start, length}
		*(*int32)(unsafe.Add(rows, count*4)) = int32(row)
		count += int(oddFirst[*(*byte)(start)] | uint8(uint(length-1)>>63))
	}
	return count
}

// stringHeader is a string's layout. unsafe.String would check each length.
type stringHeader struct {
	start  unsafe.Pointer
	length int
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
	if p.odd.Any(s.start, s.end) {
		value = p.decode(value, s)
	}
	return value, false
}

// decode undoes escapes, and makes the value UTF-8.
func (p *Parser) decode(value string, s span) string {
	if p.isEscaped(s) && strings.IndexByte(value, '\\') >= 0 && (!p.layout.EscapesInDoubt || hasOnlyEscapes(value, p.layout.Delimiter)) {
		value = p.arena.Keep(appendUnescaped(p.arena.Reserve(len(value)), value, p.escapes, p.layout.Delimiter))
		if p.options.Decoder != nil && !utf8.ValidString(value) {
			value, _ = p.options.Decoder.String(value)
		}
	} else {
		p.odd.checked++
	}
	if !utf8.ValidString(value) {
		p.NotUTF8++
		value = p.arena.Keep(batch.AppendValid(p.arena.Reserve(len(value)), value))
	}
	return value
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
