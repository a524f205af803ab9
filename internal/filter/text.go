package filter

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"logkiln/internal/address"
	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

// matcher reports whether text matches. It must not keep the text.
type matcher func(text string) bool

// matches applies a matcher to a text field, or to the digits of an int field.
type matches struct {
	column int
	match  matcher
	// needs, unless empty, is in every text that matches.
	needs string
	not   bool

	found    []int32
	dict     *batch.Dict
	verdicts []uint8 // by code: 0 until known, then 1 + count(passes)
	digits   []byte
}

func (t *matches) keep(b *batch.Batch, rows, into []int32) []int32 {
	c, rows := present(b, t.column, rows, into)
	n := 0
	switch {
	case c.Type == batch.Int:
		for _, row := range rows {
			t.digits = strconv.AppendInt(t.digits[:0], c.Int[row], 10)
			into[n] = row
			n += count(t.match(batch.View(t.digits)) != t.not)
		}
	case c.Dict != nil:
		return t.keepByCode(c, rows, into)
	case t.needs != "":
		return t.keepByLiteral(c.Text, rows, into)
	default:
		for _, row := range rows {
			into[n] = row
			n += count(t.match(c.Text[row]) != t.not)
		}
	}
	return into[:n]
}

func (t *matches) keepByLiteral(texts []string, rows, into []int32) []int32 {
	t.found = slices.DeleteFunc(vector.MayContain(texts, rows, t.needs, t.found), func(row int32) bool { return !t.match(texts[row]) })
	if !t.not {
		return append(into[:0], t.found...)
	}
	// No row is -1, so the search stays within the list.
	t.found = append(t.found, -1)
	n, next := 0, 0
	for _, row := range rows {
		matched := count(t.found[next] == row)
		into[n], n, next = row, n+1-matched, next+matched
	}
	return into[:n]
}

func (t *matches) keepByCode(c *batch.Column, rows, into []int32) []int32 {
	if t.dict != c.Dict {
		t.dict, t.verdicts = c.Dict, t.verdicts[:0]
	}
	t.verdicts = append(t.verdicts, make([]uint8, len(c.Dict.Values)-len(t.verdicts))...)
	verdicts, codes, n := t.verdicts, c.Codes, 0
	for _, row := range rows {
		code := codes[row]
		if verdicts[code] == 0 {
			verdicts[code] = uint8(1 + count(t.match(c.Text[row]) != t.not))
		}
		into[n] = row
		n += int(verdicts[code] - 1)
	}
	return into[:n]
}

// equalsText is the commonest test of text, field = 'literal'.
type equalsText struct {
	matches
	literal string
}

func (t *equalsText) keep(b *batch.Batch, rows, into []int32) []int32 {
	c, length := b.Columns[t.column], len(t.literal)
	if c.Dict != nil || length == 0 {
		return t.matches.keep(b, rows, into)
	}
	// Lengths alone settle most rows, NULLs among them, with no branch and no read of the text.
	texts, n := c.Text, 0
	for _, row := range rows {
		into[n] = row
		n += count(len(texts[row]) == length)
	}
	rows, n = into[:n], 0
	if length < 4 || length > 8 {
		for _, row := range rows {
			into[n] = row
			n += count(texts[row] == t.literal)
		}
		return into[:n]
	}
	want := ends(t.literal)
	for _, row := range rows {
		into[n] = row
		n += count(ends(texts[row]) == want)
	}
	return into[:n]
}

// ends returns the first four bytes of text and its last four.
func ends(text string) uint64 {
	b := batch.Bytes(text)
	return uint64(binary.LittleEndian.Uint32(b))<<32 | uint64(binary.LittleEndian.Uint32(b[len(b)-4:]))
}

// literalText returns a literal as a log would write it.
func literalText(v value) string {
	if v.kind == boolValue {
		return strings.ToLower(v.text)
	}
	return v.text
}

func compareText(f field, holds outcomes, v value) (test, error) {
	if v.kind != textValue && holds.ordered() {
		return nil, fmt.Errorf("%s is text, in which '10' comes before '9'; quote the value to compare as text, or cast the field in logkiln sql", f.Name)
	}
	literal := literalText(v)
	t := matches{column: f.column, not: holds.less && holds.greater, match: func(text string) bool { return text == literal }}
	switch {
	case holds.ordered():
		t.match = func(text string) bool { return holds.has(strings.Compare(text, literal)) }
	case holds.equal:
		return &equalsText{t, literal}, nil
	}
	return &t, nil
}

func inTexts(column int, literals []value, not bool) test {
	members := make(map[string]bool, len(literals))
	var lengths uint64
	for _, v := range literals {
		members[literalText(v)] = true
		lengths |= 1 << (len(v.text) % 64)
	}
	return &matches{column: column, not: not, match: func(text string) bool {
		return lengths>>(len(text)%64)&1 != 0 && members[text]
	}}
}

// match compiles LIKE, ILIKE, ~, ~* and <<.
func (c compiler) match(e *Expr, not bool) (test, error) {
	subject, pattern := e.values[0], e.values[1]
	if subject.kind == nullValue || pattern.kind == nullValue {
		return never(), nil
	}
	var match matcher
	var needs string
	var err error
	switch e.op {
	case "<<":
		match, err = networkMatcher(pattern.text)
	case "~", "~*":
		match, needs, err = regexpMatcher(pattern.text, e.op == "~*")
	default:
		escape := ""
		if len(e.values) > 2 {
			escape = e.values[2].text
		}
		match, needs, err = likeMatcher(pattern.text, escape, e.op == "ILIKE")
	}
	switch {
	case err != nil:
		return nil, err
	case subject.kind != fieldValue:
		return constant(match(literalText(subject)) != not), nil
	}
	f := c.field(subject)
	if f.Type != batch.Text && (f.Type != batch.Int || e.op == "<<") {
		return nil, fmt.Errorf("%s needs text, and %s is of type %s; use =, < or BETWEEN", e.op, f.Name, f.Type)
	}
	return &matches{column: f.column, match: match, needs: needs, not: not}, nil
}

// networkMatcher matches the addresses in a network. A host name is in none.
func networkMatcher(text string) (matcher, error) {
	network, ok := address.ParseNetwork(text)
	if !ok {
		return nil, errors.New("<< takes a network such as '10.0.0.0/8' or '2001:db8::/32'")
	}
	contains := func(text string) bool {
		addr, ok := address.Parse(text)
		return ok && network.Contains(addr)
	}
	if !network.Addr().Is4() {
		return contains, nil
	}
	first, hostBits := address.Number(network.Addr()), 32-network.Bits()
	return func(text string) bool {
		if ip, ok := address.ParseV4(text); ok {
			return (ip^first)>>hostBits == 0
		}
		return contains(text)
	}, nil
}
