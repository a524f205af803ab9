package parse

import (
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

// maxRemembered bounds what a parser remembers of a log whose keys never repeat.
const maxRemembered = 16384

const cutOff = "the JSON is cut off"

var quoteSet = vector.NewSet("\"\n")

// jsonLines reads an object a line. A nested key is named by its path, such as source.ip, and an
// array's first element by the array's and .0.
//
// Keys mostly come in the same order, so each remembers the one that last followed it, with the
// text before that one's value. One comparison then stands for reading a key.
type jsonLines struct {
	*Parser
	quotes     vector.Marks
	root       *member
	remembered int
	prefix     *syslogPrefix

	// Of the line that is being read:
	row, keys int
	end       uint32
	failed    failure
	// isShort says that it has no room for too many keys, so that they need not all be counted.
	isShort bool
}

func newJSON(p *Parser) (syntax, error) {
	return &jsonLines{Parser: p, root: &member{}, prefix: p.newSyslogPrefix()}, nil
}

func (j *jsonLines) prepare() {
	if j.prefix != nil {
		j.prefix.reset(j.text)
	}
	j.quotes.Mark(batch.Bytes(j.text), quoteSet)
	j.unmarkEscaped(&j.quotes)
}

func (j *jsonLines) split(lines []line) {
	j.splitEach(lines, j)
	j.listUndeclared()
}

func (j *jsonLines) match(l line, row int) failure {
	if j.remembered > maxRemembered {
		j.root, j.remembered = &member{}, 0
	}
	start := skipSpaces(j.text, l.start, l.end)
	if j.prefix != nil && j.text[start] != '{' {
		start = objectStart(j.text, l)
		var header syslogHeader
		needsHeader := start == l.end || j.prefix.time != nil || j.prefix.host != nil
		if needsHeader && j.prefix.read(&header, l).why == "" && j.prefix.set(&header, row, start == l.end) && start == l.end {
			return failure{}
		}
	}
	if j.text[start] != '{' {
		return failure{why: "it is not a JSON object"}
	}
	j.row, j.keys, j.end, j.failed = row, 0, l.end, failure{}
	j.isShort = l.end-start < maxKeys*uint32(len(`"":0,`))
	at := j.object(start+1, j.root, 1)
	if j.failed.why == "" && at < l.end && strings.Trim(j.text[at:l.end], " \t\x00") != "" {
		j.fail("there is more after the JSON object", at)
	}
	return j.failed
}

// objectStart returns where an object begins after a prefix, or the line's end. A brace in a
// sentence is not one, but one that begins the message is, even if what follows is broken.
func objectStart(text string, l line) uint32 {
	for at := l.start; ; at++ {
		next := strings.IndexByte(text[at:l.end], '{')
		if next < 0 {
			return l.end
		}
		at += uint32(next)
		after := skipSpaces(text, at+1, l.end)
		if after == l.end || text[after] == '"' || strings.HasSuffix(text[l.start:at], " : ") {
			return at
		}
	}
}

// fail notes the first failure and returns a position at which all reading stops.
func (j *jsonLines) fail(why string, at uint32) uint32 {
	if j.failed.why == "" {
		if j.failed = (failure{why: why, at: at}); at >= j.end {
			j.failed.why = cutOff
		}
	}
	return j.end
}

func (j *jsonLines) failPast(why string, limit int) uint32 {
	j.failed = failure{why: why, count: limit}
	return j.end
}

// object reads from after an opening brace, and returns the position after the closing one.
// Within a value that is kept whole, parent is nil.
func (j *jsonLines) object(at uint32, parent *member, depth int) uint32 {
	if depth > maxDepth {
		return j.failPast("JSON is nested past the limit of %d levels", maxDepth)
	}
	var expected **guess
	if parent != nil {
		expected = &parent.first
	}
	for start := at; j.failed.why == ""; {
		var m *member
		if parent != nil && j.isShort {
			at, m, expected = j.readAsGuessed(at, expected)
		}
		if m == nil {
			if end := skipSpaces(j.text, at, j.end); byteAt(j.text, end) == '}' {
				return end + 1
			}
			place := laterKey
			if at == start {
				place = firstKey
			}
			if parent == nil {
				_, at = j.key(at, place)
			} else if g := j.guessKey(at, parent, place); g != nil {
				if *expected = g; j.isShort {
					continue
				}
				m, at, expected = g.member, at+uint32(len(g.text)), &g.member.next
			}
		}
		if j.failed.why == "" {
			at = j.anyValue(at, m, depth)
		}
	}
	return j.end
}

// readAsGuessed reads members for as long as their keys are the expected ones and their values are
// strings, arrays of one, or plain numbers. It returns a member if it stopped between key and value.
func (j *jsonLines) readAsGuessed(at uint32, expected **guess) (uint32, *member, **guess) {
	text, end, row := j.text, j.end, j.row
	for {
		g := *expected
		if g == nil || !g.begins(text, at) || !g.goesOn(text, at) {
			return at, nil, expected
		}
		m := g.member
		at, expected = at+uint32(len(g.text)), &m.next
		if uint(row) >= uint(len(m.spans)) {
			return at, m, expected
		}
		if byteAt(text, at) == '"' {
			closing := j.quotes.Next(at + 1)
			if closing >= end {
				return at, m, expected
			}
			m.spans[row], at = span{at + 1, closing}, closing+1
			continue
		}
		if uint16(wordAt(text, at)) == '['|'"'<<8 {
			closing := j.quotes.Next(at + 2)
			if closing >= end || byteAt(text, closing+1) != ']' {
				return at, m, expected
			}
			if m.element != nil {
				m.element.spans[row] = span{at + 2, closing}
			} else {
				m.spans[row] = span{at, closing + 2}
			}
			at = closing + 2
			continue
		}
		after := skipDigits(text, at)
		if after > at && byteAt(text, after) == '.' {
			after = skipDigits(text, after+1)
		}
		if after == at || inNumber[byteAt(text, after)] {
			return at, m, expected
		}
		m.spans[row], at = span{at, after}, after
	}
}

// key reads a key and its colon, and before a later key a comma. It returns where the value begins.
func (j *jsonLines) key(at uint32, place int) (key string, next uint32) {
	if at = skipSpaces(j.text, at, j.end); place == laterKey {
		if j.text[at] != ',' {
			return "", j.fail("expected , or } in the JSON", at)
		}
		at = skipSpaces(j.text, at+1, j.end)
	}
	if j.text[at] != '"' {
		return "", j.fail("expected a JSON key", at)
	}
	closing := min(j.quotes.Next(at+1), j.end)
	colon := skipSpaces(j.text, min(closing+1, j.end), j.end)
	if j.text[colon] != ':' {
		return "", j.fail("expected : in the JSON", colon)
	}
	return j.text[at+1 : closing], skipSpaces(j.text, colon+1, j.end)
}

// anyValue reads a value, and stores it under m unless that is nil.
func (j *jsonLines) anyValue(at uint32, m *member, depth int) uint32 {
	if j.keys++; j.keys > maxKeys {
		return j.failPast("it has more keys than the limit of %d", maxKeys)
	}
	at = skipSpaces(j.text, at, j.end)
	if j.text[at] == '{' && m != nil && !m.whole {
		return j.object(at+1, m, depth+1)
	}
	if j.text[at] == '[' && m != nil && m.element != nil {
		end, first, elements := j.array(at+1, depth+1)
		if j.setFound(m.element, j.row, first); elements > 1 {
			j.setFound(&m.foundKey, j.row, span{at, end})
		}
		return end
	}
	value, end := j.wholeValue(at, depth)
	if m != nil {
		j.setFound(&m.foundKey, j.row, value)
	}
	return end
}

var inNumber = [256]bool{
	'0': true, '1': true, '2': true, '3': true, '4': true, '5': true, '6': true, '7': true, '8': true, '9': true,
	'-': true, '+': true, '.': true, 'e': true, 'E': true,
}

// wholeValue returns a value's span, which for a string is within its quotes, and its end.
func (j *jsonLines) wholeValue(at uint32, depth int) (value span, end uint32) {
	text := j.text
	switch c := text[at]; {
	case c-'0' < 10 || c == '-':
		for end = at + 1; inNumber[text[end]]; {
			end++
		}
	case c == '"':
		if end = j.quotes.Next(at + 1); end >= j.end {
			return absent, j.fail(cutOff, j.end)
		}
		return span{at + 1, end}, end + 1
	case c == '{':
		end = j.object(at+1, nil, depth+1)
	case c == '[':
		end, _, _ = j.array(at+1, depth+1)
	case strings.HasPrefix(text[at:], "null"):
		return absent, at + 4
	case strings.HasPrefix(text[at:], "true"):
		end = at + 4
	case strings.HasPrefix(text[at:], "false"):
		end = at + 5
	default:
		return absent, j.fail("expected a JSON value", at)
	}
	return span{at, end}, end
}

// array reads from after an opening bracket, and returns the position after the closing one.
func (j *jsonLines) array(at uint32, depth int) (end uint32, first span, elements int) {
	if first = absent; depth > maxDepth {
		return j.failPast("JSON is nested past the limit of %d levels", maxDepth), absent, 0
	}
	for ; j.failed.why == ""; elements++ {
		if at = skipSpaces(j.text, at, j.end); j.text[at] == ']' {
			return at + 1, first, elements
		}
		if elements > 0 {
			if j.text[at] != ',' {
				return j.fail("expected , or ] in the JSON", at), absent, 0
			}
			at = skipSpaces(j.text, at+1, j.end)
		}
		var value span
		if value, at = j.wholeValue(at, depth); elements == 0 {
			first = value
		}
	}
	return j.end, absent, 0
}
