package filter

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"logkiln/internal/usage"
)

const (
	// maxLength holds an IN list of some 60,000 addresses.
	maxLength = 1 << 20
	// maxDepth counts parentheses and NOTs, each of which costs stack and a buffer of rows.
	maxDepth = 100
	// excerptLength is how many characters of a condition an error quotes.
	excerptLength = 60
)

// Parse reads a condition. Its errors are wrong usage, and say where in the text they are.
func Parse(text string) (*Expr, error) {
	if len(text) > maxLength {
		return nil, usage.Errorf("the condition is longer than the limit of 1 MiB; join a long list with logkiln sql")
	}
	return parse(text, maxDepth)
}

func parse(text string, depth int) (*Expr, error) {
	if !utf8.ValidString(text) {
		return nil, usage.Errorf("the condition is not UTF-8 text; set the terminal's encoding to UTF-8")
	}
	p := &parser{text: text, depthLeft: depth}
	if err := p.lex(); err != nil {
		return nil, err
	}
	e, err := p.or()
	if err == nil && len(p.tokens) > 1 {
		return nil, p.expected("an operator, AND or OR")
	}
	return e, err
}

type parser struct {
	text      string
	tokens    []token // those not yet taken
	depthLeft int
}

func (p *parser) errorAt(at int, problem string) error {
	where := "at its end"
	if at < len(p.text) {
		where = fmt.Sprintf("at character %d, %q", utf8.RuneCountInString(p.text[:at])+1, excerpt(p.text[at:], excerptLength/3))
	}
	return usage.Errorf("condition %q, %s: %s", excerpt(p.text, excerptLength), where, problem)
}

func excerpt(text string, length int) string {
	if utf8.RuneCountInString(text) <= length {
		return text
	}
	return fmt.Sprintf("%.*s…", length, text)
}

func (p *parser) expected(what string) error { return p.errorAt(p.tokens[0].at, "expected "+what) }

// take moves past the next token if it is one of the symbols, and returns it or "".
func (p *parser) take(symbols ...string) string {
	symbol := p.tokens[0].symbol
	if !slices.Contains(symbols, symbol) {
		return ""
	}
	p.tokens = p.tokens[1:]
	return symbol
}

// takeWords moves past words that are keywords only here, and elsewhere may name fields.
func (p *parser) takeWords(words ...string) bool {
	for i, word := range words {
		if !p.tokens[i].bare || !strings.EqualFold(p.tokens[i].text, word) {
			return false
		}
	}
	p.tokens = p.tokens[len(words):]
	return true
}

func (p *parser) or() (*Expr, error)  { return p.series("OR", p.and) }
func (p *parser) and() (*Expr, error) { return p.series("AND", p.term) }

func (p *parser) series(op string, next func() (*Expr, error)) (*Expr, error) {
	var terms []*Expr
	for more := true; more; more = p.take(op) != "" {
		term, err := next()
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return join(op, terms), nil
}

func (p *parser) term() (*Expr, error) {
	at := p.tokens[0].at
	opener := p.take("NOT", "(")
	if opener == "" {
		return p.predicate()
	}
	if p.depthLeft--; p.depthLeft < 0 {
		return nil, p.errorAt(at, fmt.Sprintf("parentheses and NOT are nested past the limit of %d", maxDepth))
	}
	defer func() { p.depthLeft++ }()
	if opener == "NOT" {
		term, err := p.term()
		return &Expr{op: "NOT", terms: []*Expr{term}}, err
	}
	e, err := p.or()
	if err == nil && p.take(")") == "" {
		return nil, p.expected("AND, OR or a closing parenthesis")
	}
	return e, err
}

func (p *parser) predicate() (*Expr, error) {
	e := &Expr{}
	if err := p.value(e); err != nil {
		return nil, err
	}
	if e.op = p.take("=", "!=", "<", "<=", ">", ">="); e.op != "" {
		return e, p.value(e)
	}
	if op := p.take("~", "~*", "!~", "!~*", "<<"); op != "" {
		e.op, e.not = strings.CutPrefix(op, "!")
		return e, p.literal(e, "text in single quotes", textValue)
	}
	if e.op = p.take("IS"); e.op != "" {
		e.not = p.take("NOT") != ""
		if p.takeWords("DISTINCT", "FROM") {
			e.not = !e.not
			return e, p.value(e)
		}
		return e, p.literal(e, "NULL, TRUE, FALSE or DISTINCT FROM", nullValue, boolValue)
	}
	e.not = p.take("NOT") != ""
	switch e.op = p.take("IN", "BETWEEN", "LIKE", "ILIKE"); e.op {
	case "IN":
		return e, p.list(e)
	case "BETWEEN":
		return e, p.ends(e)
	case "LIKE", "ILIKE":
		return e, p.pattern(e)
	}
	if e.not {
		return nil, p.expected("IN, BETWEEN, LIKE or ILIKE")
	}
	return e, nil
}

func (p *parser) list(e *Expr) error {
	if p.take("(") == "" {
		return p.expected("a list in parentheses")
	}
	for more := true; more; more = p.take(",") != "" {
		if err := p.value(e); err != nil {
			return err
		}
	}
	if p.take(")") == "" {
		return p.expected("a comma or a closing parenthesis")
	}
	return nil
}

func (p *parser) ends(e *Expr) error {
	if err := p.value(e); err != nil {
		return err
	}
	if p.take("AND") == "" {
		return p.expected("AND")
	}
	return p.value(e)
}

func (p *parser) pattern(e *Expr) error {
	err := p.literal(e, "a pattern in single quotes", textValue, nullValue)
	if err != nil || p.take("ESCAPE") == "" {
		return err
	}
	const what = "one character in single quotes"
	if utf8.RuneCountInString(p.tokens[0].text) != 1 {
		return p.expected(what)
	}
	return p.literal(e, what, textValue)
}

// literal adds the next value to e if it is of one of the kinds.
func (p *parser) literal(e *Expr, what string, kinds ...valueKind) error {
	if next := p.tokens[0]; !next.isValue || !slices.Contains(kinds, next.kind) {
		return p.expected(what)
	}
	return p.value(e)
}

// typeNames may stand before a literal, as in DATE '2016-11-10'. The field types it anyway.
var typeNames = []string{"DATE", "TIMESTAMP", "TIMESTAMPTZ"}

// value adds the next value to e.
func (p *parser) value(e *Expr) error {
	next := p.tokens[0]
	if !next.isValue {
		return p.expected("a field or a value")
	}
	p.tokens = p.tokens[1:]
	switch after := p.tokens[0]; {
	case next.bare && after.symbol == "(":
		return p.errorAt(next.at, "conditions have no functions; use LIKE, ILIKE or ~, or logkiln sql")
	case next.bare && after.kind == textValue && slices.Contains(typeNames, strings.ToUpper(next.text)):
		return p.value(e)
	}
	e.values = append(e.values, next.value)
	return nil
}
