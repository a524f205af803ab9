package parse

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"logkiln/internal/batch"
)

const (
	// sniffLines is how many lines decide a layout.
	sniffLines = 40
	// delimiters are those that a file may have in place of its format's.
	delimiters = ",\t;\x01|"
)

// Sniff returns a file's layout from its first whole lines. With an error, the layout still
// serves for a file that has no rows.
func Sniff(spec *Spec, head []byte) (Layout, error) {
	if spec.Syntax != Delimited {
		return Layout{}, nil
	}
	text := batch.View(head)
	if spec.Header == HeaderW3C {
		return sniffW3C(text)
	}
	counts := spec.Cells
	if len(counts) == 0 && spec.Header != HeaderRequired {
		counts = []int{len(spec.Columns)}
	}
	var best table
	for _, delimiter := range []byte(spec.Delimiter + delimiters) {
		if best.records != nil && strings.IndexByte(text[:min(len(text), 1<<14)], delimiter) < 0 {
			continue
		}
		candidate := cutRecords(text, delimiter, spec.Header == HeaderRequired)
		if candidate.score(counts); best.records == nil || candidate.beats(best) {
			best = candidate
		}
		if counts != nil && best.fitting == len(best.records) {
			break
		}
	}
	layout := Layout{Delimiter: best.delimiter, Columns: spec.Columns, Cells: counts}
	if counts == nil {
		layout.Cells = []int{1}
	}
	best.findDialect(spec, &layout, text)
	return layout, best.findHeader(spec, &layout)
}

func sniffW3C(text string) (Layout, error) {
	layout := Layout{Delimiter: ' ', Quotes: true, Cells: []int{1}}
	for record := range strings.Lines(text) {
		record = strings.TrimSpace(strings.TrimPrefix(record, byteOrderMark))
		if strings.HasPrefix(record, w3cFields) && layout.Columns == nil {
			layout.Columns = w3cColumns(record)
			layout.Cells = []int{len(layout.Columns)}
		}
		if record != "" && record[0] != '#' {
			if strings.Contains(record, "\t") {
				layout.Delimiter, layout.Quotes = '\t', false
			}
			break
		}
	}
	if layout.Columns == nil {
		return layout, errors.New("it has no #Fields line above its first row")
	}
	return layout, nil
}

// table is the first records of a file, cut at one delimiter.
type table struct {
	delimiter byte
	records   []record
	// fitting counts the records with a right number of cells, which is width where any will do.
	fitting, width int
}

type record struct {
	text  string
	cells []string // as they stand, with spaces and quotes
}

func cutRecords(text string, delimiter byte, spansLines bool) table {
	t := table{delimiter: delimiter, records: make([]record, 0, sniffLines)}
	cells := make([]string, 0, 8*sniffLines) // records share its room
	matters := [256]bool{'"': true, '\\': true, '\n': true}
	matters[delimiter] = true
	start, cellStart := 0, 0
	for at := 0; at < len(text) && len(t.records) < sniffLines; at++ {
		for at < len(text)-1 && !matters[text[at]] {
			at++
		}
		switch c := text[at]; {
		case c == '"' && beginsCell(text[:at], delimiter):
			end, _ := closingQuote(text, at, at+1, delimiter, spansLines)
			at = max(at, end)
		case c == '\\' && text[at+1] != '\n' && delimiter < ' ':
			at++
		case c == delimiter && len(cells) <= MaxColumns:
			cells, cellStart = append(cells, text[cellStart:at]), at+1
		case c == '\n':
			l := trimLine(text, line{start: uint32(start), end: uint32(at)})
			cells = append(cells, text[min(cellStart, int(l.end)):l.end])
			cells[0] = strings.TrimPrefix(cells[0], byteOrderMark)
			if whole := text[l.start:l.end]; strings.Trim(whole, " \t"+string(rune(delimiter))) != "" {
				t.records = append(t.records, record{whole, cells})
			}
			cells, start, cellStart = cells[len(cells):], at+1, at+1
		}
	}
	return t
}

func (t *table) score(counts []int) {
	byWidth := map[int]int{}
	for _, r := range t.records {
		width := len(r.cells)
		byWidth[width]++
		switch {
		case counts != nil && r.fits(counts):
			t.fitting++
		case counts == nil && width > 1 && cmp.Or(byWidth[width]-t.fitting, width-t.width) > 0:
			t.fitting, t.width = byWidth[width], width
		}
	}
}

func (t *table) beats(other table) bool {
	return cmp.Or(t.fitting*len(other.records)-other.fitting*len(t.records), t.width-other.width) > 0
}

// values returns the cells without spaces and quotes, up to the last that is not empty.
func (r record) values() []string {
	values := make([]string, len(r.cells))
	for i, cell := range r.cells {
		value, _ := unquote(strings.TrimSpace(cell), new(batch.Arena))
		values[i] = string(batch.AppendValid(nil, strings.TrimSpace(value)))
	}
	for len(values) > 0 && values[len(values)-1] == "" {
		values = values[:len(values)-1]
	}
	return values
}

func (r record) fits(counts []int) bool {
	return slices.ContainsFunc(counts, func(count int) bool {
		return count == len(r.cells) || count < len(r.cells) && len(r.values()) <= count
	})
}

// findDialect decides on quotes, spaces and escapes. Commas and semicolons mean CSV. Tabs may
// come from a spreadsheet, which quotes, or from a database, whose values are exact but escaped.
func (t *table) findDialect(spec *Spec, layout *Layout, text string) {
	layout.Quotes, layout.Trim = t.delimiter > ' ', t.delimiter > ' ' || spec.Delimiter > " "
	layout.EmptyIsNull = spec.Header != "" && t.delimiter > ' ' || spec.Header == HeaderRequired && t.delimiter == '\t' && !strings.Contains(text, `\N`)
	layout.QuotedIsExact = spec.Header != "" && slices.ContainsFunc(t.records, func(r record) bool {
		return slices.ContainsFunc(r.cells, func(cell string) bool { return !strings.HasSuffix(cell, `"`) })
	})
	if t.delimiter > ' ' {
		return
	}
	padded := len(t.records) > 0
	for _, r := range t.records {
		quoted, spaced := 0, 0
		for _, cell := range r.cells {
			if value, ok := unquote(cell, new(batch.Arena)); ok {
				quoted++
				layout.Quotes = layout.Quotes || t.delimiter == '\t' && strings.ContainsAny(value, "\t\n\",")
			}
			if strings.Trim(cell, " ") != cell {
				spaced++
			}
		}
		layout.Quotes = layout.Quotes || quoted > 1 && 2*quoted >= len(r.cells)
		padded = padded && spaced >= max(len(r.cells)-1, 2)
	}
	layout.Trim = layout.Trim || padded
	if spec.Escapes == "" && !layout.Quotes && hasOnlyEscapes(text, t.delimiter) {
		layout.Escapes, layout.EscapesInDoubt = EscapesMySQL, !strings.Contains(text, `\`)
	}
}
