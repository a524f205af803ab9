package dataset

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/filter"
)

var (
	// All is the range that excludes nothing, not even NULL.
	All = Range{math.MinInt64, math.MaxInt64}
	// None limits a field that is always NULL.
	None = Range{1, 0}
)

// Days returns the instants of the days from first to last.
func Days(zone *clock.Clock, first, last int64) Range {
	days := Range{zone.StartOf(first), zone.StartOf(last+1) - 1}
	// Where clocks go back just after midnight, the last day comes again.
	days.High += max(0, zone.Offset(days.High)-zone.Offset(days.High+clock.Hour))
	return days
}

// Split is one row group: the share of a Set that one worker reads.
type Split struct {
	File, Group int // File is its place in Set.Files
	Rows        int64
	Bytes       int64 // of all its columns, as stored
}

// Condition is what the wanted rows meet.
type Condition struct {
	// Where may also read fields that the Set does not have. Its times are in Zone.
	Where *filter.Expr
	Zone  *time.Location
	// Within holds further ranges that stored fields lie in, which follow from derived ones.
	Within map[string]Range
}

// Splits lists, in order, the row groups that may hold wanted rows. It opens only the files that
// their partitions and limits do not rule out.
func (s *Set) Splits(ctx context.Context, wanted Condition) (splits []Split, err error) {
	schema := batch.Schema{Fields: s.Fields, Zone: wanted.Zone}
	ranges := map[string]Range{}
	for _, field := range s.Fields {
		within, found := wanted.Within[field.Name]
		if !found {
			within = All
		}
		if slices.Contains(wanted.Where.Fields(), field.Name) {
			low, high := wanted.Where.About(schema.Names()).Bounds(schema, field.Name)
			within = within.Intersect(Range{low, high})
		}
		if within != All {
			ranges[field.Name] = within
		}
	}
	var places []int
	var files []*File
	for i, file := range s.Files {
		passes, err := file.partitionPasses(schema, wanted.Where)
		if err != nil {
			return nil, err
		}
		if passes && overlaps(ranges, file.limits) {
			places, files = append(places, i), append(files, file)
		}
	}
	if err := readFooters(ctx, files); err != nil {
		return nil, err
	}
	for i, file := range files {
		footer := file.footer.Load()
		for group := range footer.RowGroups() {
			bounds := func(field string) Range {
				low, high := footer.Bounds(group, field)
				return Range{low, high}
			}
			if rows := footer.Rows(group); rows > 0 && overlaps(ranges, bounds) {
				splits = append(splits, Split{File: places[i], Group: group, Rows: rows, Bytes: footer.Bytes(group)})
			}
		}
	}
	return splits, nil
}

func overlaps(ranges map[string]Range, limits func(field string) Range) bool {
	for field, within := range ranges {
		if within.Intersect(limits(field)).isEmpty() {
			return false
		}
	}
	return true
}

func (f *File) limits(field string) Range {
	if limits, found := f.Limits[field]; found {
		return limits
	}
	return All
}

// partitionPasses tries the condition on one row that has only the file's partition.
func (f *File) partitionPasses(schema batch.Schema, where *filter.Expr) (bool, error) {
	about := where.About(slices.Collect(maps.Keys(f.Partition)))
	if about == nil || len(f.Partition) == 0 {
		return true, nil
	}
	row := &batch.Batch{Rows: 1, Columns: make([]*batch.Column, len(schema.Fields))}
	for i, field := range schema.Fields {
		if value, found := f.Partition[field.Name]; found {
			row.Columns[i] = newConstant(value, field.Type).rows(1)
		}
	}
	test, err := about.Bind(schema)
	return err == nil && len(test.Rows(row, nil)) > 0, err
}
