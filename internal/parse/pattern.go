package parse

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

const wordBytes = 8

// Variable matches $key or ${key} in a pattern.
var Variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\w+|\$\{\w+\}`) })

// cutPattern returns a pattern's keys and the literals around them, which are one more.
func cutPattern(pattern string) (keys, literals []string, err error) {
	at := 0
	for _, found := range Variable().FindAllStringIndex(pattern, -1) {
		key := strings.Trim(pattern[found[0]:found[1]], "${}")
		if found[0] == at && at > 0 {
			return nil, nil, fmt.Errorf("nothing separates $%s from $%s in the pattern", keys[len(keys)-1], key)
		}
		keys, literals, at = append(keys, key), append(literals, pattern[at:found[0]]), found[1]
	}
	if len(keys) == 0 || strings.Contains(pattern, "\n") {
		return nil, nil, fmt.Errorf("the pattern %q is not one line with a $key in it", pattern)
	}
	return keys, append(literals, pattern[at:]), nil
}

func (s *Spec) patternKeys() ([]string, error) {
	if len(s.Patterns) == 0 {
		return nil, errors.New("the syntax pattern needs patterns")
	}
	all := []string{s.Tail, s.Otherwise}
	if s.Prefix == Syslog {
		all = append(all, prefixTimeKey, prefixHostKey)
	}
	for _, pattern := range s.Patterns {
		keys, _, err := cutPattern(pattern)
		if err != nil {
			return nil, err
		}
		all = append(all, keys...)
	}
	return all, nil
}

// patterns ends each value at the first place where the literal after it stands. It finds that
// place by one byte of the literal, of which it has marked every one in the chunk.
type patterns struct {
	*Parser
	choices []pattern
	anchors []*anchor
	tail    *cell
	prefix  *syslogPrefix
}

type pattern struct {
	first string
	steps []step
	// last is set where the pattern ends in a value.
	last *step
}

type anchor struct {
	char  byte
	set   *vector.Set
	marks vector.Marks
}

// step is a value and the literal after it.
type step struct {
	spans      []span
	marks      *vector.Marks
	word, mask uint64 // the literal's first bytes
	offset     uint32 // of the anchor in the literal
	length     uint32
	// careful is set where finding the word is not enough.
	careful, list, final bool
	spaces               int
	literal, why         string
}

func newPatterns(p *Parser) (syntax, error) {
	m := &patterns{Parser: p, prefix: p.newSyslogPrefix()}
	for _, text := range p.spec.Patterns {
		keys, literals, err := cutPattern(text)
		if err != nil {
			return nil, err
		}
		choice := pattern{first: strings.TrimLeft(literals[0], " \t")}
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
	var word [wordBytes]byte
	s := step{spans: m.cellOf(key).spans, length: uint32(len(literal)), literal: literal, final: final}
	s.mask = ^uint64(0) >> (64 - 8*copy(word[:], literal))
	s.word = binary.LittleEndian.Uint64(word[:])
	s.list = literal[0] == ' ' && slices.Contains(m.spec.Lists, key)
	if literal[0] == ' ' {
		s.spaces = m.spec.Spaces[key]
	}
	s.careful = s.list || s.spaces > 0 || final || len(literal) > wordBytes
	s.why = fmt.Sprintf("found no %q after the %s that begins", literal, key)
	// Quotes and spaces serve most literals, and each other anchor costs a pass over the chunk.
	offset := strings.IndexByte(literal, '"')
	if offset < 0 {
		offset = max(strings.IndexByte(literal, ' '), 0)
	}
	i := slices.IndexFunc(m.anchors, func(a *anchor) bool { return a.char == literal[offset] })
	if i < 0 {
		i, m.anchors = len(m.anchors), append(m.anchors, &anchor{char: literal[offset], set: vector.NewSet("\n" + literal[offset:offset+1])})
	}
	s.offset, s.marks = uint32(offset), &m.anchors[i].marks
	return s
}

func (m *patterns) prepare() {
	for _, a := range m.anchors {
		if a.marks.Mark(batch.Bytes(m.text), a.set); a.char == '"' && m.escapes != EscapesNone {
			unmarkEscaped(m.text, &a.marks)
		}
	}
}

func (m *patterns) split(lines []line) { m.splitEach(lines, m) }

func (m *patterns) match(l line, row int) (furthest failure) {
	var header syslogHeader
	hasHeader := m.prefix != nil && header.read(m.text, l).why == ""
	if hasHeader {
		l.start = header.message.start
	}
	body := trimSpaces(m.text, span{l.start, l.end})
	for i := range m.choices {
		failed := m.matchOne(&m.choices[i], body.start, body.end, row)
		if failed.why == "" {
			furthest = failure{}
			break
		}
		if m.clearRows(row, row+1); i == 0 || failed.at > furthest.at {
			furthest = failed
		}
	}
	if hasHeader && m.prefix.set(&header, row, furthest.why != "") {
		return failure{}
	}
	return furthest
}

func (m *patterns) matchOne(choice *pattern, at, end uint32, row int) failure {
	text := m.text
	if choice.first != "" {
		if !strings.HasPrefix(text[at:end], choice.first) {
			return failure{why: "it does not begin as the pattern does", at: at}
		}
		at += uint32(len(choice.first))
	}
	base := unsafe.Pointer(unsafe.StringData(text))
	for i := range choice.steps {
		s := &choice.steps[i]
		stop := at
		for ; ; stop++ {
			if stop+s.length <= end {
				stop = s.marks.Next(stop+s.offset) - s.offset
			}
			if stop+s.length > end {
				return failure{why: s.why, at: at}
			}
			// Reset leaves room for a word after the text.
			word := binary.LittleEndian.Uint64((*[wordBytes]byte)(unsafe.Add(base, stop))[:])
			if word&s.mask == s.word && (!s.careful || s.endsAt(text, at, stop, end)) {
				break
			}
		}
		s.spans[row] = span{at, stop}
		at = stop + s.length
	}
	if s := choice.last; s != nil {
		stop := end
		if m.tail != nil {
			for stop = s.marks.Next(at); stop < end && !s.endsAt(text, at, stop, end); {
				stop = s.marks.Next(stop + 1)
			}
			stop = min(stop, end)
		}
		s.spans[row], at = span{at, stop}, stop
	}
	if at < end {
		if m.tail == nil {
			return failure{why: "there is more after the pattern's end", at: at}
		}
		m.tail.spans[row] = span{skipSpaces(text, at, end), end}
	}
	return failure{}
}

// endsAt reports whether the value that begins at start ends at stop.
func (s *step) endsAt(text string, start, stop, end uint32) bool {
	if s.list && stop > start && (text[stop-1] == ',' || strings.HasPrefix(text[stop:end], " : ") || strings.HasSuffix(text[start:stop], " :")) {
		return false
	}
	if s.spaces > 0 && strings.Count(text[start:stop], " ") < s.spaces {
		return false
	}
	after := stop + s.length
	return (s.length <= wordBytes || text[stop:after] == s.literal) && (!s.final || after == end || text[after] <= ' ')
}
