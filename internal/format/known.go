package format

import (
	"cmp"
	"slices"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/parse"
	"logkiln/internal/usage"
)

// keyedBase is the built-in base of the formats whose fields come from their input.
const keyedBase = "keyed"

// Fits reports whether an input's own field could stand for a known one.
type Fits func(own, known *Field) bool

// sameType is Fits for fields whose types are given.
func sameType(own, known *Field) bool { return own.Type == known.Type }

// AddKnown gives the format's known fields their usual names and types, where its own fields
// have them under other names, and keeps the roles that some field then fills.
func (f *Format) AddKnown(fits Fits) {
	for _, known := range f.Known {
		named := f.Field(known.Name)
		if named != nil && named.ParserKey() != "" && fits(named, &known) {
			named.Type, named.Bytes = known.Type, known.Bytes
		}
		if named != nil && (known.Name != f.Roles.Time || named.Type == batch.Time) {
			continue
		}
		own := f.findKnown(&known, fits)
		switch {
		case own == nil:
		case known.Name == f.Roles.Time:
			f.addTime(own, named != nil)
		case own.Type == known.Type:
			known.From, known.Hidden = Names{own.Name}, true
			f.Fields = append(f.Fields, known)
		default:
			known.Key, known.From, known.Hidden = own.ParserKey(), nil, true
			f.Fields = append(f.Fields, known)
		}
	}
	f.Known = nil
	f.keepFilledRoles()
}

var underscores = strings.NewReplacer("-", "_", " ", "_")

func (f *Format) findKnown(known *Field, fits Fits) *Field {
	for _, name := range append([]string{known.Name}, known.From...) {
		for i := range f.Fields {
			if own := &f.Fields[i]; strings.EqualFold(underscores.Replace(own.Name), name) && fits(own, known) {
				return own
			}
		}
	}
	if i := slices.IndexFunc(f.Fields, func(own Field) bool { return own.Type == batch.Time }); i >= 0 && known.Name == f.Roles.Time {
		return &f.Fields[i]
	}
	return nil
}

func (f *Format) addTime(own *Field, nameTaken bool) {
	own.Type = batch.Time
	switch {
	case nameTaken:
		f.Roles.Time = own.Name
	case own.Name == "date" && f.Infer:
		// The name is needed for the day of the time.
		own.Key, own.Name = own.ParserKey(), f.Roles.Time
	default:
		f.Fields = append(f.Fields, Field{Name: f.Roles.Time, Type: batch.Time, From: Names{own.Name}, Hidden: true})
	}
}

func (f *Format) keepFilledRoles() {
	lacks := func(name string, as batch.Type) bool { return f.Field(name) == nil || f.Field(name).Type != as }
	if lacks(f.Roles.Time, batch.Time) {
		f.Roles.Time = ""
	}
	for _, role := range []*string{&f.Roles.Address, &f.Roles.URL, &f.Roles.Referer, &f.Roles.UserAgent} {
		if lacks(*role, batch.Text) {
			*role = ""
		}
	}
	f.Roles.Visitor = slices.DeleteFunc(slices.Clone(f.Roles.Visitor), func(name string) bool {
		return f.Roles.Address == "" || lacks(name, batch.Text)
	})
}

// OfFields returns a format for rows that come with their names and types, such as a Parquet
// file's. Fields with well-known names get their roles and panels.
func OfFields(name string, fields []batch.Field) (*Format, error) {
	base, err := Builtin(keyedBase)
	if err != nil {
		return nil, err
	}
	f := base.Clone()
	f.Name, f.Family, f.Description, f.Infer = name, "", "", false
	for _, field := range fields {
		f.Fields = append(f.Fields, Field{Name: field.Name, Type: field.Type, Bytes: field.Bytes})
	}
	f.AddKnown(sameType)
	return f, nil
}

// OfColumns returns the format of delimited text that has no header.
func OfColumns(fields []batch.Field) (*Format, error) {
	f, err := OfFields("columns", fields)
	if err != nil {
		return nil, err
	}
	f.Parse = parse.Spec{Syntax: parse.Delimited, Delimiter: "\x01", Header: parse.HeaderNone, Nulls: []string{`\N`}}
	for _, field := range fields {
		f.Parse.Columns = append(f.Parse.Columns, field.Name)
	}
	return f, f.Parse.Check()
}

// sqlTypes are the names that Hive and MySQL have for logkiln's types.
var sqlTypes = map[string]string{
	"string": "text", "varchar": "text", "char": "text", "bigint": "int", "integer": "int", "smallint": "int", "tinyint": "int",
	"long": "int", "double": "float", "decimal": "float", "boolean": "bool", "timestamp": "time", "datetime": "time",
}

// ParseColumns reads NAME:TYPE,… in which the type is text if it is left out.
func ParseColumns(list string) ([]batch.Field, error) {
	var fields []batch.Field
	for column := range strings.SplitSeq(list, ",") {
		name, typeName, _ := strings.Cut(column, ":")
		field := batch.Field{Name: strings.TrimSpace(name)}
		typeName = strings.ToLower(strings.TrimSpace(typeName))
		if err := field.Type.UnmarshalText([]byte(cmp.Or(sqlTypes[typeName], typeName, "text"))); err != nil {
			return nil, err
		}
		if field.Name == "" || slices.ContainsFunc(fields, func(f batch.Field) bool { return f.Name == field.Name }) {
			return nil, usage.Errorf("--columns: column %d needs a name of its own, as in ip:text,time:time,id:int", len(fields)+1)
		}
		fields = append(fields, field)
	}
	return fields, nil
}
