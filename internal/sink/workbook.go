package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/display"
)

const (
	// exactInts is the first number with more digits than a spreadsheet keeps.
	exactInts = 1e15
	// A spreadsheet counts days from 1899-12-30, rightly so from March 1900 to the year 9999.
	sheetDayOf1970, firstSheetDay, endSheetDay = 25569, 61, 2958466

	widestSheetColumn = 60
)

// sheetRows is how many rows a sheet holds under its header. Tests lower it.
var sheetRows = excelize.TotalRows - 1

// workbook holds the styles that its sheets share.
type workbook struct {
	*excelize.File
	header, date, time, preciseTime int
}

func writeWorkbook(ctx context.Context, out io.Writer, tables []filledTable) (err error) {
	book := &workbook{File: excelize.NewFile()}
	defer func() { err = errors.Join(err, book.Close()) }()
	style := func(s excelize.Style) int {
		id, styleErr := book.NewStyle(&s)
		err = cmp.Or(err, styleErr)
		return id
	}
	book.header = style(excelize.Style{Font: &excelize.Font{Bold: true}})
	book.date = style(excelize.Style{CustomNumFmt: new("yyyy-mm-dd")})
	book.time = style(excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss")})
	book.preciseTime = style(excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss.000")})
	if err != nil {
		return err
	}
	names := sheetNames(tables)
	if err := book.SetSheetName(book.GetSheetName(0), names[0]); err != nil {
		return err
	}
	for i, table := range tables {
		if err := book.addSheet(ctx, names[i], table.Rows); err != nil {
			return err
		}
	}
	return book.Write(out)
}

// sheetNames returns names that are short, differ in more than case, and have no forbidden character.
func sheetNames(tables []filledTable) (names []string) {
	for _, table := range tables {
		base := []rune(strings.Map(func(r rune) rune {
			if strings.ContainsRune(`:\/?*[]'`, r) || r > 0xffff {
				return '_'
			}
			return r
		}, cmp.Or(table.Name, "rows")))
		name := string(base[:min(len(base), excelize.MaxSheetNameLength)])
		for n := 2; slices.ContainsFunc(names, func(taken string) bool { return strings.EqualFold(taken, name) }); n++ {
			suffix := "_" + strconv.Itoa(n)
			name = string(base[:min(len(base), excelize.MaxSheetNameLength-len(suffix))]) + suffix
		}
		names = append(names, name)
	}
	return names
}

type sheet struct {
	*workbook
	stream *excelize.StreamWriter
	fields []batch.Field
	clock  *clock.Clock
	rows   int // under the header
}

func (book *workbook) addSheet(ctx context.Context, name string, rows batch.Stream) error {
	if _, err := book.NewSheet(name); err != nil {
		return err
	}
	stream, err := book.NewStreamWriter(name)
	if err != nil {
		return err
	}
	s := &sheet{workbook: book, stream: stream, fields: rows.Schema().Fields, clock: clock.New(rows.Schema().Zone)}
	if err := batch.Each(ctx, rows, s.add); err != nil {
		return err
	}
	if s.rows == 0 {
		if err := s.begin(batch.New(s.fields)); err != nil {
			return err
		}
	}
	return stream.Flush()
}

// begin writes the header, which stays in view, and fits the columns to the first rows.
func (s *sheet) begin(first *batch.Batch) error {
	header := make([]any, len(s.fields))
	for i, field := range s.fields {
		header[i] = excelize.Cell{StyleID: s.header, Value: sheetText(field.Name)}
		width := max(display.Width(field.Name), len("2006-01-02"))
		if field.Type == batch.Time {
			width = max(width, len(time.DateTime+".000"))
		}
		for _, text := range first.Columns[i].Text[:min(len(first.Columns[i].Text), heldRows)] {
			width = max(width, display.Width(text))
		}
		if err := s.stream.SetColWidth(i+1, i+1, float64(min(width, widestSheetColumn)+2)); err != nil {
			return err
		}
	}
	if err := s.stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}); err != nil {
		return err
	}
	return s.stream.SetRow("A1", header)
}

func (s *sheet) add(b *batch.Batch) error {
	if s.rows+b.Rows > sheetRows {
		return fmt.Errorf("the result has more than the %s rows that a sheet holds; narrow it with --where, or write .csv or .parquet", display.Count(int64(sheetRows)))
	}
	if s.rows == 0 {
		if err := s.begin(b); err != nil {
			return err
		}
	}
	cells := make([]any, len(s.fields))
	for row := range b.Rows {
		s.rows++
		for i, column := range b.Columns {
			cells[i] = s.cell(column, row)
			// The library would cut it without a word.
			if text, _ := cells[i].(string); len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
				return fmt.Errorf("%s in row %d has more than the %s characters that a cell holds; leave it out with --fields or --where, or write .csv or .parquet",
					s.fields[i].Name, s.rows, display.Count(excelize.TotalCellChars))
			}
		}
		if err := s.stream.SetRow("A"+strconv.Itoa(s.rows+1), cells); err != nil {
			return fmt.Errorf("cannot keep the sheet in a temporary file: %w; make room there, or set TMPDIR to another folder", err)
		}
	}
	return nil
}

// cell returns a typed value, or text where the type would change it.
func (s *sheet) cell(column *batch.Column, row int) any {
	switch {
	case column.Null[row]:
		return nil
	case column.Type == batch.Text:
		return sheetText(column.Text[row])
	case column.Type == batch.Float:
		return column.Float[row]
	}
	switch value := column.Int[row]; {
	case column.Type == batch.Bool:
		return value != 0
	case column.Type == batch.Duration:
		return float64(value) / float64(time.Second)
	case column.Type == batch.Int && math.Abs(float64(value)) < exactInts:
		return value
	case column.Type == batch.Date && isSheetDay(float64(value)):
		return excelize.Cell{StyleID: s.date, Value: value + sheetDayOf1970}
	case column.Type == batch.Time:
		style, days := s.time, float64(s.clock.Wall(value))/float64(clock.Day)
		if value%clock.Second != 0 {
			style = s.preciseTime
		}
		if isSheetDay(days) {
			return excelize.Cell{StyleID: style, Value: days + sheetDayOf1970}
		}
	}
	return string((&speller{kind: column.Type, clock: s.clock}).appendValue(nil, column, row))
}

func isSheetDay(since1970 float64) bool {
	return since1970+sheetDayOf1970 >= firstSheetDay && since1970+sheetDayOf1970 < endSheetDay
}

// sheetText spells out the control characters that XML cannot hold.
func sheetText(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }) {
		return text
	}
	return display.PrintableExcept(text, "\t\n\r")
}
