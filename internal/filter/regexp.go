package filter

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// regexpMatcher searches for an RE2 expression. Package regexp spends tens of nanoseconds on a
// byte, because it is ready to say where a match is. A filter asks only whether there is one,
// which a deterministic automaton answers with one table read a byte. Needs is as for LIKE.
func regexpMatcher(pattern string, anyCase bool) (match matcher, needs string, err error) {
	flags := syntax.Perl
	if anyCase {
		flags |= syntax.FoldCase
	}
	re, err := syntax.Parse(pattern, flags)
	if err != nil {
		return nil, "", err
	}
	program, err := syntax.Compile(re.Simplify())
	if err != nil {
		return nil, "", err
	}
	a := &automaton{program: program, anchored: program.StartCond()&syntax.EmptyBeginText != 0}
	a.reset()
	literal := requiredLiteral(re)
	if a.anchored || len(literal) < 2 {
		return a.match, "", nil
	}
	return func(text string) bool { return strings.Contains(text, literal) && a.match(text) }, literal, nil
}

// requiredLiteral returns text that is part of every match, or "".
func requiredLiteral(re *syntax.Regexp) (longest string) {
	switch {
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
		return string(re.Rune)
	case re.Op == syntax.OpConcat || re.Op == syntax.OpCapture || re.Op == syntax.OpPlus:
		for _, part := range re.Sub {
			if literal := requiredLiteral(part); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

const (
	// An automaton that passes either limit, each a few megabytes, starts afresh.
	maxStates      = 2048
	maxStateMemory = 1 << 18 // threads of all states, and steps past ASCII

	endOfText = -1
)

// state is where the threads of a program stand between two characters.
type state struct {
	ascii   [utf8.RuneSelf]*state // nil until that step has been taken
	other   map[rune]*state       // and for endOfText
	threads []uint32
	before  rune // stands for the last character, as far as ^ and \b care
}

// The states after which the rest of the text does not matter.
var matched, failed = new(state), new(state)

// automaton builds its states as texts reach them.
type automaton struct {
	program  *syntax.Prog
	anchored bool
	start    *state
	states   map[string]*state
	memory   int
}

func (a *automaton) reset() {
	a.states, a.memory = map[string]*state{}, 0
	a.start = &state{threads: []uint32{uint32(a.program.Start)}, before: endOfText}
}

func (a *automaton) match(text string) bool {
	s, yes, no := a.start, matched, failed
	for _, r := range text {
		var next *state
		if uint32(r) < utf8.RuneSelf {
			next = s.ascii[r]
		}
		if next == nil {
			next = a.step(s, r)
		}
		if s = next; s == yes || s == no {
			return s == yes
		}
	}
	return a.step(s, endOfText) == yes
}

func (a *automaton) step(from *state, r rune) *state {
	next := from.other[r]
	if next != nil {
		return next
	}
	if len(a.states) > maxStates || a.memory > maxStateMemory {
		a.reset()
	}
	next = a.advance(from, r)
	switch {
	case uint32(r) < utf8.RuneSelf:
		from.ascii[r] = next
	case from.other == nil:
		from.other = map[rune]*state{r: next}
	default:
		from.other[r] = next
		a.memory++
	}
	return next
}

// advance runs every thread of a state up to and over one character.
func (a *automaton) advance(from *state, r rune) *state {
	context := syntax.EmptyOpContext(from.before, r)
	visited := make([]bool, len(a.program.Inst))
	var threads []uint32
	for pending := slices.Clone(from.threads); len(pending) > 0; {
		at := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; visited[at] {
			continue
		}
		visited[at] = true
		switch inst := &a.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				pending = append(pending, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				threads = append(threads, inst.Out)
			}
		}
	}
	if !a.anchored {
		threads = append(threads, uint32(a.program.Start))
	}
	if len(threads) == 0 || r == endOfText {
		return failed
	}
	return a.state(threads, r)
}

func (a *automaton) state(threads []uint32, before rune) *state {
	switch {
	case syntax.IsWordChar(before):
		before = 'a'
	case before != '\n':
		before = ' '
	}
	slices.Sort(threads)
	threads = slices.Compact(threads)
	key := []byte{byte(before)}
	for _, at := range threads {
		key = binary.AppendUvarint(key, uint64(at))
	}
	s := a.states[string(key)]
	if s == nil {
		s = &state{threads: threads, before: before}
		a.states[string(key)] = s
		a.memory += len(threads)
	}
	return s
}
