package web

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/report"
	"logkiln/internal/sink"
)

// maxViewBytes is about what a browser opens and sorts in a few seconds.
const maxViewBytes = 32 << 20

// maxExactInteger is the largest that JavaScript's numbers hold exactly.
const maxExactInteger = 1<<53 - 1

// ErrTooLarge says that results do not fit on a page.
var ErrTooLarge = fmt.Errorf("the rows pass the %d MiB that a page holds", maxViewBytes>>20)

// View is all that the page draws. page/data.ts has the same types.
type View struct {
	Summary account.Summary `json:"summary"`
	// Counts says what a row of the log is: requests, views or events.
	Counts string  `json:"counts,omitempty"`
	Panels []Panel `json:"panels"`
	// Previous is the period that the panels are compared with.
	Previous *Period `json:"previous,omitempty"`
}

// Period is the panels of a span of time.
type Period struct {
	Since  string  `json:"since"`
	Until  string  `json:"until"`
	Panels []Panel `json:"panels"`
}

// Table is rows, each a JSON array in the order of the columns.
type Table struct {
	Columns []batch.Field     `json:"columns"`
	Rows    []json.RawMessage `json:"rows"`
}

// Panel is a sink.Table with its result.
type Panel struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	Table
	Per      []string  `json:"per,omitempty"`
	RankedBy string    `json:"ranked_by,omitempty"`
	Groups   int64     `json:"groups,omitempty"`
	Total    float64   `json:"total,omitempty"`
	Timeline *Timeline `json:"timeline,omitempty"`
	// Where and Keys say which of the log's rows a row counts, so that a click can filter by it.
	Where string   `json:"where,omitempty"`
	Keys  []string `json:"keys,omitempty"`
}

// Timeline spares the page any arithmetic on zones.
type Timeline struct {
	Step report.Step `json:"step"`
	// Edges has the start of every bucket, and then the end of the last.
	Edges []string `json:"edges"`
}

// ReadPanels runs the results, in order.
func ReadPanels(ctx context.Context, tables []sink.Table, results []sink.Result) ([]Panel, error) {
	room := maxViewBytes
	panels := make([]Panel, len(tables))
	for i, table := range tables {
		result := results[i]
		rows, err := readTable(ctx, result.Rows, &room)
		if err != nil {
			return nil, err
		}
		panels[i] = Panel{Name: table.Name, Title: table.Title, Table: rows, Per: table.Per, RankedBy: table.RankedBy, Groups: result.Groups}
		if !math.IsInf(result.Total, 0) && !math.IsNaN(result.Total) {
			panels[i].Total = result.Total
		}
		if timeline, ok := result.Rows.(*report.Timeline); ok {
			panels[i].Timeline = edgesOf(timeline)
		}
	}
	return panels, nil
}

// ReadTable runs one stream.
func ReadTable(ctx context.Context, rows batch.Stream) (Table, error) {
	room := maxViewBytes
	return readTable(ctx, rows, &room)
}

func readTable(ctx context.Context, rows batch.Stream, room *int) (Table, error) {
	table := Table{Columns: slices.Clone(rows.Schema().Fields), Rows: []json.RawMessage{}}
	for i, column := range table.Columns {
		if column.Seconds {
			table.Columns[i] = batch.Field{Name: column.Name, Type: batch.Duration}
		}
	}
	c := clock.New(rows.Schema().Zone)
	cells := make([]any, len(table.Columns))
	err := batch.Each(ctx, rows, func(b *batch.Batch) error {
		for row := range b.Rows {
			for i, column := range b.Columns {
				cells[i] = cellOf(column, row, c)
			}
			encoded, err := json.Marshal(cells)
			if err != nil {
				return err
			}
			if *room -= len(encoded); *room < 0 {
				return ErrTooLarge
			}
			table.Rows = append(table.Rows, encoded)
		}
		return nil
	})
	return table, err
}

func cellOf(column *batch.Column, row int, c *clock.Clock) any {
	switch {
	case column.Null[row]:
		return nil
	case column.Type == batch.Text:
		return column.Text[row]
	case column.Type == batch.Float:
		if value := column.Float[row]; math.IsInf(value, 0) || math.IsNaN(value) {
			return fmt.Sprint(value)
		}
		return column.Float[row]
	}
	value := column.Int[row]
	switch {
	case column.Type == batch.Bool:
		return value != 0
	case column.Type == batch.Time:
		return string(c.AppendRFC3339(nil, value))
	case column.Type == batch.Date:
		return string(c.AppendDay(nil, value))
	case column.Type == batch.Duration:
		return json.Number(clock.AppendSeconds(nil, value))
	case value > maxExactInteger || value < -maxExactInteger:
		return strconv.FormatInt(value, 10)
	}
	return value
}

func edgesOf(t *report.Timeline) *Timeline {
	timeline := &Timeline{Step: t.Step, Edges: []string{}}
	c := clock.New(t.Schema().Zone)
	for edge := t.From; t.From < t.To && edge <= t.To; edge = t.Step.Next(c, edge) {
		timeline.Edges = append(timeline.Edges, string(c.AppendRFC3339(nil, edge)))
	}
	return timeline
}
