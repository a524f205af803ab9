package parse

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

// patterns ends each value at the first place where the literal after it stands. It finds that
// place by one byte of the literal, its anchor, of which it has marked every one in the chunk.
//
// It takes one value from all lines before the next, so that the processor works on several
// lines at once.
type patterns struct {
	*Parser
	choices []pattern
	anchors []*anchor
	tail    *cell
	prefix  *syslogPrefix
	// watched is the cell of Shifted's key.
	watched *cell
	shifted *regexp.Regexp

	// These have an element for each line of the batch.
	bodies   []cursor
	headers  []syslogHeader
	furthest []failure

	trying       []cursor
	unsure       []int32 // places in trying
	failed, kept []int32 // lines
	firstChoice  bool
}

// cursor is how far a line has been read.
type cursor struct{ at, end, row uint32 }

type pattern struct {
	first string
	steps []step
	// last is set where the pattern ends in a value.
	last *step
	// watches says that it has the key of Shifted.
	watches bool
}

type anchor struct {
	char  byte
	set   *vector.Set
	marks vector.Marks
	index vector.Index
}

// step is a value and the literal after it.
type step struct {
	spans        []span
	anchor       *anchor
	offset       uint32 // of the anchor in the literal
	literal, why string
	spaces       int
	// final marks a literal that ends its pattern, and so must end a word.
	list, final bool
	plainEnd    plainEnd
}

func newPatterns(p *Parser) (syntax, error) {
	m := &patterns{Parser: p, prefix: p.newSyslogPrefix(), watched: p.discard}
	if key := p.spec.Shifted.Key; key != "" {
		if m.watched = p.cellOf(key); m.watched == p.discard {
			m.watched = p.newCell(key)
		}
	}
	for _, text := range p.spec.Patterns {
		keys, literals, err := cutPattern(text)
		if err != nil {
			return nil, err
		}
		choice := pattern{first: strings.TrimLeft(literals[0], " \t"), watches: slices.Contains(keys, m.watched.key)}
		literals[len(keys)] = strings.TrimRight(literals[len(keys)], " \t")
		for i, key := range keys {
			if literal := literals[i+1]; literal != "" {
				choice.steps = append(choice.steps, m.newStep(key, literal, i == len(keys)-1))
			} else {
				last := m.newStep(key, " ", false)
				choice.last = &last
			}
		}
		m.choices = append(m.choices, choice)
	}
	if p.spec.Tail != "" {
		m.tail = p.cellOf(p.spec.Tail)
	}
	return m, nil
}

func (m *patterns) newStep(key, literal string, final bool) step {
	s := step{spans: m.cellOf(key).spans, literal: literal, final: final}
	if key == m.watched.key {
		s.spans = m.watched.spans
	}
	s.why = fmt.Sprintf("found no %q after the %s that begins", literal, key)
	if literal[0] == ' ' {
		s.list, s.spaces = slices.Contains(m.spec.Lists, key), m.spec.Spaces[key]
	}
	// Each different anchor costs a pass over the chunk, and a quote is the least often in a value.
	s.offset = uint32(max(strings.IndexByte(literal[:min(len(literal), wordBytes)], '"'), 0))
	char := literal[s.offset]
	i := slices.IndexFunc(m.anchors, func(a *anchor) bool { return a.char == char })
	if i < 0 {
		i, m.anchors = len(m.anchors), append(m.anchors, &anchor{char: char, set: vector.NewSet(string([]byte{char}))})
	}
	s.anchor, s.plainEnd = m.anchors[i], newPlainEnd(&s)
	return s
}

func (m *patterns) prepare() {
	if m.prefix != nil {
		m.prefix.reset(m.text)
	}
	for _, a := range m.anchors {
		if a.marks.Mark(batch.Bytes(m.text), a.set); a.char == '"' && m.escapes != EscapesNone {
			m.unmarkEscaped(&a.marks)
		}
		a.index = a.marks.Index()
	}
}

func (m *patterns) split(lines []line) {
	m.clearRows(0, len(lines))
	m.findBodies(lines)
	m.trying = append(m.trying[:0], m.bodies...)
	for i := range m.choices {
		m.failed, m.firstChoice = m.failed[:0], i == 0
		m.try(&m.choices[i])
		slices.Sort(m.failed)
		m.trying = batch.Gather(m.trying, m.bodies, m.failed)
		for _, row := range m.failed {
			m.clearRows(int(row), int(row)+1)
		}
	}
	if m.rows = lines; len(m.failed) > 0 || m.prefix != nil {
		m.dropFailed(lines)
	}
}

// findBodies finds what the patterns are matched with: each line after any prefix, without the
// spaces around it.
func (m *patterns) findBodies(lines []line) {
	m.bodies, m.furthest = batch.Resized(m.bodies, len(lines)), batch.Resized(m.furthest, len(lines))
	if m.prefix != nil {
		m.headers = batch.Resized(m.headers, len(lines))
	}
	for row, l := range lines {
		body := span{l.start, l.end}
		if m.prefix != nil {
			if header := &m.headers[row]; m.prefix.read(header, l).why == "" {
				body = header.message
			} else {
				header.message = absent
			}
		}
		if byteAt(m.text, body.start) <= ' ' || byteAt(m.text, body.end-1) <= ' ' {
			body = trimSpaces(m.text, body)
		}
		m.bodies[row] = cursor{body.start, body.end, uint32(row)}
	}
}

func (m *patterns) dropFailed(lines []line) {
	m.kept = m.kept[:0]
	for row, failed := 0, m.failed; row < len(lines); row++ {
		isRow := len(failed) == 0 || int(failed[0]) != row
		if !isRow {
			failed = failed[1:]
		}
		if m.prefix != nil && m.headers[row].message != absent {
			isRow = m.prefix.set(&m.headers[row], row, !isRow)
		}
		if isRow {
			m.kept = append(m.kept, int32(row))
		} else {
			m.reject(lines[row], m.furthest[row])
		}
	}
	if len(m.kept) == len(lines) {
		return
	}
	m.rows = batch.Gather(lines, lines, m.kept)
	for _, c := range slices.Concat(m.wanted, m.extras) {
		if c != nil {
			batch.Gather(c.spans, c.spans, m.kept)
		}
	}
}

// dropped marks a cursor whose line has failed.
const dropped = ^uint32(0)

func (m *patterns) fail(c *cursor, why string) {
	if m.firstChoice || c.at > m.furthest[c.row].at {
		m.furthest[c.row] = failure{why: why, at: c.at}
	}
	m.failed, c.row = append(m.failed, int32(c.row)), dropped
}

func (m *patterns) sweep(failedBefore int) {
	if len(m.failed) > failedBefore {
		m.trying = slices.DeleteFunc(m.trying, func(c cursor) bool { return c.row == dropped })
	}
}

func (m *patterns) try(choice *pattern) {
	if choice.first != "" {
		for i := range m.trying {
			if c := &m.trying[i]; strings.HasPrefix(m.text[c.at:c.end], choice.first) {
				c.at += uint32(len(choice.first))
			} else {
				m.fail(c, "it does not begin as the pattern does")
			}
		}
		m.sweep(0)
	}
	for i := range choice.steps {
		s, failedBefore := &choice.steps[i], len(m.failed)
		m.unsure = batch.Resized(m.unsure, len(m.trying))
		for _, place := range m.unsure[:advance(&s.plainEnd, s.anchor.index, m.text, m.trying, s.spans, m.unsure)] {
			c := &m.trying[place]
			if stop := s.find(m.text, c); stop < c.end {
				s.spans[c.row], c.at = span{c.at, stop}, stop+uint32(len(s.literal))
			} else {
				m.fail(c, s.why)
			}
		}
		m.sweep(failedBefore)
	}
	for i := range m.trying {
		if c := &m.trying[i]; c.at < c.end || choice.last != nil {
			m.finish(c, choice)
		}
	}
}

// find returns where the value at a cursor ends, or the line's end if the literal never comes.
func (s *step) find(text string, c *cursor) uint32 {
	length := uint32(len(s.literal))
	for stop, spaces := c.at, s.spaces; stop+length <= c.end; stop++ {
		if stop = s.anchor.index.Next(stop+s.offset) - s.offset; stop+length > c.end {
			break
		}
		value, rest := text[c.at:stop], text[stop:c.end]
		switch {
		case spaces > 0 && s.offset == 0:
			spaces--
		case !strings.HasPrefix(rest, s.literal):
		case s.list && (strings.HasSuffix(value, ",") || strings.HasSuffix(value, " :") || strings.HasPrefix(rest, " : ")):
		case !s.final || byteAt(text, stop+length) <= ' ':
			return stop
		}
	}
	return c.end
}

// finish takes a pattern's last value, and what follows the pattern.
func (m *patterns) finish(c *cursor, choice *pattern) {
	if last := choice.last; last != nil {
		stop := c.end
		if m.tail != nil && last.anchor.index.Next(c.at) < c.end {
			stop = last.find(m.text, c)
		}
		last.spans[c.row], c.at = span{c.at, stop}, stop
	}
	switch {
	case c.at == c.end:
	case m.tail == nil:
		m.fail(c, "there is more after the pattern's end")
	case choice.watches && m.isShifted(m.watched.spans[c.row], c.end):
		c.at = m.watched.spans[c.row].start
		m.fail(c, "another field stands in the place of the "+m.watched.key)
	default:
		m.tail.spans[c.row] = span{skipSpaces(m.text, c.at, c.end), c.end}
	}
}

func (m *patterns) isShifted(value span, end uint32) bool {
	text := m.text[value.start:value.end]
	if len(text) <= 1 || strings.Contains(text, m.spec.Shifted.Lacks) {
		return false
	}
	if m.shifted == nil {
		m.shifted = regexp.MustCompile(m.spec.Shifted.Regex) // the spec was checked
	}
	return m.shifted.MatchString(m.text[value.start:end])
}
