package parse

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

// delimited lists the positions of all delimiters in a chunk, and then cuts out a column at a time.
type delimited struct {
	*Parser
	set           *vector.Set
	marks, quotes vector.Marks
	positions     []uint32
	next          int // the first position that no line has had

	boundHeader string
	counts      []int // how many cells a line may have
	wrongCount  string
	bound       []boundCell

	// For each row: its first position, and how many cells it has.
	firsts, widths []uint32
}

type boundCell struct {
	*cell
	position uint32
}

func newDelimited(p *Parser) (syntax, error) {
	d := &delimited{Parser: p, set: vector.NewSet(string(rune(p.layout.Delimiter)))}
	d.bind(p.layout.Columns, p.layout.Cells)
	return d, nil
}

func columnKey(columns []string, position int) string {
	if position < len(columns) && columns[position] != "" {
		return columns[position]
	}
	return strconv.Itoa(position)
}

func (d *delimited) bind(columns []string, counts []int) {
	d.counts, d.bound, d.extras = counts, d.bound[:0], nil
	for position := range slices.Max(counts) {
		if c := d.cellOf(columnKey(columns, position)); c != d.discard {
			d.bound = append(d.bound, boundCell{c, uint32(position)})
		}
	}
	// Keys that the file lacks are never set again.
	d.clearRows(0, d.options.BatchRows)
	expected := strings.ReplaceAll(strings.Trim(fmt.Sprint(counts), "[]"), " ", " or ")
	d.wrongCount = fmt.Sprintf("expected %s cells separated by %s, found %%d", expected, strings.ReplaceAll(strconv.QuoteRune(rune(d.layout.Delimiter)), "%", "%%"))
}

func (d *delimited) prepare() {
	if d.spec.Header == HeaderW3C && d.header != d.boundHeader && d.header != "" {
		columns := w3cColumns(d.header)
		d.bind(columns, []int{len(columns)})
		d.boundHeader = d.header
	}
	d.marks.Mark(batch.Bytes(d.text), d.set)
	if d.escapes == EscapesMySQL {
		d.unmarkEscaped(&d.marks)
	}
	if d.layout.Quotes {
		d.unmarkQuoted()
	}
	// Two positions past the text end every search, and the last cell of the last line.
	d.positions = append(d.marks.Positions(d.positions), uint32(len(d.text)), uint32(len(d.text)))
	d.next = 0
}

func (d *delimited) unmarkQuoted() {
	spansLines := d.spec.Header == HeaderRequired
	for cell := range quotedCells(d.text, &d.quotes, d.layout.Delimiter, spansLines, true) {
		d.marks.ClearRange(cell.start, cell.end)
		for at := cell.start; spansLines && d.newlines.Any(at, cell.end); {
			at = d.newlines.Next(at)
			d.newlines.Clear(at)
			d.joined = append(d.joined, at)
		}
	}
}

func (d *delimited) split(lines []line) {
	d.firsts, d.widths = batch.Resized(d.firsts, len(lines)), batch.Resized(d.widths, len(lines))
	positions, firsts, widths := d.positions, d.firsts, d.widths[:len(d.firsts)]
	rows, at, width, narrowest := 0, d.next, d.counts[0], d.counts[0]
	for _, l := range lines {
		for positions[at] < l.start {
			at++
		}
		// Most lines have as many cells as the one before, which two positions confirm.
		after := at + width - 1
		if after >= len(positions) || positions[after] < l.end || width > 1 && positions[after-1] >= l.end {
			for after = at; positions[after] < l.end; {
				after++
			}
			found := d.countCells(l, at, after)
			if found < 0 {
				d.reject(l, failure{why: d.wrongCount, count: after - at + 1, at: positions[min(after, at+d.counts[0]-1)]})
				continue
			}
			width, narrowest = found, min(narrowest, found)
		}
		lines[rows], firsts[rows], widths[rows] = l, uint32(at), uint32(width)
		rows++
		at = after
	}
	d.rows, d.next = lines[:rows], at
	if rows == 0 {
		return
	}
	for _, c := range d.bound {
		d.cut(c.spans[:rows], c.position, c.position >= uint32(narrowest))
	}
}

// countCells returns how many cells a line has, or -1 if it may not have that many. Empty cells
// after the last, which spreadsheets and some exports add, do not count.
func (d *delimited) countCells(l line, first, after int) int {
	for end := l.end; ; after-- {
		if found := after - first + 1; slices.Contains(d.counts, found) {
			return found
		}
		if after == first || skipSpaces(d.text, d.positions[after-1]+1, end) != end {
			return -1
		}
		end = d.positions[after-1]
	}
}

func (d *delimited) cut(spans []span, position uint32, someLackIt bool) {
	positions, rows, firsts, text := d.positions, d.rows[:len(spans)], d.firsts[:len(spans)], d.text
	// lowest is the least last byte of the cells, which shows whether any may end in a space.
	lowest := byte(0)
	switch {
	case position == 0:
		for row, first := range firsts {
			spans[row] = span{rows[row].start, min(positions[first], rows[row].end)}
		}
	case someLackIt:
		for row, first := range firsts {
			if spans[row] = absent; position < d.widths[row] {
				spans[row] = span{positions[first+position-1] + 1, min(positions[first+position], rows[row].end)}
			}
		}
	default:
		lowest = cutBetween(spans, unsafe.Pointer(&positions[position-1]), firsts, rows, text)
	}
	if !d.layout.Trim || lowest > ' ' {
		return
	}
	for row := range spans {
		for s := &spans[row]; s.end > s.start && (text[s.end-1] == ' ' || text[s.end-1] == '\t'); {
			s.end--
		}
	}
}

// cutBetween is the usual case of cut, in which every row has delimiters around the cell. Before
// is where the one before it is listed for a row whose first is listed first.
func cutBetween(spans []span, before unsafe.Pointer, firsts []uint32, rows []line, text string) (lowest byte) {
	spans, rows = spans[:len(firsts)], rows[:len(firsts)]
	least := uint32(0xff)
	for row, first := range firsts {
		around := (*[2]uint32)(unsafe.Add(before, uintptr(first)*4))
		end := min(around[1], rows[row].end)
		spans[row], least = span{around[0] + 1, end}, min(least, uint32(byteAt(text, end-1)))
	}
	return byte(least)
}
