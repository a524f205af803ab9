// Package filter is the language of --where: SQL's conditions, with SQL's rules for NULL.
//
//	condition = condition OR condition | condition AND condition | NOT condition | ( condition )
//	          | value
//	          | value (= | != | <> | < | <= | > | >=) value
//	          | value [NOT] IN (value, …) | value [NOT] BETWEEN value AND value
//	          | value [NOT] (LIKE | ILIKE) 'pattern' [ESCAPE 'c']
//	          | value (~ | !~ | ~* | !~*) 'regular expression' | value << 'network'
//	          | value IS [NOT] (NULL | TRUE | FALSE | DISTINCT FROM value)
//	value     = field | "field" | 'text' | number | TRUE | FALSE | NULL
//
// Parse gives an Expr, which knows nothing of types. Bind gives each literal the type of the
// field beside it and compiles a Filter, which works a column at a time.
package filter

import (
	"math"
	"slices"
	"strings"
	"time"
)

// Expr is a parsed condition. It does not change, and the nil *Expr keeps every row.
type Expr struct {
	op     string  // as SQL spells it; "" for a value that stands alone
	terms  []*Expr // of AND, OR and NOT
	values []value // of the rest, from left to right
	not    bool    // NOT IN, IS NOT, !~ and the like
}

type valueKind uint8

const (
	fieldValue valueKind = iota
	textValue
	numberValue
	boolValue
	nullValue
)

type value struct {
	kind valueKind
	text string // without quotes; TRUE, FALSE and NULL in capitals
}

// And returns the condition that all the given ones hold.
func And(exprs ...*Expr) *Expr { return join("AND", exprs) }

func join(op string, exprs []*Expr) *Expr {
	var terms []*Expr
	for _, e := range exprs {
		switch {
		case e == nil:
		case e.op == op:
			terms = append(terms, e.terms...)
		default:
			terms = append(terms, e)
		}
	}
	switch len(terms) {
	case 0:
		return nil
	case 1:
		return terms[0]
	}
	return &Expr{op: op, terms: terms}
}

// Between returns the condition since <= field < until, for a time field. The ends are instants,
// or math.MinInt64 and math.MaxInt64 where open.
func Between(field string, since, until int64) *Expr {
	end := func(op string, instant, open int64) *Expr {
		if instant == open {
			return nil
		}
		text := time.UnixMicro(instant).UTC().Format(time.RFC3339Nano)
		return &Expr{op: op, values: []value{{fieldValue, field}, {textValue, text}}}
	}
	return And(end(">=", since, math.MinInt64), end("<", until, math.MaxInt64))
}

// Fields returns the fields that the condition reads, each once.
func (e *Expr) Fields() []string {
	var names []string
	var visit func(*Expr)
	visit = func(e *Expr) {
		for _, v := range e.values {
			if v.kind == fieldValue && !slices.Contains(names, v.text) {
				names = append(names, v.text)
			}
		}
		for _, term := range e.terms {
			visit(term)
		}
	}
	if e != nil {
		visit(e)
	}
	return names
}

// About returns the parts of a conjunction that read no other fields than these. A row that
// fails them fails the whole.
func (e *Expr) About(fields []string) *Expr {
	if e != nil && e.op == "AND" {
		parts := make([]*Expr, len(e.terms))
		for i, term := range e.terms {
			parts[i] = term.About(fields)
		}
		return And(parts...)
	}
	if slices.ContainsFunc(e.Fields(), func(name string) bool { return !slices.Contains(fields, name) }) {
		return nil
	}
	return e
}

// String returns the condition in one spelling, whatever its spaces, case and spare parentheses.
func (e *Expr) String() string {
	if e == nil {
		return ""
	}
	if e.terms != nil {
		return e.logicString()
	}
	values := make([]string, len(e.values))
	for i, v := range e.values {
		values[i] = v.String()
	}
	op := e.op
	switch last := e.values[len(e.values)-1].kind; {
	case op == "IS" && last != nullValue && last != boolValue:
		if op = "IS NOT DISTINCT FROM"; e.not {
			op = "IS DISTINCT FROM"
		}
	case !e.not:
	case op == "IS":
		op = "IS NOT"
	case op[0] == '~':
		op = "!" + op
	default:
		op = "NOT " + op
	}
	switch e.op {
	case "":
		return values[0]
	case "IN":
		return values[0] + " " + op + " (" + strings.Join(values[1:], ", ") + ")"
	case "BETWEEN":
		return values[0] + " " + op + " " + values[1] + " AND " + values[2]
	}
	return values[0] + " " + op + " " + strings.Join(values[1:], " ESCAPE ")
}

func (e *Expr) logicString() string {
	terms := make([]string, len(e.terms))
	for i, term := range e.terms {
		terms[i] = term.String()
		if term.op == "OR" || term.op == "AND" && e.op == "NOT" {
			terms[i] = "(" + terms[i] + ")"
		}
	}
	if e.op == "NOT" {
		return "NOT " + terms[0]
	}
	return strings.Join(terms, " "+e.op+" ")
}

func (v value) String() string {
	quote := func(mark string) string { return mark + strings.ReplaceAll(v.text, mark, mark+mark) + mark }
	switch {
	case v.kind == textValue:
		return quote("'")
	case v.kind == fieldValue && !isBareName(v.text):
		return quote(`"`)
	}
	return v.text
}

// Name returns a field's name as a condition must spell it.
func Name(field string) string { return value{fieldValue, field}.String() }

// MarshalText returns String.
func (e *Expr) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads what MarshalText wrote, which And may have made larger than Parse allows.
func (e *Expr) UnmarshalText(text []byte) error {
	parsed, err := parse(string(text), 2*maxDepth)
	if err == nil {
		*e = *parsed
	}
	return err
}
