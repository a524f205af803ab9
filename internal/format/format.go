// Package format reads the YAML files that describe logs. docs/formats.md is their reference.
package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"logkiln/internal/batch"
	"logkiln/internal/parse"
)

// Format says how a log's lines split, what its fields are, and what its report shows.
// It does not change once it is loaded.
type Format struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description,omitempty"`
	// Extends names a format that gives all that this one leaves out. Loading clears it.
	Extends string `yaml:"extends,omitempty"`
	// Family is shared by formats whose files may be read together.
	Family string     `yaml:"family,omitempty"`
	Zone   string     `yaml:"zone,omitempty"`
	Parse  parse.Spec `yaml:"parse"`
	Detect Detect     `yaml:"detect,omitempty"`
	// Checks guard against lines of the right shape and another meaning, even under --format.
	Checks []Check `yaml:"checks,omitempty"`
	// Infer adds a field for each key in a sample of the input.
	Infer bool `yaml:"infer,omitempty"`
	// Inferred takes the place of Infer once that is done: other keys are then worth a note.
	Inferred bool    `yaml:"inferred,omitempty"`
	Fields   []Field `yaml:"fields,omitempty"`
	// Known are fields that get their usual name if one of their From is among the inferred keys.
	Known  []Field `yaml:"known,omitempty"`
	Roles  Roles   `yaml:"roles,omitempty"`
	Report Report  `yaml:"report,omitempty"`
}

// Detect says when a file whose lines have the format's shape is taken for it.
type Detect struct {
	// Where must hold for half the rows.
	Where string `yaml:"where,omitempty"`
	// Priority decides between formats that fit about as well. Below 0, any other is preferred.
	Priority int `yaml:"priority,omitempty"`
}

// Check is a condition that half the rows must meet, and what it means where they do not.
type Check struct {
	Where     string `yaml:"where"`
	Otherwise string `yaml:"otherwise"`
}

// Field is a column. Its value comes from one of Key, From and When; Part, Match, Decode and
// Default then apply in that order, and last Type.
type Field struct {
	Name string     `yaml:"name"`
	Type batch.Type `yaml:"type,omitempty"`

	// Key is the parser's name for the value: Name, unless Key, From or When is given.
	Key string `yaml:"key,omitempty"`
	// From names other fields, of which the first that is not NULL counts, unless Join or Sum is set.
	From Names  `yaml:"from,omitempty,flow"`
	Join string `yaml:"join,omitempty"`
	Sum  bool   `yaml:"sum,omitempty"`
	// When is a condition as for --where, which makes a bool.
	When string `yaml:"when,omitempty"`

	Part    string `yaml:"part,omitempty"`
	Match   string `yaml:"match,omitempty"`
	Group   int    `yaml:"group,omitempty"`
	Decode  Names  `yaml:"decode,omitempty,flow"`
	Default string `yaml:"default,omitempty"`
	// Unit is that of a duration or an epoch time, and Layout a time's, as for strftime.
	Unit   string `yaml:"unit,omitempty"`
	Layout string `yaml:"layout,omitempty"`

	Bytes bool `yaml:"bytes,omitempty"`
	// Hidden fields are written only when named.
	Hidden bool `yaml:"hidden,omitempty"`
	// Optional fields are hidden, and their panels left out, unless a sample of the input has them.
	Optional bool `yaml:"optional,omitempty"`
	// Internal fields serve only other fields.
	Internal bool `yaml:"internal,omitempty"`
	// Extra is the key under which the value goes into the field extra.
	Extra string `yaml:"extra,omitempty"`
	// Absent is set on an inherited field whose key the format's lines never have.
	Absent bool `yaml:"absent,omitempty"`
}

// ParserKey returns the key that the field reads, or "" if it is computed from others.
func (f *Field) ParserKey() string {
	if len(f.From) > 0 || f.When != "" {
		return ""
	}
	return cmp.Or(f.Key, f.Name)
}

// Names is a list that YAML may give as one name.
type Names []string

// UnmarshalYAML reads a name or a list.
func (n *Names) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*n = Names{node.Value}
		return nil
	}
	return node.Decode((*[]string)(n))
}

// Field returns the field of a name, or nil.
func (f *Format) Field(name string) *Field {
	if i := slices.IndexFunc(f.Fields, func(field Field) bool { return field.Name == name }); i >= 0 {
		return &f.Fields[i]
	}
	return nil
}

// Keys lists the keys that the fields read.
func (f *Format) Keys() []string {
	var keys []string
	for _, field := range f.Fields {
		if key := field.ParserKey(); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// PresentFields counts the fields that users can name and that its lines can have.
func (f *Format) PresentFields() (count int) {
	for _, field := range f.Fields {
		if !field.Absent && !field.Internal {
			count++
		}
	}
	return count
}

// Clone returns a copy whose fields and panels may be changed.
func (f *Format) Clone() *Format {
	clone := *f
	clone.Fields, clone.Report.Panels = slices.Clone(f.Fields), slices.Clone(f.Report.Panels)
	return &clone
}

// YAML returns a file that Read turns into the same format.
func (f *Format) YAML() ([]byte, error) {
	var document yaml.Node
	if err := document.Encode(f); err != nil {
		return nil, err
	}
	putItemsOnOneLine(&document)
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(&document)
	return text.Bytes(), err
}

func putItemsOnOneLine(node *yaml.Node) {
	for _, child := range node.Content {
		if node.Kind == yaml.SequenceNode && child.Kind == yaml.MappingNode {
			child.Style = yaml.FlowStyle
		}
		putItemsOnOneLine(child)
	}
}

// inherit returns the format with what it leaves out taken from its parent.
func (f *Format) inherit(parent *Format) *Format {
	merged := parent.Clone()
	merged.Description = ""
	if f.Parse.Syntax != "" && f.Parse.Syntax != cmp.Or(parent.Parse.Syntax, f.Parse.Syntax) {
		merged.Parse = parse.Spec{Nulls: parent.Parse.Nulls}
	}
	overlay(reflect.ValueOf(merged).Elem(), reflect.ValueOf(f).Elem())
	merged.Extends, merged.Fields = "", slices.Clone(parent.Fields)
	for _, field := range f.Fields {
		if inherited := merged.Field(field.Name); inherited != nil {
			*inherited = field
		} else {
			merged.Fields = append(merged.Fields, field)
		}
	}
	merged.Report.Panels = slices.Clone(f.Report.Panels)
	for _, panel := range parent.Report.Panels {
		if !slices.ContainsFunc(f.Report.Panels, func(own Panel) bool { return own.Name == panel.Name }) {
			merged.Report.Panels = append(merged.Report.Panels, panel)
		}
	}
	return merged
}

// overlay sets each value in a struct that is given in another of its type.
func overlay(base, given reflect.Value) {
	for i := range given.NumField() {
		if value := given.Field(i); value.Kind() == reflect.Struct {
			overlay(base.Field(i), value)
		} else if !value.IsZero() {
			base.Field(i).Set(value)
		}
	}
}

// finish checks a format with all that it inherits. Own are the fields that its file lists.
func (f *Format) finish(own []Field) error {
	if err := f.Parse.Check(); err != nil {
		return err
	}
	if len(f.Fields) == 0 && !f.Infer {
		return errors.New("it has no fields")
	}
	for i, field := range own {
		if field.Name == "" || slices.ContainsFunc(own[:i], func(earlier Field) bool { return earlier.Name == field.Name }) {
			return fmt.Errorf("field %d needs a name of its own", i+1)
		}
	}
	keys, _ := f.Parse.Keys()
	for i := range f.Fields {
		field := &f.Fields[i]
		key := field.ParserKey()
		lacked := key != "" && keys != nil && !slices.Contains(keys, key)
		if lacked && !field.Absent && slices.ContainsFunc(own, func(listed Field) bool { return listed.Name == field.Name }) {
			return fmt.Errorf("field %s: lines have no key %q; they have %q", field.Name, key, slices.DeleteFunc(keys, func(k string) bool { return k == "" }))
		}
		field.Absent = lacked
	}
	return nil
}
