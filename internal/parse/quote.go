package parse

import (
	"iter"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

// maxSpanningBytes is the longest quoted cell that may hold newlines. Past it, the opening quote
// is a stray one, which would otherwise swallow the file.
const maxSpanningBytes = 1 << 20

var onlyQuotes = vector.NewSet(`"`)

// quotedCells lists the cells of whole lines that are quoted as in CSV. A quote that does not
// begin a cell, or is not closed at the end of one, is text. Unless last is set, a cell that may
// be closed after the text ends the list, with the text's length as its end. Quotes is workspace.
func quotedCells(text string, quotes *vector.Marks, delimiter byte, spansLines, last bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		if quotes.Mark(batch.Bytes(text), onlyQuotes); quotes.Count == 0 {
			return
		}
		index := quotes.Index()
		for at := 0; ; at++ {
			if at = int(index.Next(uint32(at))); at >= len(text) {
				return
			}
			if !beginsCell(text[:at], delimiter) {
				continue
			}
			end, undecided := closingQuote(text, at, min(int(index.Next(uint32(at+1))), len(text)-1), delimiter, spansLines)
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

// closingQuote returns the position of the quote that closes the one at open, or 0. No quote stands
// between open and from.
func closingQuote(text string, open, from int, delimiter byte, spansLines bool) (end int, undecided bool) {
	for end = from; ; end += 2 {
		if text[end] != '"' {
			next := strings.IndexByte(text[end:], '"')
			if end += next; next < 0 {
				return 0, spansLines && len(text)-open <= maxSpanningBytes
			}
		}
		if text[end+1] != '"' {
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
