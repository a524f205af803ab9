package parse

import (
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

var spaceSet = vector.NewSet(" \t\n")

// logfmt reads key=value pairs. As in JSON, each key remembers the one that last followed it.
// A word without = would make every sentence a row, so a line that has one is rejected.
type logfmt struct {
	*Parser
	quotes, spaces vector.Marks
	start          logfmtKey
	known          map[string]*logfmtKey
}

type logfmtKey struct {
	foundKey
	lead // the key and =
	next *logfmtKey
}

func newLogfmt(p *Parser) (syntax, error) {
	return &logfmt{Parser: p, known: map[string]*logfmtKey{}}, nil
}

func (f *logfmt) prepare() {
	f.quotes.Mark(batch.Bytes(f.text), quoteSet)
	f.spaces.Mark(batch.Bytes(f.text), spaceSet)
	f.unmarkEscaped(&f.quotes)
}

func (f *logfmt) split(lines []line) {
	f.splitEach(lines, f)
	f.listUndeclared()
}

func (f *logfmt) match(l line, row int) failure {
	if len(f.known) > maxRemembered {
		f.start, f.known = logfmtKey{}, map[string]*logfmtKey{}
	}
	text, last, keys := f.text, &f.start, 0
	for at := skipSpaces(text, l.start, l.end); at < l.end; at = skipSpaces(text, at, l.end) {
		if next := last.next; next == nil || !next.begins(text, at) || !next.goesOn(text, at) {
			if last.next = f.key(text[at:min(f.spaces.Next(at), l.end)]); last.next == nil {
				return failure{why: "expected key=value", at: at}
			}
		}
		var value span
		switch last, value, at, keys = f.readPairs(last.next, at, l.end, row, keys); {
		case keys > maxKeys:
			return failure{why: "it has more keys than the limit of %d", count: maxKeys}
		case at > l.end:
			return failure{why: "found no closing quote for the one", at: value.start - 1}
		}
		f.setFound(&last.foundKey, row, value)
	}
	return failure{}
}

// readPairs reads and counts a key's pair, and those after it that come as expected. It leaves the
// last for its caller to store, so as to call nothing.
func (f *logfmt) readPairs(key *logfmtKey, at, end uint32, row, keys int) (*logfmtKey, span, uint32, int) {
	for text := f.text; ; at++ {
		var value span
		if at += uint32(len(key.text)); byteAt(text, at) == '"' {
			value = span{at + 1, f.quotes.Next(at + 1)}
			at = value.end + 1
		} else {
			value = span{at, min(f.spaces.Next(at), end)}
			at = value.end
		}
		next := key.next
		if keys++; at >= end || uint(row) >= uint(len(key.spans)) || byteAt(text, at) != ' ' ||
			next == nil || !next.begins(text, at+1) || !next.goesOn(text, at+1) {
			return key, value, at, keys
		}
		key.spans[row], key = value, next
	}
}

// key returns the key with which a word begins, or nil.
func (f *logfmt) key(word string) *logfmtKey {
	name, _, found := strings.Cut(word, "=")
	if !found || name == "" || len(name) > maxKeyBytes || strings.ContainsAny(name, "\"{,;?\x01") {
		return nil
	}
	key := f.known[name]
	if key == nil {
		key = &logfmtKey{foundKey: f.newFoundKey(string(batch.AppendValid(nil, name))), lead: newLead(name + "=")}
		f.known[key.text[:len(name)]] = key
	}
	return key
}
