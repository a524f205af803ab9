package derive

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxQuickBytes is the longest text for a quickMatcher, whose worst case is quadratic.
const maxQuickBytes = 4096

// matchOf returns a group of the first match of a regular expression: the first group unless
// another is given, or all of the match if it has none.
func matchOf(text *node, expression string, group int) (*node, error) {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	if group == 0 {
		group = min(1, compiled.NumSubexp())
	}
	if group < 0 || group > compiled.NumSubexp() {
		return nil, fmt.Errorf("%q has no group %d", expression, group)
	}
	cut := newMatcher(compiled, group)
	return cutOf(text, func(*Evaluator) cutter { return cut }), nil
}

func newMatcher(compiled *regexp.Regexp, group int) cutter {
	quick := newQuickMatcher(compiled.String(), group)
	return func(text string) (string, bool) {
		if quick != nil && len(text) <= maxQuickBytes {
			return quick.find(text)
		}
		found := compiled.FindStringSubmatchIndex(text)
		if found == nil || found[2*group] < 0 {
			return "", false
		}
		return text[found[2*group]:found[2*group+1]], true
	}
}

// quickMatcher runs the expressions that need no backtracking, which are most of those that pick
// a value out of a URL: literals, choices of literals, and runs of a class of characters.
type quickMatcher struct {
	pieces []piece
	// The group is from before one piece to before another.
	groupStart, groupEnd int
	atStart, atEnd       bool
}

// piece is one of some literals, or a run of bytes of a class.
type piece struct {
	literals    []string
	class       *[256]bool
	least, most int
}

// newQuickMatcher returns nil for an expression that it cannot run.
func newQuickMatcher(expression string, group int) *quickMatcher {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	m := new(quickMatcher)
	if err != nil || !m.add(parsed, group) || len(m.pieces) == 0 {
		return nil
	}
	if group == 0 {
		m.groupEnd = len(m.pieces)
	}
	for i, p := range m.pieces[:len(m.pieces)-1] {
		// A run never has to give back a byte if what follows cannot begin with one of its own.
		if p.class != nil && p.least != p.most && m.pieces[i+1].mayBeginWith(p.class) {
			return nil
		}
	}
	return m
}

func (m *quickMatcher) add(re *syntax.Regexp, group int) bool {
	if m.atEnd || re.Flags&syntax.NonGreedy != 0 {
		return false
	}
	switch re.Op {
	case syntax.OpBeginText:
		m.atStart = true
		return len(m.pieces) == 0
	case syntax.OpEndText:
		m.atEnd = true
		return true
	case syntax.OpConcat:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !m.add(sub, group) })
	case syntax.OpCapture:
		start := len(m.pieces)
		ok := m.add(re.Sub[0], group)
		if re.Cap == group {
			m.groupStart, m.groupEnd = start, len(m.pieces)
		}
		return ok
	case syntax.OpLiteral:
		return m.addLiterals([]*syntax.Regexp{re})
	case syntax.OpAlternate:
		return m.addLiterals(re.Sub)
	case syntax.OpCharClass:
		return m.addRun(re, 1, 1)
	case syntax.OpStar:
		return m.addRun(re.Sub[0], 0, -1)
	case syntax.OpPlus:
		return m.addRun(re.Sub[0], 1, -1)
	case syntax.OpRepeat:
		return m.addRun(re.Sub[0], re.Min, re.Max)
	}
	return false
}

func (m *quickMatcher) addLiterals(choices []*syntax.Regexp) bool {
	var p piece
	for _, choice := range choices {
		literal := string(choice.Rune)
		if choice.Op != syntax.OpLiteral || choice.Flags&syntax.FoldCase != 0 ||
			slices.ContainsFunc(p.literals, func(other string) bool { return other[0] == literal[0] }) {
			return false
		}
		p.literals = append(p.literals, literal)
	}
	m.pieces = append(m.pieces, p)
	return true
}

func (m *quickMatcher) addRun(class *syntax.Regexp, least, most int) bool {
	ranges := class.Rune
	if class.Op == syntax.OpAnyCharNotNL {
		ranges = []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}
	} else if class.Op != syntax.OpCharClass {
		return false
	}
	p := piece{class: new([256]bool), least: least, most: most}
	for bounds := range slices.Chunk(ranges, 2) {
		// Bytes stand for characters only where all past ASCII are in the class, and none is counted.
		if bounds[1] >= utf8.RuneSelf && (bounds[0] > utf8.RuneSelf || bounds[1] < unicode.MaxRune || least > 1 || most >= 0) {
			return false
		}
		for c := bounds[0]; c <= min(bounds[1], 0xff); c++ {
			p.class[c] = true
		}
	}
	m.pieces = append(m.pieces, p)
	return true
}

func (p *piece) mayBeginWith(class *[256]bool) bool {
	if p.class == nil {
		return slices.ContainsFunc(p.literals, func(literal string) bool { return class[literal[0]] })
	}
	for c, in := range p.class {
		if in && class[c] {
			return true
		}
	}
	return p.least == 0
}

func (m *quickMatcher) find(text string) (string, bool) {
	for start := 0; start <= len(text); start++ {
		if first := m.pieces[0].literals; len(first) == 1 && !m.atStart {
			skip := strings.Index(text[start:], first[0])
			if skip < 0 {
				break
			}
			start += skip
		}
		if part, found := m.matchAt(text, start); found || m.atStart {
			return part, found
		}
	}
	return "", false
}

func (m *quickMatcher) matchAt(text string, at int) (string, bool) {
	groupStart, groupEnd := at, at
	for i := range m.pieces {
		p, start := &m.pieces[i], at
		for _, literal := range p.literals {
			if strings.HasPrefix(text[start:], literal) {
				at += len(literal)
			}
		}
		for p.class != nil && at < len(text) && at-start != p.most && p.class[text[at]] {
			at++
		}
		if at-start < p.least || p.class == nil && at == start {
			return "", false
		}
		if i+1 == m.groupStart {
			groupStart = at
		}
		if i+1 == m.groupEnd {
			groupEnd = at
		}
	}
	return text[groupStart:groupEnd], !m.atEnd || at == len(text)
}
