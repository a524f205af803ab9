package load

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/format"
	"logkiln/internal/scan"
)

// formatsDifference says how a load's formats conflict with the table's, or returns "".
func formatsDifference(known *format.Format, formats []*format.Format, options *scan.Options) string {
	isDetected := options.Format+options.Columns == ""
	for _, f := range formats {
		// A built-in format may improve from one version to the next.
		isBuiltin := isBuiltinName(f.Name) && (isDetected || options.Format == f.Name)
		switch {
		case f.Name == known.Name && (isBuiltin || f.Inferred):
		case isBuiltin && isDetected && f.Family != "" && f.Family == known.Family && !f.Inferred && isBuiltinName(known.Name):
		case isBuiltin:
			return fmt.Sprintf("the table's format is %s, and this load's is %s", known.Name, f.Name)
		default:
			if difference := definitionDifference(known, f); difference != "" {
				return fmt.Sprintf("the table's format is %s, and in this load's, %s, %s", known.Name, f.Name, difference)
			}
		}
	}
	return ""
}

func isBuiltinName(name string) bool {
	_, err := format.Builtin(name)
	return err == nil
}

// definitionDifference lets a user's format gain fields, and the parsing that those need.
func definitionDifference(old, next *format.Format) string {
	has := func(f *format.Format, name string) bool { return f.Field(name) != nil && !f.Field(name).Absent }
	for _, field := range old.Fields {
		switch now := next.Field(field.Name); {
		case field.Absent:
		case !has(next, field.Name):
			return "the field " + field.Name + " is missing"
		case now.Type != field.Type:
			return fmt.Sprintf("the field %s is %s instead of %s", field.Name, now.Type, field.Type)
		case !sameYAML(&format.Format{Fields: []format.Field{meaning(field)}}, &format.Format{Fields: []format.Field{meaning(*now)}}):
			return "the field " + field.Name + " is defined in another way"
		}
	}
	gainsField := slices.ContainsFunc(next.Fields, func(field format.Field) bool { return has(next, field.Name) && !has(old, field.Name) })
	switch {
	case old.Zone != next.Zone:
		return fmt.Sprintf("the zone is %s instead of %s", cmp.Or(next.Zone, "not set"), cmp.Or(old.Zone, "not set"))
	case old.Parse.Syntax != next.Parse.Syntax || !gainsField && !sameYAML(&format.Format{Parse: old.Parse}, &format.Format{Parse: next.Parse}):
		return "lines are parsed in another way"
	}
	return ""
}

// meaning leaves out of a field what does not change its values.
func meaning(field format.Field) format.Field {
	field.Bytes, field.Hidden, field.Optional = false, false, false
	return field
}

// sameYAML takes an empty list for none, as a round trip through the manifest does.
func sameYAML(a, b *format.Format) bool {
	textA, errA := a.YAML()
	textB, errB := b.YAML()
	return errA == nil && errB == nil && bytes.Equal(textA, textB)
}

// union returns the format with the most fields, the first of equals, with what only the others have.
func union(formats []*format.Format) *format.Format {
	all := slices.MaxFunc(formats, func(a, b *format.Format) int { return a.PresentFields() - b.PresentFields() }).Clone()
	for _, other := range formats {
		addTo(all, other)
	}
	return all
}

func addTo(all, other *format.Format) {
	for _, field := range other.Fields {
		switch own := all.Field(field.Name); {
		case own == nil:
			all.Fields = append(all.Fields, field)
		case own.Absent && !field.Absent:
			*own = field
		case !field.Absent:
			own.Optional = own.Optional && field.Optional
		}
	}
	for _, panel := range other.Report.Panels {
		if !slices.ContainsFunc(all.Report.Panels, func(own format.Panel) bool { return own.Name == panel.Name }) {
			all.Report.Panels = append(all.Report.Panels, panel)
		}
	}
}

// keepInferredTypes returns the table's format with the keys that only the new sample has. One
// sample's guess at a type may differ from another's by chance, as where a key has no values. So
// such a field keeps the table's type, and is in doubt: a value that does not fit proves a conflict.
func keepInferredTypes(known, sampled *format.Format) (joined *format.Format, doubts map[string]string) {
	joined, doubts = known.Clone(), map[string]string{}
	for _, field := range sampled.Fields {
		if old := known.Field(field.Name); old != nil && old.Type != field.Type && old.Type != batch.Text {
			doubts[field.Name] = fmt.Sprintf("the field %s is %s in the table but %s here; load into a new table, or give --format %s --columns %[1]s:%[2]s to keep such values only in extra",
				field.Name, old.Type, field.Type, known.Name)
		}
	}
	addTo(joined, sampled)
	// A role that a new key fills is new too.
	roles, offered := &joined.Roles, &sampled.Roles
	for role, name := range map[*string]string{&roles.Time: offered.Time, &roles.Address: offered.Address, &roles.URL: offered.URL, &roles.Referer: offered.Referer, &roles.UserAgent: offered.UserAgent} {
		if *role == "" && known.Field(name) == nil {
			*role = name
		}
	}
	if len(roles.Visitor) == 0 && roles.Address != "" {
		roles.Visitor = []string{roles.Address}
	}
	return joined, doubts
}

// clashes lists a format's new fields whose names the table has for columns that logkiln fills, such as file.
func clashes(next, known *format.Format, columns []batch.Field) (names []string) {
	for _, column := range columns {
		if next.Field(column.Name) != nil && known.Field(column.Name) == nil {
			names = append(names, column.Name)
		}
	}
	return names
}

// renameClashes gives such keys of a sample the field NAME_2.
func renameClashes(sampled, known *format.Format, columns []batch.Field) *format.Format {
	renamed := sampled.Clone()
	for _, name := range clashes(sampled, known, columns) {
		field := renamed.Field(name)
		field.Key, field.Name = field.ParserKey(), name+"_2"
		for i, other := range renamed.Fields {
			if at := slices.Index(other.From, name); at >= 0 {
				renamed.Fields[i].From = slices.Replace(slices.Clone(other.From), at, at+1, field.Name)
			}
		}
		renamed.Report.Panels = slices.DeleteFunc(renamed.Report.Panels, func(panel format.Panel) bool { return slices.Contains(panel.By, name) })
	}
	return renamed
}
