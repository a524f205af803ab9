package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/format"
	"logkiln/internal/geo"
	"logkiln/internal/resume"
	"logkiln/internal/scan"
	"logkiln/internal/source"
	"logkiln/internal/warehouse"
)

// prepare decides how the new lines are read, and brings the change's settings and fields up to date.
func (a *attempt) prepare(ctx context.Context) (*scan.Input, *Job, error) {
	c := a.change
	job := &Job{Staging: c.Staging, Watch: a.Watch}
	if len(a.ledger) == 0 {
		c.Settings, c.Fields = warehouse.Settings{}, nil
	}
	known, err := c.ReadFormat()
	if err != nil {
		return nil, nil, err
	}
	input, err := a.open(ctx, known)
	if err != nil {
		return nil, nil, err
	}
	if a.replacesAll() && !input.Plan().Empty {
		known, c.Fields = nil, nil
	}
	if own := input.Plan().Formats[0]; known != nil && !isStored(a.sources) && known.Inferred && own.Inferred && own.Name == known.Name {
		var joined *format.Format
		joined, job.doubts = keepInferredTypes(known, renameClashes(own, known, c.Fields))
		if input, err = a.openAs(ctx, joined); err != nil {
			return nil, nil, err
		}
	}
	job.Plan = input.Plan()
	if job.Ranges, job.Logs = a.ranges(job.Plan); job.Plan.Empty {
		c.Zone = job.Plan.Zone
		return input, job, nil
	}
	if a.Where != nil {
		if job.Where, err = a.Where(input); err != nil {
			return nil, nil, err
		}
	}
	if err := a.settle(input, known, job.Where); err != nil {
		return nil, nil, err
	}
	job.Days = c.DayRule()
	job.Columns, err = a.columns(input)
	return input, job, err
}

// replacesAll reports whether the table will hold nothing but this load's rows.
func (a *attempt) replacesAll() bool {
	kept := len(a.ledger)
	for _, step := range a.plan.Steps {
		if step.ReplacesAll {
			kept--
		}
	}
	return kept == 0
}

// open reads the files in the format that is given or detected, else in the table's.
func (a *attempt) open(ctx context.Context, known *format.Format) (*scan.Input, error) {
	input, err := a.openAs(ctx, nil)
	isGuess := len(a.plan.Steps) > 0 && !slices.ContainsFunc(a.plan.Steps, func(step resume.Step[scan.State]) bool { return step.HasLine })
	if (err != nil || isGuess) && known != nil && a.Scan.Format+a.Scan.Columns == "" {
		return a.openAs(ctx, known)
	}
	return input, err
}

// openAs shows times in the table's zone. --tz still says which zone a log without one is in.
func (a *attempt) openAs(ctx context.Context, as *format.Format) (*scan.Input, error) {
	options, zone := a.Scan, a.change.Zone
	options.Use, options.Zone = cmp.Or(as, options.Use), cmp.Or(options.Zone, zone)
	input, err := a.openNew(ctx, options)
	if err != nil || zone == "" || input.Schema().Zone.String() == zone {
		return input, err
	}
	plan := input.Plan()
	plan.Options.LogZone, plan.Zone = cmp.Or(options.LogZone, plan.Formats[0].Zone, plan.Zone), zone
	a.notes = []string{fmt.Sprintf("The table keeps its zone, %s, for its days; --tz shows another when you read it.", zone)}
	return scan.FromPlan(plan)
}

// settle refuses to read in another way than the table's logs were read, unless this is a reload.
func (a *attempt) settle(input *scan.Input, known *format.Format, where *filter.Expr) error {
	c, formats := a.change, input.Plan().Formats
	next := warehouse.Settings{
		Where: where.String(), Encoding: source.EncodingName(a.Scan.Encoding), Anonymize: a.Scan.Anonymize,
		Zone: input.Schema().Zone.String(), TimeField: warehouse.ColumnOf(input.Format().Roles.Time),
	}
	if known != nil {
		difference := cmp.Or(formatsDifference(known, formats, &a.Scan), settingsDifference(c.Settings, next))
		if difference != "" && !a.Reload {
			return fmt.Errorf("%s: %s; load as before, into a new table, or with --reload to replace these files' rows", a.Table, difference)
		}
		if difference != "" && !a.replacesAll() {
			a.notes = append(a.notes, "The rows of other logs stay as they were loaded, though "+difference+".")
		}
		// A table without days may gain them from a new field, which is NULL in its rows so far.
		if c.TimeField != next.TimeField && (c.TimeField != "" || known.Field(next.TimeField) != nil) {
			return fmt.Errorf("%s: its days go by %s, and this load's by %s; load into a new table, or --reload all its logs", a.Table, cmp.Or(c.TimeField, "no field"), cmp.Or(next.TimeField, "no field"))
		}
		if clashes := clashes(input.Format(), known, c.Fields); len(clashes) > 0 && !isStored(a.sources) {
			return fmt.Errorf("%s: its column %s is one that logkiln fills; give the format's new field another name", a.Table, clashes[0])
		}
		formats = append(slices.Clip(formats), known)
	}
	text, err := union(formats).YAML()
	c.Settings, c.Format = next, string(text)
	return err
}

func settingsDifference(old, next warehouse.Settings) string {
	with := func(flag, value string) string {
		if value == "" {
			return "no " + flag
		}
		return fmt.Sprintf("%s %q", flag, value)
	}
	const text = "the table was loaded with %s, and this load has %s"
	switch {
	case old.Where != next.Where:
		return fmt.Sprintf(text, with("--where", old.Where), with("--where", next.Where))
	case old.Encoding != next.Encoding:
		return fmt.Sprintf(text, with("--encoding", old.Encoding), with("--encoding", next.Encoding))
	case old.Anonymize && !next.Anonymize:
		return fmt.Sprintf(text, "--anonymize", "none")
	case old.Anonymize != next.Anonymize:
		return fmt.Sprintf(text, "no --anonymize", "it")
	}
	return ""
}

// columns adds the input's fields to the table, and says what fills each of the table's columns.
func (a *attempt) columns(input *scan.Input) ([]Column, error) {
	c, own := a.change, input.Format()
	var names []string
	for _, field := range own.Fields {
		if !field.Internal && (!isDerivable(own, &field) || field.Name == own.Roles.Time) {
			names = append(names, field.Name)
		}
	}
	// Stored rows may have columns beside their format's, such as source.
	names = slices.Concat(names, geo.Fields, []string{input.ExtraField(), input.FileField()}, batch.Schema{Fields: input.Plan().Stored}.Names())
	filling := map[string]Column{}
	var fields []batch.Field
	for _, name := range names {
		i, err := input.Schema().Index(name)
		if err != nil {
			continue // the format has no source for it
		}
		field := input.Schema().Fields[i]
		field.Name = warehouse.ColumnOf(name)
		fields, filling[field.Name] = append(fields, field), Column{From: name}
	}
	if a.Source != "" {
		name := "source"
		for slices.ContainsFunc(own.Fields, func(f format.Field) bool { return !f.Internal && strings.EqualFold(f.Name, name) }) {
			name = "log_" + name
		}
		fields, filling[name] = append(fields, batch.Field{Name: name}), Column{Text: strings.ToValidUTF8(a.Source, "?")}
	}
	if err := c.AddFields(fields); err != nil {
		return nil, fmt.Errorf("%s: %w", a.Table, err)
	}
	columns := make([]Column, len(c.Fields))
	for i, field := range c.Fields {
		columns[i] = filling[field.Name]
		columns[i].Field = field
	}
	return columns, nil
}

// isDerivable reports whether a field is a hidden condition on stored fields, which a table need not hold.
func isDerivable(f *format.Format, field *format.Field) bool {
	if field.ParserKey() != "" || !field.Internal && (!field.Hidden || field.When == "") {
		return false
	}
	inputs := slices.Clone(field.From)
	if when, err := filter.Parse(field.When); err == nil {
		inputs = append(inputs, when.Fields()...)
	}
	return !slices.ContainsFunc(inputs, func(name string) bool {
		input := f.Field(name)
		return input != nil && input.Internal && !isDerivable(f, input)
	})
}
