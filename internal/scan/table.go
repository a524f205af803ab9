package scan

import (
	"fmt"

	"logkiln/internal/clock"
	"logkiln/internal/dataset"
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
		if day, hasDay := file.DayNumber(); hasDay {
			next.Limits = map[string]dataset.Range{stored.TimeField: dataset.Days(days, day, day)}
		}
		t.set.Files = append(t.set.Files, next)
		f.addStored(next)
	}
	f.tables = append(f.tables, t)
	return nil
}
