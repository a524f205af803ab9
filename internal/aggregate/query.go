package aggregate

import (
	"cmp"
	"errors"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/suggest"
	"logkiln/internal/usage"
)

// CountColumn is the column that every result has: the number of rows in the group.
const CountColumn = "count"

// Kind is what a measure computes. All kinds pass over NULLs. Of no values, Distinct is 0 and the
// others are NULL.
type Kind uint8

// The kinds of measure.
const (
	Sum Kind = iota
	Avg
	Max
	Min
	Distinct
)

var kindNames = []string{"sum", "avg", "max", "min", "distinct"}

func (k Kind) String() string { return kindNames[k] }

// MarshalText returns the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's name.
func (k *Kind) UnmarshalText(name []byte) error {
	i := slices.Index(kindNames, string(name))
	if i < 0 {
		return &suggest.UnknownError{Kind: "measure", Name: string(name), Known: kindNames}
	}
	*k = Kind(i)
	return nil
}

// Measure is a column that is computed for each group.
type Measure struct {
	Kind  Kind   `json:"kind"`
	Field string `json:"field"`
	// As names the column, which is otherwise sum_F, avg_F and so on.
	As string `json:"as,omitempty"`
}

// Name returns the name of the measure's column.
func (m Measure) Name() string { return cmp.Or(m.As, m.Kind.String()+"_"+m.Field) }

// column returns the measure's column, given the field that it reads.
func (m Measure) column(of batch.Field) (batch.Field, error) {
	column := batch.Field{Name: m.Name(), Type: of.Type, Bytes: of.Bytes}
	adds := m.Kind == Sum || m.Kind == Avg
	switch {
	case m.Kind == Distinct:
		column.Type, column.Bytes = batch.Int, false
	case of.Type == batch.Text:
		return column, usage.Errorf("cannot take the %s of %s, which is text; choose a number, or count its values with --distinct", m.Kind, of.Name)
	case adds && (of.Type == batch.Time || of.Type == batch.Date):
		return column, usage.Errorf("cannot take the %s of %s, which is a %s; choose a number, or use --max", m.Kind, of.Name, of.Type)
	case m.Kind == Avg && of.Type != batch.Duration:
		column.Type, column.Fraction = batch.Float, of.Type == batch.Bool
	case m.Kind == Sum && of.Type == batch.Duration:
		// A Duration ends at 292 years, which a million long connections exceed.
		column.Type, column.Seconds = batch.Float, true
	case m.Kind == Sum && of.Type == batch.Bool:
		column.Type = batch.Int
	}
	return column, nil
}

// Query is one ranking. Its result has the columns Per, By, count and Measures. Rows ascend by Per;
// within that, the largest of the ranking column is first, and ties ascend by By. NULL is always
// last. Without Per and By there is exactly one row.
type Query struct {
	Where    *filter.Expr `json:"where,omitempty"`
	Per      []string     `json:"per,omitempty"`
	By       []string     `json:"by,omitempty"`
	Measures []Measure    `json:"measures,omitempty"`
	// Sort is the column to rank by: the first measure if empty, else count.
	Sort string `json:"sort,omitempty"`
	// Limit is how many rows are kept for each value of Per, or 0 for all.
	Limit int `json:"limit,omitempty"`
	// ByKey orders rows by their keys alone.
	ByKey bool `json:"by_key,omitempty"`
	// Sequences asks for less order than ByKey, at a fraction of its cost. Rows that share the first
	// value of By come together, within one part of the stream, and ascend by the second. Nothing
	// else about their order is fixed, and a group may come as several rows whose counts add up.
	// It needs two or more of By, allows only Where beside them, and gives no Groups or Total.
	Sequences bool `json:"sequences,omitempty"`
}

// Fields returns the fields that the query reads, each once.
func (q Query) Fields() []string {
	all := slices.Concat(q.Per, q.By)
	for _, measure := range q.Measures {
		all = append(all, measure.Field)
	}
	var fields []string
	for _, field := range append(all, q.Where.Fields()...) {
		if !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// RankedBy returns the name of the ranking column.
func (q Query) RankedBy() string {
	if q.Sort == "" && len(q.Measures) > 0 {
		return q.Measures[0].Name()
	}
	return cmp.Or(q.Sort, q.countName())
}

// countName gives way to a key, since a log may have a field named count.
func (q Query) countName() string {
	name := CountColumn
	for slices.Contains(q.Per, name) || slices.Contains(q.By, name) {
		name += "_rows"
	}
	return name
}

// Schema checks the query against its input, and returns the schema of its result.
func (q Query) Schema(input batch.Schema) (batch.Schema, error) {
	fields, err := q.columns(input)
	if err != nil {
		return batch.Schema{}, err
	}
	result := input.With(fields)
	names := result.Names()
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return result, usage.Errorf("the result would have two columns named %s; name each field and measure once", name)
		}
	}
	if !slices.Contains(names, q.RankedBy()) {
		return result, &suggest.UnknownError{Kind: "column", Name: q.Sort, Known: names}
	}
	if q.Limit < 0 {
		return result, usage.Errorf("cannot show %d rows; give a positive number, or 0 for all", q.Limit)
	}
	if q.Sequences && (len(q.By) < 2 || len(q.Per)+len(q.Measures)+q.Limit > 0) {
		return result, errors.New("sequences need two or more keys, and can have no measure or limit")
	}
	if q.Where != nil {
		_, err = q.Where.Bind(input)
	}
	return result, err
}

func (q Query) columns(input batch.Schema) (fields []batch.Field, err error) {
	for _, name := range slices.Concat(q.Per, q.By) {
		i, err := input.Index(name)
		if err != nil {
			return nil, err
		}
		fields = append(fields, input.Fields[i])
	}
	fields = append(fields, batch.Field{Name: q.countName(), Type: batch.Int})
	for _, measure := range q.Measures {
		i, err := input.Index(measure.Field)
		if err != nil {
			return nil, err
		}
		column, err := measure.column(input.Fields[i])
		if err != nil {
			return nil, err
		}
		fields = append(fields, column)
	}
	return fields, nil
}
