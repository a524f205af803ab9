package scan

import (
	"cmp"
	"context"
	"slices"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/dataset"
	"logkiln/internal/format"
	"logkiln/internal/geo"
	"logkiln/internal/usage"
)

// planStored returns the plan of the tables and Parquet files, as yet without its files.
func (f *found) planStored(ctx context.Context, options Options) (Plan, error) {
	var set dataset.Set
	for _, t := range f.tables {
		if first := f.tables[0]; !isKin(first.format, t.format) {
			return Plan{}, kinError(first.Dir, first.format, t.Dir, t.format)
		}
		if err := set.Add(t.set, t.Dir); err != nil {
			return Plan{}, err
		}
	}
	var main *format.Format
	var zone string
	if f.parquet != nil {
		files, written, err := dataset.Discover(ctx, f.parquet)
		if err == nil {
			err = set.Add(files, f.parquet[0].Location)
		}
		if err == nil && f.tables == nil {
			main, err = formatOfColumns(set.Fields, options)
		}
		if err != nil {
			return Plan{}, err
		}
		if written != nil {
			zone = written.String()
		}
	}
	if f.tables != nil {
		main, zone = f.tables[0].format, f.tables[0].Zone
	}
	if len(options.Geo)+len(options.TrustedProxies) > 0 && slices.ContainsFunc(set.Fields, func(field batch.Field) bool { return field.Name == main.Roles.Address }) {
		// The places that were stored came from other data, or are those of the proxies.
		set.Fields = slices.DeleteFunc(set.Fields, func(field batch.Field) bool {
			return slices.Contains(geo.Fields, field.Name) && main.Field(field.Name) == nil
		})
	}
	zone = cmp.Or(options.Zone, zone, main.Zone, time.UTC.String())
	return Plan{Options: options, Formats: []*format.Format{main}, Stored: append([]batch.Field{}, set.Fields...), Zone: zone}, nil
}

// formatOfColumns gives Parquet files the roles, derived fields and panels of the format that
// their columns came from, or else those that go with the columns' names.
func formatOfColumns(columns []batch.Field, options Options) (*format.Format, error) {
	source, err := sourceFormat(columns, options)
	if err != nil {
		return nil, err
	}
	if source == nil || source.Infer {
		return format.OfFields("parquet", columns)
	}
	f := source.Clone()
	f.Fields = nil
	for _, column := range columns {
		if own := source.Field(column.Name); own != nil && own.Type != column.Type {
			return nil, usage.Errorf("the column %s is %s, but the format %s has it as %s; leave out --format", column.Name, column.Type, f.Name, own.Type)
		}
		f.Fields = append(f.Fields, format.Field{Name: column.Name, Type: column.Type, Bytes: column.Bytes || source.Field(column.Name) != nil && source.Field(column.Name).Bytes})
	}
	for _, field := range source.Fields {
		if f.Field(field.Name) == nil {
			field.Hidden = true
			f.Fields = append(f.Fields, field)
		}
	}
	return f, nil
}

// sourceFormat returns the format that was given or else, of those whose every field is among the
// columns, the one that has the most. It may be nil.
func sourceFormat(columns []batch.Field, options Options) (best *format.Format, err error) {
	if options.Use != nil {
		return options.Use, nil
	}
	if options.Format != "" {
		return loadFormat(options.Format)
	}
	entries, err := format.Library()
	if err != nil {
		return nil, err
	}
	most := 0
	for _, entry := range entries {
		f, err := entry.Load()
		if err != nil {
			return nil, err
		}
		if shared := sharedFields(f, columns); shared > most || shared == most && best != nil && f.Detect.Priority > best.Detect.Priority {
			best, most = f, shared
		}
	}
	return best, nil
}

// sharedFields counts the fields that clean writes for a format, if the columns have them all.
func sharedFields(f *format.Format, columns []batch.Field) (count int) {
	if f.Infer || f.IsBase() {
		return 0
	}
	for _, field := range f.Fields {
		i := slices.IndexFunc(columns, func(column batch.Field) bool { return column.Name == field.Name })
		switch isWritten := !field.Hidden && !field.Optional && !field.Internal && !field.Absent; {
		case i >= 0 && columns[i].Type != field.Type, i < 0 && isWritten:
			return 0
		case isWritten:
			count++
		}
	}
	return count
}
