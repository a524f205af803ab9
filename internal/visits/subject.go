// Package visits follows each visitor's rows in time order, to cut them into visits or to see how far
// they got in a funnel. Package aggregate brings the rows together, so input may come in any order
// and be of any size. No result depends on the order of the input, even among rows of equal time.
package visits

import (
	"cmp"
	"fmt"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/format"
	"logkiln/internal/usage"
)

// visitorField is what the scan derives from a format's roles.
const visitorField = "visitor"

// Subject says whose rows are followed. What is empty is taken from the format.
type Subject struct {
	// Visitor is the field that tells visitors apart.
	Visitor string
	// Time is the field that orders a visitor's rows.
	Time string
}

// Mentioned returns the fields that a log without rows, whose format is unknown, is to be given.
func (s Subject) Mentioned() []batch.Field {
	return []batch.Field{{Name: cmp.Or(s.Visitor, visitorField)}, {Name: cmp.Or(s.Time, "time"), Type: batch.Time}}
}

// resolve fills in the format's fields, and returns a condition for the rows that have both.
func (s *Subject) resolve(available batch.Schema, roles format.Roles) (*filter.Expr, error) {
	if s.Visitor == "" && !slices.Contains(available.Names(), visitorField) {
		return nil, usage.Errorf("this log does not say who its visitors are; name the field that tells them apart with --visitor")
	}
	if s.Visitor, s.Time = cmp.Or(s.Visitor, visitorField), cmp.Or(s.Time, roles.Time); s.Time == "" {
		return nil, usage.Errorf("this log has no time to order a visitor's rows by; name its field with --time")
	}
	if _, err := available.Index(s.Visitor); err != nil {
		return nil, fmt.Errorf("--visitor: %w", err)
	}
	at, err := available.Index(s.Time)
	if err != nil {
		return nil, fmt.Errorf("--time: %w", err)
	}
	if kind := available.Fields[at].Type; kind != batch.Time {
		return nil, usage.Errorf("--time: %s is of type %s; choose a field of type time", s.Time, kind)
	}
	return filter.Parse(filter.Name(s.Visitor) + " IS NOT NULL AND " + filter.Name(s.Time) + " IS NOT NULL")
}
