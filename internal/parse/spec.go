// Package parse splits chunks of lines into columns of text, a file for each syntax.
//
// A parser knows keys, not fields: the names or positions under which a line has values. Whether
// a line is a row depends on its shape alone, never on which keys are wanted.
package parse

import (
	"fmt"
	"maps"
	"slices"

	"logkiln/internal/suggest"
)

// The syntaxes.
const (
	Delimited = "delimited"
	Pattern   = "pattern"
	JSON      = "json"
	Logfmt    = "logfmt"
	Syslog    = "syslog"
	Regex     = "regex"
)

// Kinds of header above delimited text. Without one, a header is skipped where there is one.
const (
	HeaderNone     = "none"     // only a line of the columns' own names is a header
	HeaderRequired = "required" // it names the columns, and quoted cells may span lines
	HeaderW3C      = "w3c"      // each #Fields line names the columns below it
)

// Kinds of escapes in values.
const (
	EscapesServer = "server" // nginx's and Apache's: \xNN, \", \\, \n
	EscapesJSON   = "json"
	EscapesMySQL  = "mysql" // also Hive's: \n, \r, \t, \0, \\ and the delimiter
	EscapesNone   = "none"
)

// ExtraKey is the key of a JSON object that holds a line's undeclared keys.
const ExtraKey = "\x00extra"

// Limits, which keep a line's cost in proportion to its length.
const (
	// MaxColumns is the most fields that a format may have.
	MaxColumns = 4096
	// maxKeys is the most keys that one line may have.
	maxKeys = 65536
	// maxKeyBytes is the longest key, with the keys that it is nested in.
	maxKeyBytes = 1024
	// maxDepth is the deepest nesting of JSON.
	maxDepth = 200
)

// Spec is the `parse` section of a format.
type Spec struct {
	Syntax string `yaml:"syntax"`

	// Delimiter is the usual one; a file may turn out to have another.
	Delimiter string `yaml:"delimiter,omitempty"`
	// Columns are the keys of the first cells. Later cells have their position from 0 as key.
	Columns []string `yaml:"columns,omitempty,flow"`
	// Cells lists the numbers of cells that a line may have, if not just that of Columns.
	Cells  []int  `yaml:"cells,omitempty,flow"`
	Header string `yaml:"header,omitempty"`

	// Patterns are tried in order. Each is text with $key or ${key} for values.
	Patterns []string `yaml:"patterns,omitempty"`
	// Lists are keys whose unquoted value goes on after ", " and " : ".
	Lists []string `yaml:"lists,omitempty,flow"`
	// Spaces says how many spaces a key's unquoted value has.
	Spaces map[string]int `yaml:"spaces,omitempty,flow"`
	// Tail is the key of whatever follows a pattern. Without it, nothing may.
	Tail string `yaml:"tail,omitempty"`

	// Shifted rejects lines whose tail is there because other values come before the known ones.
	Shifted Shifted `yaml:"shifted,omitempty"`

	Regex string `yaml:"regex,omitempty"`

	// Prefix is "syslog" where JSON or a pattern may come after a syslog header.
	Prefix string `yaml:"prefix,omitempty"`
	// Otherwise is the key of the text after such a header where that text has another shape.
	Otherwise string `yaml:"otherwise,omitempty"`

	// Nulls are the values that mean NULL.
	Nulls   []string `yaml:"nulls,omitempty,flow"`
	Escapes string   `yaml:"escapes,omitempty"`
}

// Shifted describes a line with a tail in which a key's value lacks some text. That is quick to
// see and seldom so, and then the regular expression, matched from the value on, decides.
type Shifted struct {
	Key   string `yaml:"key,omitempty"`
	Lacks string `yaml:"lacks,omitempty"`
	Regex string `yaml:"regex,omitempty"`
}

// Layout is how one file of delimited text differs from others of its format.
type Layout struct {
	Delimiter byte     `json:"delimiter,omitempty"`
	Columns   []string `json:"columns,omitempty"`
	Cells     []int    `json:"cells,omitempty"`
	// Named says that the columns are as a header names them.
	Named bool `json:"named,omitempty"`
	// Skip has the file's titles and header, which are skipped wherever they stand.
	Skip    []string `json:"skip,omitempty"`
	Quotes  bool     `json:"quotes,omitempty"`
	Trim    bool     `json:"trim,omitempty"`
	Escapes string   `json:"escapes,omitempty"`
	// EscapesInDoubt says that the sample had no backslash, so that each value must look escaped itself.
	EscapesInDoubt bool `json:"escapes_in_doubt,omitempty"`
	// QuotedIsExact says that a cell in quotes is never NULL. That is not so where all cells are.
	QuotedIsExact bool `json:"quoted_is_exact,omitempty"`
	// EmptyIsNull says that an empty cell is NULL, as in CSV.
	EmptyIsNull bool `json:"empty_is_null,omitempty"`
}

// Equal reports whether one parser serves both layouts.
func (l *Layout) Equal(other *Layout) bool {
	return l.Delimiter == other.Delimiter && l.Quotes == other.Quotes && l.Trim == other.Trim && l.Escapes == other.Escapes &&
		l.EscapesInDoubt == other.EscapesInDoubt && l.EmptyIsNull == other.EmptyIsNull && l.QuotedIsExact == other.QuotedIsExact &&
		slices.Equal(l.Columns, other.Columns) && slices.Equal(l.Cells, other.Cells) && slices.Equal(l.Skip, other.Skip)
}

// syntax is a way to split lines.
type syntax interface {
	// prepare looks at the whole chunk. It may unmark newlines that end no record.
	prepare()
	// split fills the cells for each line that is a row, and rejects the others.
	split(lines []line)
}

var syntaxes = map[string]func(*Parser) (syntax, error){
	Delimited: newDelimited, Pattern: newPatterns, JSON: newJSON, Logfmt: newLogfmt, Syslog: newSyslog, Regex: newRegex,
}

// Check reports what is wrong with the spec.
func (s *Spec) Check() error {
	for _, choice := range []struct {
		kind, name string
		known      []string
	}{
		{"syntax name", s.Syntax, slices.Sorted(maps.Keys(syntaxes))},
		{"header kind", s.Header, []string{HeaderNone, HeaderRequired, HeaderW3C}},
		{"escape kind", s.Escapes, []string{EscapesServer, EscapesJSON, EscapesMySQL, EscapesNone}},
		{"prefix kind", s.Prefix, []string{Syslog}},
	} {
		if !slices.Contains(choice.known, choice.name) && (choice.name != "" || choice.kind == "syntax name") {
			return &suggest.UnknownError{Kind: choice.kind, Name: choice.name, Known: choice.known}
		}
	}
	switch {
	case len(s.Delimiter) > 1 || s.Delimiter >= "\x80":
		return fmt.Errorf("the delimiter %q is not one ASCII character; use the syntax pattern", s.Delimiter)
	case s.Syntax == Delimited && len(s.Columns) == 0 && s.Header != HeaderRequired && s.Header != HeaderW3C:
		return fmt.Errorf("delimited text needs columns, or header: %s", HeaderRequired)
	case len(s.Columns) > MaxColumns || slices.ContainsFunc(s.Cells, func(n int) bool { return n < 1 || n > MaxColumns }):
		return fmt.Errorf("a line has from 1 to %d cells", MaxColumns)
	}
	_, err := s.Keys()
	return err
}

// Keys lists the keys that lines can have, or is nil where they can have any.
func (s *Spec) Keys() (keys []string, err error) {
	switch s.Syntax {
	case Delimited:
		if s.Header == HeaderRequired || s.Header == HeaderW3C {
			return nil, nil
		}
		for position := range slices.Max(append([]int{len(s.Columns)}, s.Cells...)) {
			keys = append(keys, columnKey(s.Columns, position))
		}
		return keys, nil
	case Pattern:
		return s.patternKeys()
	case Syslog:
		return syslogKeys[:], nil
	case Regex:
		compiled, err := compileRegex(s.Regex)
		if err != nil {
			return nil, err
		}
		return compiled.SubexpNames(), nil
	}
	return nil, nil
}
