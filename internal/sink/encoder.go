package sink

import (
	"slices"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/vector"
)

// stepRows is how many rows are encoded at once: few enough for their cells to stay in the
// processor's first cache between the pass over each column and the pass that joins them.
const stepRows = 128

// Encoder turns batches into lines of text, with no allocation a row. It goes by the types of its
// schema, so a Bool column under an Int field is written as 0 and 1. It serves one goroutine.
type Encoder struct {
	*dialect
	columns []encoderColumn
	// strands holds the columns' cells, between any that are the same in every row.
	strands []vector.Strand
	// guarded counts the CSV cells that got an apostrophe.
	guarded int64

	arena  batch.Arena
	found  []int32
	quoter [1]vector.Strand
}

type encoderColumn struct {
	speller
	strand int
	cells  []string
	// searched says that the column's text can hold special bytes.
	searched bool
	quoted   []byte
}

// NewTSVEncoder returns an encoder of the lines that MySQL's LOAD DATA reads by default, as does
// PostgreSQL's COPY where no text holds NUL.
func NewTSVEncoder(schema batch.Schema) *Encoder { return newEncoder(tsvDialect('\t'), schema, "") }

// newEncoder takes, for JSON, the text before a row's first key.
func newEncoder(d *dialect, schema batch.Schema, opening string) *Encoder {
	e := &Encoder{dialect: d}
	constant := func(text string, after byte) {
		e.strands = append(e.strands, vector.Strand{Texts: slices.Repeat([]string{text}, stepRows), After: after})
	}
	for _, field := range schema.Fields {
		after := d.delimiter
		switch d.syntax {
		case jsonSyntax:
			constant(opening+d.quoteJSON(field.Name), ':')
			opening = ""
		case markdownSyntax:
			constant("|", ' ')
			after = ' '
		}
		e.columns = append(e.columns, encoderColumn{
			speller: speller{
				kind: field.Type, clock: clock.New(schema.Zone), json: d.syntax == jsonSyntax,
				// Hive reads a timestamp with an offset as NULL.
				withOffset: schema.ShowOffset && d.syntax != hiveSyntax,
			},
			strand:   len(e.strands),
			cells:    make([]string, stepRows),
			searched: field.Type == batch.Text || strings.IndexByte("+-.: ", d.delimiter) >= 0,
		})
		e.strands = append(e.strands, vector.Strand{After: after})
	}
	switch last := &e.strands[len(e.strands)-1]; d.syntax {
	case jsonSyntax:
		last.After = '}'
		constant("", '\n')
	case markdownSyntax:
		constant("|", '\n')
	default:
		last.After = '\n'
	}
	return e
}

// Append appends a line for each row.
func (e *Encoder) Append(dst []byte, b *batch.Batch) []byte {
	for start := 0; start < b.Rows; start += stepRows {
		end := min(start+stepRows, b.Rows)
		e.arena.Reset()
		for i := range e.columns {
			c := &e.columns[i]
			e.strands[c.strand].Texts = e.cellsOf(c, b.Columns[i], start, end)
		}
		dst = vector.Join(dst, e.strands, end-start)
	}
	return dst
}

// cellsOf returns the finished text of some rows. Most text needs no change, and then no copy.
func (e *Encoder) cellsOf(c *encoderColumn, column *batch.Column, start, end int) []string {
	own, nulls := c.cells[:end-start], column.Null[start:end]
	cells := own
	if c.kind == batch.Text {
		cells = column.Text[start:end]
	} else {
		c.spell(cells, column, start)
	}
	if c.searched {
		cells = e.escape(c, cells, nulls)
	}
	if (&batch.Column{Null: nulls}).AnyNull() && (e.null != "" || c.kind != batch.Text) {
		// Listing the rows first avoids a branch that NULLs at random would defeat.
		rows, count := batch.Resized(e.found, len(nulls)), 0
		for row, null := range nulls {
			rows[count] = int32(row)
			if null {
				count++
			}
		}
		e.found, cells = rows, own[:copy(own, cells)]
		for _, row := range rows[:count] {
			cells[row] = e.null
		}
	}
	return cells
}

// escape returns texts themselves if none changes, and else the column's own cells.
func (e *Encoder) escape(c *encoderColumn, texts []string, nulls []bool) []string {
	if c.kind != batch.Text {
		for row, null := range nulls {
			if null {
				texts[row] = "" // it may be left from an earlier step
			}
		}
	}
	e.found = e.special.Holding(texts, e.found)
	switch {
	case e.syntax == csvSyntax:
		return e.escapeCSV(c, texts, nulls)
	case e.syntax == jsonSyntax:
		return e.escapeJSON(c, texts)
	case len(e.found) == 0:
		return texts
	}
	cells := c.cells[:copy(c.cells, texts)]
	for _, row := range e.found {
		cells[row] = e.arena.Keep(e.appendEscaped(e.arena.Reserve(2*len(texts[row])), texts[row]))
	}
	return cells
}

func (e *Encoder) escapeCSV(c *encoderColumn, texts []string, nulls []bool) []string {
	if len(e.found) == 0 && (c.kind != batch.Text || allBare(texts, nulls)) {
		return texts
	}
	cells, special := c.cells[:copy(c.cells, texts)], e.found
	for row, text := range cells {
		isSpecial := len(special) > 0 && special[0] == int32(row)
		if isSpecial {
			special = special[1:]
		} else if isBare(text, nulls[row]) {
			continue
		}
		cell, guarded := e.appendCSV(e.arena.Reserve(2*len(text)+len(`"'"`)), text, isSpecial)
		if cells[row] = e.arena.Keep(cell); guarded {
			e.guarded++
		}
	}
	return cells
}

func allBare(texts []string, nulls []bool) bool {
	nulls = nulls[:len(texts)]
	for row, text := range texts {
		if !isBare(text, nulls[row]) {
			return false
		}
	}
	return true
}

// isBare reports that a cell's ends give no cause for quotes or an apostrophe.
func isBare(text string, null bool) bool {
	if text == "" {
		return null
	}
	return !suspectStart[text[0]] && text[len(text)-1] != ' '
}

// escapeJSON writes "a"b"c", in which each quote closes one string and opens the next.
func (e *Encoder) escapeJSON(c *encoderColumn, texts []string) []string {
	if len(e.found) > 0 {
		texts = c.cells[:copy(c.cells, texts)]
		for _, row := range e.found {
			texts[row] = e.arena.Keep(e.appendEscaped(e.arena.Reserve(2*len(texts[row])), texts[row]))
		}
	}
	e.quoter[0] = vector.Strand{Texts: texts, After: '"'}
	c.quoted = vector.Join(append(c.quoted[:0], '"'), e.quoter[:], len(texts))
	cells, rest := c.cells[:len(texts)], batch.View(c.quoted)
	for row, text := range texts {
		cells[row], rest = rest[:len(text)+2], rest[len(text)+1:]
	}
	return cells
}
