package filter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/usage"
)

// outcomes is the results of comparing two values for which an operator holds.
type outcomes struct{ less, equal, greater bool }

var comparisons = map[string]outcomes{
	"=": {equal: true}, "!=": {less: true, greater: true},
	"<": {less: true}, "<=": {less: true, equal: true},
	">": {greater: true}, ">=": {equal: true, greater: true},
}

func (o outcomes) invertedIf(not bool) outcomes {
	return outcomes{o.less != not, o.equal != not, o.greater != not}
}

func (o outcomes) has(order int) bool {
	return order < 0 && o.less || order == 0 && o.equal || order > 0 && o.greater
}

// ordered reports whether the operator is other than = and !=.
func (o outcomes) ordered() bool { return o.less != o.greater }

type compiler struct {
	schema batch.Schema
	clock  *clock.Clock
}

func newCompiler(schema batch.Schema) compiler { return compiler{schema, clock.New(schema.Zone)} }

// compile returns the test for "e is TRUE" or, if not, for "e is FALSE".
func (c compiler) compile(e *Expr, not bool) (test, error) {
	switch e.op {
	case "NOT":
		return c.compile(e.terms[0], !not)
	case "AND", "OR":
		terms := make([]test, len(e.terms))
		for i, term := range e.terms {
			var err error
			if terms[i], err = c.compile(term, not); err != nil {
				return nil, err
			}
		}
		return combine(e.op == "AND" != not, terms...), nil
	}
	if err := c.checkNames(e); err != nil {
		return nil, err
	}
	t, err := c.predicate(e, not != e.not)
	if err != nil {
		return nil, usage.Errorf("condition %q: %w", excerpt(e.String(), excerptLength), err)
	}
	return t, nil
}

func combine(all bool, terms ...test) test {
	switch {
	case len(terms) == 1:
		return terms[0]
	case all:
		return allOf(terms)
	}
	return &anyOf{terms: terms}
}

func (c compiler) checkNames(e *Expr) error {
	for i, v := range e.values {
		if v.kind != fieldValue {
			continue
		}
		switch _, err := c.schema.Index(v.text); {
		case err != nil && i > 0:
			return fmt.Errorf("text needs single quotes, as in %s; %w", value{textValue, v.text}, err)
		case err != nil:
			return err
		}
	}
	return nil
}

// field is a field with its place in the schema.
type field struct {
	batch.Field
	column int
}

func (c compiler) field(v value) field {
	column := slices.IndexFunc(c.schema.Fields, func(f batch.Field) bool { return f.Name == v.text })
	return field{c.schema.Fields[column], column}
}

func (c compiler) predicate(e *Expr, not bool) (test, error) {
	subject := e.values[0]
	switch e.op {
	case "":
		return c.truth(subject, not)
	case "IS":
		return c.is(subject, e.values[1], not)
	case "IN":
		return c.in(subject, e.values[1:], not)
	case "BETWEEN":
		low, lowErr := c.compare(subject, comparisons[">="].invertedIf(not), e.values[1])
		high, highErr := c.compare(subject, comparisons["<="].invertedIf(not), e.values[2])
		return combine(!not, low, high), cmp.Or(lowErr, highErr)
	case "LIKE", "ILIKE", "~", "~*", "<<":
		return c.match(e, not)
	}
	return c.compare(subject, comparisons[e.op].invertedIf(not), e.values[1])
}

// truth compiles a value that stands alone, which must be a bool.
func (c compiler) truth(v value, not bool) (test, error) {
	if v.kind == textValue || v.kind == numberValue || v.kind == fieldValue && c.field(v).Type != batch.Bool {
		return nil, fmt.Errorf("%s is not true or false; compare it with something, or write IS NOT NULL", v)
	}
	return c.compare(v, comparisons["="].invertedIf(not), value{boolValue, "TRUE"})
}

// is compiles an equality in which NULL is a value like any other, as in IS NULL and IS TRUE.
func (c compiler) is(left, right value, not bool) (test, error) {
	null := func(v value, not bool) test {
		if v.kind == fieldValue {
			return isNull{c.field(v).column, not}
		}
		return constant(v.kind == nullValue != not)
	}
	if right.kind == nullValue {
		return null(left, not), nil
	}
	t, err := c.compare(left, comparisons["="].invertedIf(not), right)
	terms := []test{t, allOf{null(right, not), null(left, false)}}
	if not {
		terms = append(terms, allOf{null(right, false), null(left, true)})
	}
	return combine(false, terms...), err
}

func constant(passes bool) test {
	if passes {
		return always
	}
	return never()
}

func (c compiler) compare(left value, holds outcomes, right value) (test, error) {
	switch {
	case left.kind == nullValue || right.kind == nullValue:
		return never(), nil
	case left.kind == fieldValue && right.kind == fieldValue:
		return c.compareFields(c.field(left), holds, c.field(right))
	case right.kind == fieldValue:
		return c.compare(right, outcomes{holds.greater, holds.equal, holds.less}, left)
	case left.kind != fieldValue:
		return compareLiterals(left, holds, right)
	}
	f := c.field(left)
	if f.Type == batch.Text {
		return compareText(f, holds, right)
	}
	point, err := c.number(f, right)
	return compareNumber(f.column, holds, point), err
}

// compareLiterals serves scripts that begin a condition with 1 = 1.
func compareLiterals(left value, holds outcomes, right value) (test, error) {
	if left.kind != right.kind {
		return nil, errors.New("neither side is a field; a field's name takes double quotes or none")
	}
	order := strings.Compare(left.text, right.text)
	if left.kind == numberValue {
		order = exact(left.text).Cmp(exact(right.text))
	}
	return constant(holds.has(order)), nil
}

// in looks the list's literals up in one set, and compares with its other values one by one.
func (c compiler) in(subject value, list []value, not bool) (test, error) {
	var terms []test
	var literals []value
	for _, v := range list {
		if subject.kind == fieldValue && v.kind != fieldValue && v.kind != nullValue && len(list) > 1 {
			literals = append(literals, v)
			continue
		}
		t, err := c.compare(subject, comparisons["="].invertedIf(not), v)
		if err != nil {
			return nil, err
		}
		terms = append(terms, t)
	}
	if literals == nil {
		return combine(not, terms...), nil
	}
	if f := c.field(subject); f.Type == batch.Text {
		return combine(not, append(terms, inTexts(f.column, literals, not))...), nil
	}
	t, err := c.inNumbers(c.field(subject), literals, not)
	return combine(not, append(terms, t)...), err
}
