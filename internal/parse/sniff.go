package parse

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"logkiln/internal/batch"
)

const (
	// sniffLines is how many lines decide a layout.
	sniffLines = 40
	// maxTitleLines is how many lines may stand above a header.
	maxTitleLines = 10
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
	var cells []string
	start, cellStart := 0, 0
	for at := 0; at < len(text) && len(t.records) < sniffLines; at++ {
		switch c := text[at]; {
		case c == '"' && beginsCell(text[:at], delimiter):
			end, _ := closingQuote(text, at, delimiter, spansLines)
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
			cells, start, cellStart = make([]string, 0, len(cells)), at+1, at+1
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
		values[i] = string(AppendValid(nil, strings.TrimSpace(value)))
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

// looksLikeName reports whether a cell could head a column, as a number, time or address cannot.
func looksLikeName(cell string) bool {
	digits := 0
	for _, c := range cell {
		if c >= '0' && c <= '9' {
			digits++
		}
	}
	return len(cell) <= 100 && 2*digits <= len(cell) && digits < 6 && strings.Count(cell, " ") < 8 &&
		!strings.ContainsAny(cell, `{}"=\`) && !strings.Contains(cell, "://") && (len(cell) != 1 || digits == 0)
}

func allNames(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !looksLikeName(cell) })
}

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
}

// findHeader sets the lines to skip, and the columns where a header names them.
func (t *table) findHeader(spec *Spec, layout *Layout) error {
	var above []string
	for _, r := range t.records[:min(len(t.records), maxTitleLines+1)] {
		cells := r.values()
		above = append(above, strings.Clone(r.text))
		wide := 2*filled(cells) > len(r.cells)
		switch {
		case spec.Header == HeaderRequired:
			if t.width > MaxColumns {
				return fmt.Errorf("it has over %d columns, which is the limit", MaxColumns)
			}
			if len(r.cells) != max(t.width, 1) || !wide {
				continue
			}
			if !allNames(cells) {
				return errNoHeader
			}
			layout.Columns, layout.Cells, layout.Skip, layout.Named = distinctNames(cells), []int{len(r.cells)}, above, true
			return nil
		case namesColumns(cells, spec.Columns):
			layout.Columns, layout.Skip, layout.Named = cells, above, true
			if len(cells) > slices.Max(layout.Cells) {
				layout.Cells = []int{len(cells)}
			}
		case spec.Header == HeaderNone:
		case r.fits(layout.Cells) && allNames(cells):
			layout.Skip = above
		case !layout.Named && len(above) == len(layout.Skip)+1 && isTitle(cells) && t.fitting > 0:
			layout.Skip = above
		case r.fits(layout.Cells):
			return nil
		}
	}
	if spec.Header == HeaderRequired {
		return errNoHeader
	}
	return nil
}

var errNoHeader = errors.New("it has no header; --columns NAME:TYPE,… names the columns of delimited text")

// isTitle tells a title from a damaged row, which begins or goes on with a number or an address.
func isTitle(cells []string) bool {
	return filled(cells) <= 3 && !slices.ContainsFunc(cells, func(cell string) bool {
		return cell != "" && (cell[0] >= '0' && cell[0] <= '9') && !strings.Contains(cell, " ")
	})
}

// namesColumns reports whether cells name all the columns, in any order and case. If so, it
// spells them as the columns do.
func namesColumns(cells, columns []string) bool {
	spelt := slices.Clone(cells)
	for _, column := range columns {
		i := slices.IndexFunc(cells, func(cell string) bool { return strings.EqualFold(cell, column) })
		if i < 0 {
			return false
		}
		spelt[i] = column
	}
	copy(cells, distinctNames(spelt))
	return true
}

// distinctNames numbers the repeats among names, so that no column hides another.
func distinctNames(names []string) []string {
	taken := map[string]bool{}
	for i, name := range names {
		for n := 2; name != "" && taken[names[i]]; n++ {
			names[i] = name + "_" + strconv.Itoa(n)
		}
		taken[names[i]] = true
	}
	return names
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
		layout.Escapes = EscapesMySQL
	}
}
