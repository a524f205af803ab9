package parse

import (
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/source"
	"logkiln/internal/vector"
)

const w3cFields = "#Fields:"

// NewFramer returns what cuts a file's chunks, or nil where every line stands alone. Header is
// the one that holds where reading begins.
func NewFramer(spec *Spec, layout Layout, header string) source.Framer {
	switch {
	case spec.Header == HeaderW3C:
		return &w3cFramer{header}
	case spec.Header == HeaderRequired && layout.Quotes:
		return recordFramer{layout.Delimiter}
	}
	return nil
}

// recordFramer keeps a record's lines in one chunk.
type recordFramer struct{ delimiter byte }

func (f recordFramer) Cut(lines []byte, last bool) (int, string) {
	text := batch.View(lines)
	if f.surelyClosed(text) {
		return len(text), ""
	}
	recordStart, searched := 0, 0
	for cell := range quotedCells(text, new(vector.Marks), f.delimiter, true, last) {
		if between := text[searched:cell.start]; len(between) > 1 || between == "\n" {
			if newline := strings.LastIndexByte(between, '\n'); newline >= 0 {
				recordStart = searched + newline + 1
			}
		}
		if searched = int(cell.end); searched == len(text) {
			return recordStart, ""
		}
	}
	return len(text), ""
}

// surelyClosed looks at the text's end alone, since chunks are cut one at a time. A cell can only be
// open if the last odd run of quotes begins it.
func (f recordFramer) surelyClosed(text string) bool {
	const lookBackBytes = 4 << 10
	for at, run := len(text)-1, 0; at > max(len(text)-lookBackBytes, 0); at-- {
		switch {
		case text[at] == '"':
			run++
		case run%2 == 1:
			return !beginsCell(text[:at+1], f.delimiter)
		default:
			run = 0
		}
	}
	return false
}

// w3cFramer ends a chunk where the columns change.
type w3cFramer struct{ header string }

func (f *w3cFramer) Cut(lines []byte, _ bool) (int, string) {
	text := batch.View(lines)
	for at := 0; ; {
		next := strings.IndexByte(text[at:], '#')
		if next < 0 {
			return len(text), f.header
		}
		at += next
		start := len(strings.TrimSuffix(text[:at], byteOrderMark))
		header, _, _ := strings.Cut(text[at:], "\n")
		at += len(header)
		header = strings.TrimSpace(header)
		switch {
		case start > 0 && text[start-1] != '\n' || !strings.HasPrefix(header, w3cFields) || header == f.header:
		case start > 0:
			return start, f.header
		default:
			f.header = strings.Clone(header)
		}
	}
}

// w3cColumns returns the keys that a #Fields line names, in lower case.
func w3cColumns(header string) []string {
	columns := strings.Fields(strings.ToLower(strings.TrimPrefix(header, w3cFields)))
	if len(columns) == 0 {
		return []string{""}
	}
	return columns[:min(len(columns), MaxColumns)]
}
