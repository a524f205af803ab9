// Package batch holds logkiln's one data structure, a batch of typed columns, and the contract
// between those who produce batches and those who consume them.
package batch

import (
	"slices"
	"time"

	"logkiln/internal/suggest"
)

// Type says what a column's values mean and which slice of the Column holds them.
type Type uint8

// The column types.
const (
	Text     Type = iota // Column.Text: valid UTF-8
	Int                  // Column.Int
	Float                // Column.Float
	Bool                 // Column.Int: 0 or 1
	Time                 // Column.Int: microseconds since 1970 UTC
	Date                 // Column.Int: days since 1970
	Duration             // Column.Int: nanoseconds, so that sums are exact; users see seconds
)

var typeNames = []string{"text", "int", "float", "bool", "time", "date", "duration"}

func (t Type) String() string { return typeNames[t] }

// MarshalText returns the type's name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a type's name.
func (t *Type) UnmarshalText(name []byte) error {
	i := slices.Index(typeNames, string(name))
	if i < 0 {
		return &suggest.UnknownError{Kind: "type", Name: string(name), Known: typeNames}
	}
	*t = Type(i)
	return nil
}

// Field names and types a column.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Bytes marks a number of bytes, which outputs for people show as a size.
	Bytes bool `json:"bytes,omitempty"`
	// Fraction marks a part of a whole, which outputs for people show as a percentage.
	Fraction bool `json:"fraction,omitempty"`
	// Seconds marks a Float that is a sum of durations, which may be too long for a Duration.
	Seconds bool `json:"seconds,omitempty"`
}

// Schema describes the columns of every batch of a stream.
type Schema struct {
	Fields []Field
	// Zone is the zone that times are shown in. It is never nil.
	Zone *time.Location
	// ShowOffset says that times written as text need their offset, because without it they
	// would be read back in another zone.
	ShowOffset bool
}

// Names returns the names of the fields, in order.
func (s Schema) Names() []string {
	names := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		names[i] = field.Name
	}
	return names
}

// Index returns the position of the named field, or a *suggest.UnknownError.
func (s Schema) Index(name string) (int, error) {
	if i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return i, nil
	}
	return -1, &suggest.UnknownError{Kind: "field", Name: name, Known: s.Names()}
}

// With returns a schema of other fields in the same zone.
func (s Schema) With(fields []Field) Schema {
	s.Fields = fields
	return s
}
