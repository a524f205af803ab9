package parse

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"logkiln/internal/vector"
)

// escapeLetters lists, for each kind of escapes, the letters and the bytes that they stand for.
var escapeLetters = map[string][2]string{
	EscapesServer: {`"\bnrtv`, "\"\\\b\n\r\t\v"},
	EscapesJSON:   {`"\/bfnrt`, "\"\\/\b\f\n\r\t"},
	EscapesMySQL:  {`\0bnrtZ`, "\\\x00\b\n\r\t\x1a"},
}

// appendUnescaped appends text with its escapes decoded. What is not an escape stays as it is.
func appendUnescaped(dst []byte, text, kind string, delimiter byte) []byte {
	letters := escapeLetters[kind]
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 || at == len(text)-1 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:at]...), text[at:]
		length := 2
		if i := strings.IndexByte(letters[0], text[1]); i >= 0 {
			dst = append(dst, letters[1][i])
		} else if kind == EscapesMySQL && text[1] == delimiter {
			dst = append(dst, delimiter)
		} else if code, ok := hexEscape(text, `\x`, 2); ok && kind != EscapesMySQL {
			// nginx writes these into JSON too, unless it is told escape=json.
			dst, length = append(dst, byte(code)), 4
		} else if code, ok := hexEscape(text, `\u`, 4); ok && kind == EscapesJSON {
			length = 6
			if low, ok := hexEscape(text[6:], `\u`, 4); ok && utf16.DecodeRune(code, low) != utf8.RuneError {
				code, length = utf16.DecodeRune(code, low), 12
			}
			dst = utf8.AppendRune(dst, code)
		} else {
			dst, length = append(dst, '\\'), 1
		}
		text = text[length:]
	}
}

func hexEscape(text, prefix string, digits int) (rune, bool) {
	if len(text) < len(prefix)+digits || !strings.HasPrefix(text, prefix) {
		return 0, false
	}
	code, err := strconv.ParseUint(text[len(prefix):len(prefix)+digits], 16, 16)
	return rune(code), err == nil
}

// unmarkEscaped unmarks each byte that a backslash escapes. A newline is never escaped.
func (p *Parser) unmarkEscaped(marks *vector.Marks) {
	end := uint32(len(p.text))
	for at := p.odd.nextBackslash(0); at < end; at = p.odd.nextBackslash(at + 2) {
		if p.text[at+1] != '\n' {
			marks.Clear(at + 1)
		}
	}
}

// hasOnlyEscapes reports whether every backslash in text begins an escape of MySQL's or Hive's.
func hasOnlyEscapes(text string, delimiter byte) bool {
	for {
		before, after, found := strings.Cut(text, `\`)
		if !found {
			return true
		}
		if after == "" || after[0] != delimiter && !strings.Contains(escapeLetters[EscapesMySQL][0]+"N", after[:1]) {
			return false
		}
		if after[0] != '\\' && endsInDrive(before) {
			return false
		}
		text = after[1:]
	}
}

// endsInDrive tells C:\temp, whose backslash an escaping writer would have doubled, from Error:\n.
func endsInDrive(text string) bool {
	n := len(text)
	return n >= 2 && text[n-1] == ':' && text[n-2]-'A' < 26 && (n == 2 || text[n-3] <= '"')
}
