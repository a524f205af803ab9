package scan

import (
	"fmt"
	"math"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/dataset"
	"logkiln/internal/filter"
	"logkiln/internal/format"
	"logkiln/internal/warehouse"
)

// table is one version of a table that load wrote.
type table struct {
	*warehouse.Table
	format *format.Format
	set    dataset.Set
}

// addTable takes all that it needs from the manifest, so that files of other days are never opened.
func (f *found) addTable(stored *warehouse.Table) error {
	schema, err := stored.Schema()
	t := table{Table: stored, set: dataset.Set{Fields: stored.Fields}}
	if err == nil {
		t.format, err = stored.ReadFormat()
	}
	if err != nil {
		return fmt.Errorf("%s: cannot use the table's manifest: %w", stored.Dir, err)
	}
	if t.format == nil {
		return nil // it has never had a row, so it is an empty input
	}
	for i, field := range t.format.Fields {
		if column := warehouse.ColumnOf(field.Name); column != field.Name && !field.Internal {
			t.format.Fields[i] = format.Field{Name: field.Name, Type: field.Type, From: format.Names{column}, Hidden: field.Hidden, Optional: field.Optional}
		}
	}
	days := clock.New(schema.Zone)
	for _, file := range stored.Files {
		next := &dataset.File{Location: stored.Location(file), Size: file.Bytes, Rows: file.Rows, Address: stored.Address(file)}
		if stored.TimeField != "" {
			next.Limits = map[string]dataset.Range{stored.TimeField: timesOf(file, days)}
		}
		t.set.Files = append(t.set.Files, next)
		f.addStored(next)
	}
	f.tables = append(f.tables, t)
	return nil
}

func timesOf(file warehouse.File, zone *clock.Clock) dataset.Range {
	day, hasDay := file.DayNumber()
	if !hasDay {
		return dataset.None
	}
	times := dataset.Days(zone, day, day)
	switch day {
	case warehouse.FirstNamedDay:
		times.Low = math.MinInt64
	case warehouse.LastNamedDay:
		times.High = math.MaxInt64
	}
	return times
}

// withoutWholeDays leaves out of a condition any range of times or dates that each file of a table
// lies wholly within or without. Passing over files then does that work, and the times need not be read.
func (in *Input) withoutWholeDays(where *filter.Expr) *filter.Expr {
	timeField := in.main.Roles.Time
	ranged, rest := where.CutRange(in.schema, timeField)
	// Every time in sure meets the range, and a file that has none in possible is passed over.
	var sure dataset.Range
	sure.Low, sure.High = ranged.Bounds(in.schema, timeField)
	possible := sure
	if in.main.Field(warehouse.DayField) == nil && !slices.Contains(batch.Schema{Fields: in.plan.Stored}.Names(), warehouse.DayField) {
		if ranged, rest = rest.CutRange(in.schema, warehouse.DayField); ranged != nil {
			first, last := ranged.Bounds(in.schema, warehouse.DayField)
			zone := clock.New(in.schema.Zone)
			first, last = max(first, warehouse.FirstNamedDay-2), min(last, warehouse.LastNamedDay+2)
			possible = possible.Intersect(dataset.Days(zone, first, last))
			sure = sure.Intersect(dataset.Range{Low: zone.StartOf(first), High: zone.StartOf(last+1) - 1})
		}
	}
	for _, file := range in.plan.Files {
		if file.Stored == nil || file.Stored.Address == nil {
			return where
		}
		times, isKnown := file.Stored.Limits[timeField]
		if shared := times.Intersect(possible); !isKnown || shared.Low <= shared.High && times.Intersect(sure) != times {
			return where
		}
	}
	return rest
}
