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
		t.format, err = format.Read([]byte(stored.Format))
	}
	if err != nil {
		return fmt.Errorf("%s: cannot use the table's manifest: %w", stored.Dir, err)
	}
	days := clock.New(schema.Zone)
	for _, file := range stored.Files {
		times := dataset.None
		if day, hasDay := file.DayNumber(); hasDay {
			times = dataset.Days(days, day, day)
		}
		next := &dataset.File{Location: stored.Location(file), Size: file.Bytes, Rows: file.Rows, Address: stored.Address(file)}
		if stored.TimeField != "" {
			next.Limits = map[string]dataset.Range{stored.TimeField: times}
		}
		t.set.Files = append(t.set.Files, next)
		f.addStored(next)
	}
	f.tables = append(f.tables, t)
	return nil
}
