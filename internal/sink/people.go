package sink

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/display"
)

// page is output for people: the type `table`.
type page struct {
	display.Screen
	out    *bufio.Writer
	header bool
	// overview says that several panels share the page, so that each should be brief.
	overview bool
	indent   string
}

func writeForPeople(ctx context.Context, out io.Writer, screen display.Screen, header bool, tables []filledTable) error {
	p := &page{Screen: screen, out: bufio.NewWriterSize(out, 64<<10), header: header, overview: len(tables) > 1}
	if tables[0].Name != "" {
		p.indent = "  "
	}
	for i, table := range tables {
		if i > 0 {
			p.line("")
		}
		write := p.writeGrid
		if table.Name == timelinePanel && p.overview {
			write = p.writeTimeline
		}
		if err := write(ctx, table); err != nil {
			return err
		}
	}
	return p.out.Flush()
}

// line leaves any error to the next Flush.
func (p *page) line(text string) {
	if text = strings.TrimRight(text, " "); text != "" {
		_, _ = p.out.WriteString(p.indent + text)
	}
	_ = p.out.WriteByte('\n')
}

// room returns how many columns a line may take, which is no limit outside a terminal.
func (p *page) room() int {
	if !p.IsTerminal() {
		return 1 << 30
	}
	return p.Width - len(p.indent)
}

// heading writes a panel's title, and a remark if there is room for it.
func (p *page) heading(table Table, remark string) {
	if table.Name == "" {
		return
	}
	title := display.Cut(display.Printable(table.title()), p.room())
	text := p.Paint(display.Strong, title)
	if remark != "" && display.Width(title+gap+remark) <= p.room() {
		text += gap + p.Paint(display.Faint, remark)
	}
	_, _ = p.out.WriteString(text + "\n")
}

// note writes a faint sentence, broken between words.
func (p *page) note(sentence string) {
	var line string
	for word := range strings.FieldsSeq(sentence) {
		if line != "" && display.Width(line+word) > p.room() {
			p.line(p.Paint(display.Faint, strings.TrimSpace(line)))
			line = ""
		}
		line += word + " "
	}
	p.line(p.Paint(display.Faint, strings.TrimSpace(line)))
}

// nullWord is how NULL is shown. Text that reads the same is shown in quotes, as is empty text.
const nullWord = "NULL"

// shownColumn words one column's values.
type shownColumn struct {
	batch.Field
	speller speller
	// figure marks a count or measure, which is grouped and rounded; an id or a status is not.
	figure bool
}

func shownColumns(table filledTable) []shownColumn {
	schema := table.Rows.Schema()
	count := slices.Index(schema.Names(), countColumn)
	if table.Name == "" && table.RankedBy == "" && count != len(table.Per) {
		count = -1 // a field of the log that has this name
	}
	// Measures follow the count. Where a ranking has no key before it, --fields has put one after it.
	last := len(schema.Fields)
	if table.RankedBy != "" && count == len(table.Per) {
		last = count
	}
	columns := make([]shownColumn, len(schema.Fields))
	for i, field := range schema.Fields {
		columns[i] = shownColumn{
			Field: field, speller: speller{kind: field.Type, clock: clock.New(schema.Zone)},
			figure: isNumber(field.Type) && (count >= 0 && i >= count && i <= last || field.Name == table.RankedBy),
		}
		columns[i].Name = display.Printable(field.Name)
	}
	return columns
}

func (c *shownColumn) word(column *batch.Column, row int) string {
	switch {
	case column.Null[row]:
		return nullWord
	case c.Type == batch.Text:
		text := column.Text[row]
		if text == nullWord || strings.TrimSpace(text) == "" {
			text = `"` + text + `"`
		}
		return display.Printable(text)
	case c.Fraction:
		return display.Share(numberAt(column, row))
	case !c.figure:
		return string(c.speller.appendValue(nil, column, row))
	case c.Bytes:
		return display.Size(numberAt(column, row))
	case c.Type == batch.Int:
		return display.Count(column.Int[row])
	}
	return display.Decimal(numberAt(column, row))
}

// numberAt returns a number as users see it.
func numberAt(column *batch.Column, row int) float64 {
	switch column.Type {
	case batch.Float:
		return column.Float[row]
	case batch.Duration:
		return float64(column.Int[row]) / 1e9
	}
	return float64(column.Int[row])
}

// writeHeadline writes one row of figures under their names, on as many lines as they need.
func (p *page) writeHeadline(columns []shownColumn, cells []string) {
	const between = "    "
	var names, figures string
	used := 0
	for i, cell := range cells {
		width := max(display.Width(columns[i].Name), display.Width(cell))
		if used > 0 && used+width > p.room() {
			p.line(names)
			p.line(figures)
			p.line("")
			names, figures, used = "", "", 0
		}
		names += p.Paint(display.Faint, columns[i].Name) + display.Spaces(width-display.Width(columns[i].Name)) + between
		figures += p.Paint(display.Strong, cell) + display.Spaces(width-display.Width(cell)) + between
		used += width + len(between)
	}
	p.line(names)
	p.line(figures)
}
