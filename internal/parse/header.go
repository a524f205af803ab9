package parse

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxTitleLines is how many lines may stand above a header.
const maxTitleLines = 10

// looksLikeName reports whether a cell could head a column, as a number, time or address cannot.
func looksLikeName(cell string) bool {
	// Bytes that are not UTF-8 are letters of another encoding.
	if strings.Contains(cell, `\x`) {
		cell = strings.ToValidUTF8(string(appendUnescaped(nil, cell, EscapesServer, 0)), "?")
		cell = strings.Map(func(r rune) rune {
			if r == '\\' || r == '{' || r == '}' {
				return '?' // the second byte of a character in GBK or Big5
			}
			return r
		}, cell)
	}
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

// isWide reports whether most of the record's cells have a value, as a title's do not.
func (r record) isWide(values []string) bool { return 2*filled(values) > len(r.cells) }

// rowsLookLikeNames reports whether the rows are all words, so that only the columns' own names
// can show a header. A header takes two lines at most.
func (t *table) rowsLookLikeNames(counts []int) bool {
	alike, others := map[string]bool{}, 0
	for _, r := range t.records {
		if values := r.values(); r.fits(counts) && r.isWide(values) && allNames(values) {
			alike[r.text] = true
		} else if r.fits(counts) {
			others++
		}
	}
	return len(alike) > 2 || len(alike) == 2 && others == 0
}

// findHeader sets the lines to skip, and the columns where a header names them.
func (t *table) findHeader(spec *Spec, layout *Layout) error {
	var above []string
	for _, r := range t.records[:min(len(t.records), maxTitleLines+1)] {
		cells := r.values()
		above = append(above, strings.Clone(r.text))
		wide := r.isWide(cells)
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
		case r.fits(layout.Cells) && allNames(cells) && !t.rowsLookLikeNames(layout.Cells):
			if moved := movedColumn(cells, spec.Columns); moved != "" && !layout.Named {
				return fmt.Errorf("its header has %s in another place, and does not name all of %s", moved, strings.Join(spec.Columns, ", "))
			}
			layout.Skip = above
		case r.fits(layout.Cells) && wide:
			return nil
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

// movedColumn returns a column that cells name in another place than its own, or "".
func movedColumn(cells, columns []string) string {
	for i, column := range columns {
		isColumn := func(cell string) bool { return strings.EqualFold(cell, column) }
		if column != "" && slices.ContainsFunc(cells, isColumn) && (i >= len(cells) || !isColumn(cells[i])) {
			return column
		}
	}
	return ""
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
