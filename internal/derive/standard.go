package derive

import (
	"fmt"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/format"
	"logkiln/internal/geo"
	"logkiln/internal/useragent"
)

// Fields that every format has where it has their source.
const (
	dateField        = "date"
	hourField        = "hour"
	minuteField      = "minute"
	refererHostField = "referer_host"
	visitorField     = "visitor"
)

func (c *Catalog) standardNames() []string {
	names := append(slices.Clone(geo.Fields), dateField, hourField, minuteField)
	for _, field := range useragent.Fields {
		names = append(names, field.Name)
	}
	return append(names, refererHostField, visitorField, c.ExtraField, c.FileField)
}

// SourceOf returns the field from which a format derives a standard one, or "".
func SourceOf(f *format.Format, name string) string {
	switch {
	case f.Field(name) != nil:
	case slices.Contains(geo.Fields, name):
		return f.Roles.Address
	case slices.ContainsFunc(useragent.Fields, func(field batch.Field) bool { return field.Name == name }):
		return f.Roles.UserAgent
	case name == refererHostField:
		return f.Roles.Referer
	}
	return ""
}

func (c *Catalog) defineStandard(name string) (*node, error) {
	roles := &c.format.Roles
	switch name {
	case c.ExtraField:
		return c.extra()
	case c.FileField:
		return computed(batch.Text, fileNamer), nil
	case visitorField:
		return c.visitor()
	case dateField, hourField, minuteField:
		instants, err := c.role("time", roles.Time, batch.Time)
		if err != nil {
			return nil, err
		}
		return c.partOfTime(instants, name), nil
	case refererHostField:
		referers, err := c.role("referer", roles.Referer, batch.Text)
		if err != nil {
			return nil, err
		}
		return partOf(referers, "host")
	}
	if i := slices.Index(geo.Fields, name); i >= 0 {
		return c.oneOfSeveral("address", roles.Address, i, make([]batch.Field, len(geo.Fields)), func(*Evaluator) step {
			locator := c.options.Places.NewLocator()
			return func(in, out []*batch.Column, _ int) error { return locator.Locate(in[0], [5]*batch.Column(out)) }
		})
	}
	i := slices.IndexFunc(useragent.Fields, func(f batch.Field) bool { return f.Name == name })
	return c.oneOfSeveral("user_agent", roles.UserAgent, i, useragent.Fields, func(*Evaluator) step {
		classifier := useragent.NewClassifier()
		return func(in, out []*batch.Column, _ int) error {
			classifier.Classify(in[0], [4]*batch.Column(out))
			return nil
		}
	})
}

// role returns the field that has a role, which is absent if none does.
func (c *Catalog) role(role, name string, as batch.Type) (*node, error) {
	if name == "" {
		return nullNode(as), nil
	}
	n, err := c.node(name)
	if err == nil && n.Type != as {
		err = fmt.Errorf("%s has the type %s, not %s", name, n.Type, as)
	}
	if err != nil {
		return nil, fmt.Errorf("role %s: %w", role, err)
	}
	return n, nil
}

// oneOfSeveral returns one of the columns that a single lookup of a role's text gives.
func (c *Catalog) oneOfSeveral(role, name string, which int, fields []batch.Field, newStep func(*Evaluator) step) (*node, error) {
	text, err := c.role(role, name, batch.Text)
	if err != nil || text.absent {
		return nullNode(fields[which].Type), err
	}
	shared := c.lookups[role]
	if shared == nil {
		shared = &recipe{inputs: []*node{text}, newStep: newStep}
		for _, field := range fields {
			shared.outputs = append(shared.outputs, &node{Field: field, recipe: shared})
		}
		c.lookups[role] = shared
	}
	return shared.outputs[which], nil
}

func (c *Catalog) visitor() (*node, error) {
	parts := []*node{nullNode(batch.Text)}
	for _, name := range c.format.Roles.Visitor {
		n, err := c.role(visitorField, name, batch.Text)
		if err != nil {
			return nil, err
		}
		parts = append(parts, c.anonymized(name, n))
	}
	return combined(parts, " "), nil
}

func (c *Catalog) partOfTime(instants *node, part string) *node {
	as := map[string]batch.Type{dateField: batch.Date, hourField: batch.Int, minuteField: batch.Time}[part]
	return computed(as, func(*Evaluator) step {
		shown := clock.New(c.options.Zone)
		return func(in, out []*batch.Column, rows int) error {
			out[0].Resize(rows)
			copy(out[0].Null, in[0].Null)
			values := out[0].Int
			for row, instant := range in[0].Int {
				if in[0].Null[row] {
					values[row] = 0
					continue
				}
				switch wall := shown.Wall(instant); as {
				case batch.Date:
					values[row] = clock.FloorDiv(wall, clock.Day)
				case batch.Int:
					values[row] = (wall - clock.FloorDiv(wall, clock.Day)*clock.Day) / clock.Hour
				default:
					values[row] = instant - (wall - clock.FloorDiv(wall, clock.Minute)*clock.Minute)
				}
			}
			return nil
		}
	}, instants)
}

func fileNamer(e *Evaluator) step {
	var name, valid string
	return func(_, out []*batch.Column, rows int) error {
		if name != e.File.Name {
			// A file's name may be in any encoding.
			name, valid = e.File.Name, string(batch.AppendValid(nil, e.File.Name))
		}
		out[0].Repeat(valid, rows)
		return nil
	}
}
