package derive

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/format"
	"logkiln/internal/suggest"
)

var units = map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}

// typed returns text as the field's type.
func (c *Catalog) typed(text *node, field *format.Field) (*node, error) {
	if field.Type == batch.Text {
		return text, nil
	}
	unit, known := units[field.Unit]
	if !known && field.Unit != "" {
		return nil, &suggest.UnknownError{Kind: "unit", Name: field.Unit, Known: slices.Sorted(maps.Keys(units))}
	}
	layout, err := clock.Layout(field.Layout)
	if err != nil {
		return nil, err
	}
	n := computed(field.Type, func(e *Evaluator) step {
		t := &typer{Evaluator: e, field: strings.TrimPrefix(field.Name, "_")}
		switch field.Type {
		case batch.Int:
			return t.ints
		case batch.Float:
			return func(in, out []*batch.Column, rows int) error {
				out[0].Resize(rows)
				convert(t, in[0], out[0], out[0].Float, ReadFloat)
				return nil
			}
		case batch.Bool:
			return t.each(readBool)
		case batch.Duration:
			return t.each(func(text string) (int64, error) { return readDuration(text, unit) })
		case batch.Date:
			return t.each(dayReader(layout))
		}
		return t.times(clock.NewReader(c.options.LogZone, layout, unit), c.isTimeRole(field))
	}, text)
	n.Bytes = field.Bytes
	return n, nil
}

// isTimeRole reports whether a field is the format's time, or all that the time is made from.
func (c *Catalog) isTimeRole(field *format.Field) bool {
	role := c.format.Field(c.format.Roles.Time)
	return role == field || role != nil && slices.Equal(role.From, format.Names{field.Name})
}

type typer struct {
	*Evaluator
	field  string
	isTime bool
}

// convert reads each text into values, which are those of out.
func convert[T any](t *typer, in, out *batch.Column, values []T, read func(string) (T, error)) {
	for row, text := range in.Text {
		var err error
		if values[row], err = read(text); err != nil {
			retry(t, text, out, values, row, read)
		}
	}
}

// retry deals with text that did not read as it stood. Nothing, or a hyphen, is NULL and no fault.
func retry[T any](t *typer, text string, out *batch.Column, values []T, row int, read func(string) (T, error)) {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" || trimmed == "-" {
		out.SetNull(row)
		return
	}
	var err error
	if values[row], err = read(trimmed); err != nil {
		out.SetNull(row)
		t.BadValues = append(t.BadValues, BadValue{Row: t.originalRow(row), Field: t.field, Text: text, Why: err, IsTime: t.isTime})
	}
}

func (t *typer) each(read func(string) (int64, error)) step {
	return func(in, out []*batch.Column, rows int) error {
		out[0].Resize(rows)
		convert(t, in[0], out[0], out[0].Int, read)
		return nil
	}
}

func (t *typer) ints(in, out []*batch.Column, rows int) error {
	out[0].Resize(rows)
	texts := in[0].Text
	values := out[0].Int[:len(texts)]
	for row, text := range texts {
		value, ok := readShortDigits(text)
		if values[row] = value; !ok {
			retry(t, text, out[0], values, row, readInt)
		}
	}
	return nil
}

func (t *typer) times(reader *clock.Reader, isRole bool) step {
	if isRole {
		t.Times, t.isTime = reader, true
	}
	read := reader.Read
	return func(in, out []*batch.Column, rows int) error {
		reader.EndYearsAt(t.File.YearsEnd)
		out[0].Resize(rows)
		texts, instants := in[0].Text, out[0].Int
		for row := 0; row < rows; row++ {
			if row += reader.ReadRun(instants[row:], texts[row:]); row < rows {
				var err error
				if instants[row], err = reader.Read(texts[row]); err != nil {
					retry(t, texts[row], out[0], instants, row, read)
				}
			}
		}
		t.AnyTime = t.AnyTime || isRole && slices.Contains(out[0].Null, false)
		return nil
	}
}

var errNotDate = errors.New("is not a date")

func dayReader(layout string) func(string) (int64, error) {
	reader := clock.NewReader(time.UTC, layout, 0)
	return func(text string) (int64, error) {
		instant, err := reader.Read(text)
		if errors.Is(err, clock.ErrNotTime) || instant%clock.Day != 0 {
			return 0, errNotDate
		}
		return clock.FloorDiv(instant, clock.Day), err
	}
}
