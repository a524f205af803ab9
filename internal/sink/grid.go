package sink

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/display"
)

const (
	countColumn = "count"
	// heldRows is how many rows decide the layout. The rest stream past.
	heldRows = 1000
	// heldOverviewRows is larger, so that a panel's largest groups can be picked from all.
	heldOverviewRows = 50_000
	// A terminal's overview shows all the groups of a panel that has up to manyGroups, else fewGroups.
	manyGroups, fewGroups = 8, 5
)

// grid writes rows in aligned columns.
type grid struct {
	*page
	table   filledTable
	columns []shownColumn
	ranked  int // the column that has bars, or -1
	per     int // how many leading columns name the group

	held   []gridRow
	layout *layout // nil while rows are held
	last   gridRow
	rows   int64
}

type gridRow struct {
	cells []string
	// value is that of the ranked column.
	value float64
}

func (p *page) writeGrid(ctx context.Context, table filledTable) error {
	g := &grid{page: p, table: table, columns: shownColumns(table), ranked: -1}
	for i, field := range table.Rows.Schema().Fields {
		if field.Name == table.RankedBy && isNumber(field.Type) {
			g.ranked = i
		}
		if i == g.per && slices.Contains(table.Per, field.Name) {
			g.per++
		}
	}
	if err := batch.Each(ctx, table.Rows, g.add); err != nil {
		return err
	}
	var omission string
	switch {
	case g.layout != nil:
	case g.rows == 1 && g.header && !slices.ContainsFunc(g.columns, func(c shownColumn) bool { return !c.figure }):
		g.heading(table.Table, "")
		g.writeHeadline(g.columns, g.held[0].cells)
	case g.rows == 0 && table.Name != "":
		g.heading(table.Table, "")
		g.note("no rows")
	default:
		omission = g.keepLargestGroups()
		g.release(g.remark())
	}
	if table.Name == "" && g.header && g.IsTerminal() && table.Groups > g.rows {
		omission = fmt.Sprintf("%s; -n 0 shows all", g.remark())
	}
	if omission != "" {
		g.note(omission)
	}
	return nil
}

func (g *grid) remark() string {
	if g.table.Groups <= g.rows {
		return ""
	}
	return fmt.Sprintf("top %s of %s", display.Count(g.rows), display.Count(g.table.Groups))
}

func (g *grid) add(b *batch.Batch) error {
	limit := heldRows
	if g.overview {
		limit = heldOverviewRows
	}
	for row := range b.Rows {
		r := gridRow{cells: make([]string, len(g.columns))}
		for i := range g.columns {
			r.cells[i] = g.columns[i].word(b.Columns[i], row)
		}
		if g.ranked >= 0 {
			r.value = numberAt(b.Columns[g.ranked], row)
		}
		if g.rows++; g.layout != nil {
			g.writeRow(r)
		} else if g.held = append(g.held, r); len(g.held) == limit {
			g.release("")
		}
	}
	// Someone who follows a live log should not wait for a thousand lines.
	if g.layout == nil && g.IsTerminal() && g.table.Name == "" && g.table.Groups == 0 && !g.columns[len(g.columns)-1].figure {
		g.release("")
	}
	return g.out.Flush()
}

// release fixes the layout, and writes the rows that were held for it.
func (g *grid) release(remark string) {
	g.layout = g.newLayout()
	g.heading(g.table.Table, remark)
	if g.header && !g.layout.records {
		g.writeHeader()
	}
	for _, row := range g.held {
		g.writeRow(row)
	}
	g.held = nil
}

func (g *grid) sameGroup(a, b gridRow) bool {
	return a.cells != nil && slices.Equal(a.cells[:g.per], b.cells[:g.per])
}

// keepLargestGroups keeps one panel from pushing the others off a terminal, and says what it left out.
// Groups by date or number stay, since they are read in their order.
func (g *grid) keepLargestGroups() (omission string) {
	if !g.overview || !g.IsTerminal() || g.per != 1 || g.columns[0].Type != batch.Text || g.ranked < 0 {
		return ""
	}
	type group struct {
		rows []gridRow
		sum  float64
	}
	var groups []group
	for i, row := range g.held {
		if i == 0 || !g.sameGroup(g.held[i-1], row) {
			groups = append(groups, group{})
		}
		last := &groups[len(groups)-1]
		last.rows, last.sum = append(last.rows, row), last.sum+row.value
	}
	if len(groups) <= manyGroups {
		return ""
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.sum, a.sum) })
	g.held = nil
	for _, group := range groups[:fewGroups] {
		g.held = append(g.held, group.rows...)
	}
	g.rows = int64(len(g.held))
	return fmt.Sprintf("and %s more values of %s; --panel %s shows all",
		display.Count(int64(len(groups)-fewGroups)), g.columns[0].Name, display.Printable(g.table.Name))
}

func (g *grid) writeHeader() {
	var line strings.Builder
	for i, column := range g.columns {
		line.WriteString(g.aligned(i, column.Name, display.Faint) + g.layout.gap)
	}
	which := "by "
	if g.layout.shares {
		line.WriteString(g.Paint(display.Faint, display.PadLeft("share", shareWidth)) + g.layout.gap)
		which = "of "
	}
	// Shares and bars seem to belong to the column beside them.
	if g.ranked >= 0 && g.ranked < len(g.columns)-1 && display.Width(which+g.columns[g.ranked].Name) <= g.layout.barWidth {
		line.WriteString(g.Paint(display.Faint, which+g.columns[g.ranked].Name))
	}
	g.line(line.String())
}

func (g *grid) writeRow(row gridRow) {
	defer func() { g.last = row }()
	if g.layout.records {
		g.writeRecord(row)
		return
	}
	continues := g.sameGroup(g.last, row)
	if !continues && g.last.cells != nil && g.layout.spaced {
		g.line("")
	}
	var line strings.Builder
	for i, cell := range row.cells {
		style := display.Plain
		switch {
		case i < g.per && continues:
			cell = ""
		case cell == nullWord:
			style = display.Faint
		case i < g.per:
			style = display.Strong
		}
		line.WriteString(g.aligned(i, cell, style) + g.layout.gap)
	}
	if g.layout.shares {
		line.WriteString(g.Paint(display.Faint, display.PadLeft(display.Share(row.value/g.table.Total), shareWidth)) + g.layout.gap)
	}
	line.WriteString(g.Paint(display.Accent, bar(row.value/g.layout.peak, g.layout.barWidth)))
	g.line(line.String())
}

// aligned fits a cell to its column. Where a later row is wider than those that set the layout,
// the column grows if it can; a number or time is never cut.
func (g *grid) aligned(column int, cell string, style display.Style) string {
	l := g.layout
	width := display.Width(cell)
	if excess := width - l.widths[column]; excess > 0 {
		if g.columns[column].Type == batch.Text {
			excess = min(excess, max(l.spare, 0))
		}
		l.widths[column], l.spare = l.widths[column]+excess, l.spare-excess
		cell = display.Cut(cell, l.widths[column])
		width = display.Width(cell)
	}
	padding := display.Spaces(l.widths[column] - width)
	if isNumber(g.columns[column].Type) {
		return padding + g.Paint(style, cell)
	}
	return g.Paint(style, cell) + padding
}

// writeRecord writes a line a field, whole, for rows too wide to lie side by side.
func (g *grid) writeRecord(row gridRow) {
	if g.last.cells != nil {
		g.line("")
	}
	width := 0
	for _, column := range g.columns {
		width = max(width, display.Width(column.Name))
	}
	for i, cell := range row.cells {
		name, style := g.Paint(display.Faint, display.PadRight(g.columns[i].Name, width)), display.Plain
		if cell == nullWord {
			style = display.Faint
		}
		for _, piece := range display.Wrap(cell, g.room()-width-len(gap)) {
			g.line(name + gap + g.Paint(style, piece))
			name = display.Spaces(width)
		}
	}
}

// bar returns a bar of so much of the width, to an eighth of a column. Only nothing has none.
func bar(fraction float64, width int) string {
	if !(fraction > 0) || width == 0 {
		return ""
	}
	eighths := max(int(min(fraction, 1)*float64(8*width)+0.5), 1)
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
