package parse

import (
	"fmt"
	"regexp"
	"slices"
)

// regex is the last resort: each named group is a key.
type regex struct {
	*Parser
	compiled *regexp.Regexp
	groups   []*cell
}

func compileRegex(expression string) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile(expression)
	if err == nil && !slices.ContainsFunc(compiled.SubexpNames(), func(name string) bool { return name != "" }) {
		err = fmt.Errorf("the regular expression %q has no named group, such as (?P<ip>\\S+)", expression)
	}
	return compiled, err
}

func newRegex(p *Parser) (syntax, error) {
	compiled, err := compileRegex(p.spec.Regex)
	if err != nil {
		return nil, err
	}
	r := &regex{Parser: p, compiled: compiled}
	for _, name := range compiled.SubexpNames() {
		if name == "" {
			r.groups = append(r.groups, p.discard)
		} else {
			r.groups = append(r.groups, p.cellOf(name))
		}
	}
	return r, nil
}

func (r *regex) prepare() {}

func (r *regex) split(lines []line) { r.splitEach(lines, r) }

func (r *regex) match(l line, row int) failure {
	found := r.compiled.FindStringSubmatchIndex(r.text[l.start:l.end])
	if found == nil {
		return failure{why: "it does not match the regular expression"}
	}
	for i, group := range r.groups {
		if found[2*i] >= 0 {
			group.spans[row] = span{l.start + uint32(found[2*i]), l.start + uint32(found[2*i+1])}
		}
	}
	return failure{}
}
