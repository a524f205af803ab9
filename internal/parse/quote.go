package parse

import (
	"iter"
	"strings"

	"logkiln/internal/batch"
)

// maxSpanningBytes is the longest quoted cell that may hold newlines. Past it, the opening quote
// is a stray one, which would otherwise swallow the file.
const maxSpanningBytes = 1 << 20

// quotedCells lists the cells of whole lines that are quoted as in CSV. A quote that does not
// begin a cell, or is not closed at the end of one, is text. Unless last is set, a cell that may
// be closed after the text ends the list, with the text's length as its end.
func quotedCells(text string, delimiter byte, spansLines, last bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		for at := 0; ; at++ {
			next := strings.IndexByte(text[at:], '"')
			if next < 0 {
				return
			}
			if at += next; !beginsCell(text[:at], delimiter) {
				continue
			}
			end, undecided := closingQuote(text, at, delimiter, spansLines)
			if undecided && !last {
				yield(span{uint32(at), uint32(len(text))})
				return
			}
			if end > 0 {
				if !yield(span{uint32(at), uint32(end)}) {
					return
				}
				at = end
			}
		}
	}
}

func beginsCell(before string, delimiter byte) bool {
	for i := len(before) - 1; i >= 0; i-- {
		if c := before[i]; c != ' ' && c != '\t' || c == delimiter {
			return c == delimiter || c == '\n' || strings.HasSuffix(before[:i+1], byteOrderMark)
		}
	}
	return true
}

// closingQuote returns the position of the quote that closes the one at open, or 0.
func closingQuote(text string, open int, delimiter byte, spansLines bool) (end int, undecided bool) {
	for end = open + 1; ; end += 2 {
		next := strings.IndexByte(text[end:], '"')
		if next < 0 {
			return 0, spansLines && len(text)-open <= maxSpanningBytes
		}
		if end += next; text[end+1] != '"' {
			break
		}
	}
	after := end + 1
	for text[after] != delimiter && (text[after] == ' ' || text[after] == '\t' || text[after] == '\r') {
		after++
	}
	if text[after] != delimiter && text[after] != '\n' {
		return 0, false
	}
	if (!spansLines || end-open > maxSpanningBytes) && strings.IndexByte(text[open:end], '\n') >= 0 {
		return 0, false
	}
	return end, false
}

// unquote returns what a quoted cell holds, or any other cell as it is.
func unquote(cell string, arena *batch.Arena) (value string, quoted bool) {
	if len(cell) < 2 || cell[0] != '"' || cell[len(cell)-1] != '"' {
		return cell, false
	}
	rest := cell[1 : len(cell)-1]
	if strings.IndexByte(rest, '"') < 0 {
		return rest, true
	}
	built := arena.Reserve(len(rest))
	for {
		before, after, found := strings.Cut(rest, `"`)
		if built = append(built, before...); !found {
			return arena.Keep(built), true
		}
		if rest, found = strings.CutPrefix(after, `"`); !found {
			return cell, false
		}
		built = append(built, '"')
	}
}
