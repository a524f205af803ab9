package sink

import (
	"fmt"
	"strconv"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

// dialect says how one type of text writes a value. It never changes, so workers share it.
type dialect struct {
	syntax    syntax
	delimiter byte
	null      string
	// special holds the bytes that keep a text from being written as it is.
	special *vector.Set
	// escapes holds what a byte becomes, or "" where it stays.
	escapes [256]string
	// guard puts an apostrophe before formulas.
	guard bool
}

type syntax uint8

const (
	tsvSyntax syntax = iota
	hiveSyntax
	csvSyntax
	jsonSyntax
	markdownSyntax
)

// newDialect takes pairs of a byte and what it becomes. Of two pairs for one byte the last counts.
func newDialect(syntax syntax, delimiter byte, null string, pairs ...string) *dialect {
	d := &dialect{syntax: syntax, delimiter: delimiter, null: null}
	var special string
	for i := 0; i < len(pairs); i += 2 {
		special += pairs[i]
		d.escapes[pairs[i][0]] = pairs[i+1]
	}
	d.special = vector.NewSet(special)
	return d
}

func tsvDialect(delimiter byte) *dialect {
	c := string(delimiter)
	return newDialect(tsvSyntax, delimiter, `\N`, c, `\`+c, `\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\x00", `\0`)
}

func hiveDialect(delimiter byte) *dialect {
	c := string(delimiter)
	return newDialect(hiveSyntax, delimiter, `\N`, c, `\`+c, `\`, `\\`, "\n", `\n`, "\r", `\r`)
}

func csvDialect(delimiter byte, guard bool) *dialect {
	d := newDialect(csvSyntax, delimiter, "", string(delimiter), "", "\n", "", "\r", "", `"`, `""`)
	d.guard = guard
	return d
}

func jsonDialect() *dialect {
	return newDialect(jsonSyntax, ',', "null", append(controlsAs(`\u%04x`), `"`, `\"`, `\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)...)
}

func markdownDialect() *dialect {
	pairs := append(controlsAs(`\\x%02x`), "\n", "<br>", "<", "&lt;", ">", "&gt;", "&", "&amp;")
	for _, c := range "\\|*_`[]~$" {
		pairs = append(pairs, string(c), `\`+string(c))
	}
	return newDialect(markdownSyntax, '|', "*NULL*", pairs...)
}

func controlsAs(format string) (pairs []string) {
	for c := range byte(' ') {
		pairs = append(pairs, string(c), fmt.Sprintf(format, c))
	}
	return pairs
}

// appendEscaped appends text, with each special byte as the dialect writes it.
func (d *dialect) appendEscaped(dst []byte, text string) []byte {
	copied := 0
	for at := range len(text) {
		if c := text[at]; d.special.Has(c) && d.escapes[c] != "" && !isInnerUnderscore(text, at, d.syntax) {
			dst = append(append(dst, text[copied:at]...), d.escapes[c]...)
			copied = at + 1
		}
	}
	return append(dst, text[copied:]...)
}

// isInnerUnderscore reports an underscore within a word, which Markdown shows as it is.
func isInnerUnderscore(text string, at int, syntax syntax) bool {
	return syntax == markdownSyntax && text[at] == '_' && at > 0 && at < len(text)-1 &&
		isAlphanumeric(text[at-1]) && isAlphanumeric(text[at+1])
}

func isAlphanumeric(c byte) bool { return c-'0' < 10 || c|0x20-'a' < 26 }

// appendCSV appends a text cell, and reports whether it got an apostrophe.
func (d *dialect) appendCSV(dst []byte, text string, special bool) (out []byte, guarded bool) {
	// Readers take an empty cell for NULL, and many trim the spaces around a bare one.
	quoted := special || text == "" || text[0] == ' ' || text[len(text)-1] == ' '
	if quoted {
		dst = append(dst, '"')
	}
	if guarded = d.guard && isFormula(text); guarded {
		dst = append(dst, '\'')
	}
	if strings.IndexByte(text, '"') < 0 {
		dst = append(dst, text...)
	} else {
		dst = d.appendEscaped(dst, text)
	}
	if quoted {
		dst = append(dst, '"')
	}
	return dst, guarded
}

// suspectStart marks the first bytes of formulas, and the white space that may come before them.
var suspectStart = [256]bool{'=': true, '+': true, '-': true, '@': true, ' ': true, '\t': true, '\r': true, '\n': true}

// isFormula reports whether a spreadsheet would run the text. It runs no lone sign and no number.
func isFormula(text string) bool {
	if text == "" || !suspectStart[text[0]] {
		return false
	}
	if text = strings.Trim(text, " \t\r\n"); len(text) < 2 || !suspectStart[text[0]] {
		return false
	}
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return true
	}
	_, err := strconv.ParseFloat(text, 64)
	return err != nil
}

// quoteJSON returns text as a JSON string.
func (d *dialect) quoteJSON(text string) string {
	return batch.View(append(d.appendEscaped([]byte{'"'}, text), '"'))
}
