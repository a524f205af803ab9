package parse

import (
	"math/bits"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

// maxTagBytes is far above the 48 that RFC 5424 allows a program's name.
const maxTagBytes = 128

var (
	wordEnds = vector.NewSet(" \n")
	tagEnds  = vector.NewSet(" [:{\n")
	// inStructure has the bytes that matter within the brackets of RFC 5424's structured data.
	inStructure = vector.NewSet("\"\\]\n")
)

// syslogHeader is a line of RFC 5424, of RFC 3164, or of the latter with an ISO time.
type syslogHeader struct {
	priority, time, host, app, pid, id, data, message span
}

var emptyHeader = syslogHeader{absent, absent, absent, absent, absent, absent, absent, absent}

// headerReader reads the headers in a chunk. It need not look for a line's end before it compares a
// byte, since a CR or a newline stands there.
type headerReader struct {
	text                   string
	words, tags, structure lazyMarks
}

// lazyMarks are made when they are first needed, since a log seldom needs all kinds.
type lazyMarks struct {
	vector.Marks
	ready bool
}

func (r *headerReader) reset(chunk string) {
	r.text, r.words.ready, r.tags.ready, r.structure.ready = chunk, false, false, false
}

func (m *lazyMarks) need(text string, set *vector.Set) {
	if !m.ready {
		m.mark(text, set)
	}
}

//go:noinline
func (m *lazyMarks) mark(text string, set *vector.Set) {
	m.Mark(batch.Bytes(text), set)
	m.ready = true
}

// word returns the text up to the next space, and the position after that space.
func (r *headerReader) word(at, end uint32) (word span, next uint32) {
	stop := r.words.Next(at)
	return span{at, min(stop, end)}, min(stop+1, end)
}

func (r *headerReader) read(h *syslogHeader, l line) failure {
	r.words.need(r.text, wordEnds)
	*h = emptyHeader
	text, at := r.text, skipSpaces(r.text, l.start, l.end)
	if byteAt(text, at) == '<' {
		digits := countDigits(wordAt(text, at+1))
		h.priority = span{at + 1, at + 1 + digits}
		// The digits as one number that sorts as they do.
		number := bits.ReverseBytes64(wordAt(text, at+1)) >> ((64 - 8*digits) & 63)
		if at = h.priority.end + 1; digits == 0 || number > '1'<<16|'9'<<8|'1' || byteAt(text, at-1) != '>' {
			return failure{why: "expected a priority from <0> to <191>", at: h.priority.start}
		}
	}
	if version := countDigits(wordAt(text, at)); version-1 < 2 && byteAt(text, at+version) == ' ' {
		return r.readStructured(h, at+version+1, l.end)
	}
	next, isTime := r.readTime(h, at, l.end)
	if !isTime {
		return failure{why: "expected a time such as Oct 11 22:14:15 or 2003-10-11T22:14:15Z", at: at}
	}
	r.readHostAndTag(h, next, l.end)
	return failure{}
}

func (r *headerReader) readTime(h *syslogHeader, start, end uint32) (next uint32, ok bool) {
	text, rest := r.text, r.text[start:end]
	if len(rest) < len("Jan 1 00:00:00") {
		return 0, false
	}
	if rest[0]-'0' < 10 {
		h.time, next = r.word(start, end)
		length := int(h.time.end - start)
		return next, length >= len("2006-01-02T15:04") && length <= len("2006-01-02T15:04:05.999999999-07:00") && next < end &&
			rest[4] == '-' && rest[7] == '-' && rest[10] == 'T' && isTimeOfDay(rest[16:length])
	}
	if len(rest) > 15 && rest[3] == ' ' && rest[5]-'0' < 10 && rest[6] == ' ' && rest[9] == ':' && rest[12] == ':' && rest[15] == ' ' {
		// Nearly all have the width that the RFC gives them.
		h.time = span{start, start + 15}
		return start + 16, isMonth(rest)
	}
	day := skipSpaces(text, start+3, end)
	next = skipDigits(text, day)
	if rest[3] != ' ' || next == day || byteAt(text, next) != ' ' || !isMonth(rest) {
		return 0, false
	}
	last, next := r.word(next+1, end)
	if last.end-last.start == uint32(len("2006")) {
		last, next = r.word(next, end)
	}
	if h.time = (span{start, last.end}); text[last.end-1] == ':' {
		h.time.end--
	}
	return next, last.end-last.start >= uint32(len("5:04:05")) && (text[last.start+2] == ':' || text[last.start+1] == ':')
}

// isTimeOfDay tells the end of a time from that of a row's first cell, with the next cells after it.
func isTimeOfDay(text string) bool {
	var others byte
	for _, c := range []byte(text) {
		others |= delimiterBytes[c]
	}
	return others == 0
}

var delimiterBytes = [256]byte{',': 1, ';': 1, '\t': 1}

// isMonth looks at the first three bytes.
func isMonth(name string) bool {
	lower := [3]byte{name[0] | 0x20, name[1] | 0x20, name[2] | 0x20}
	switch string(lower[:]) {
	case "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec":
		return true
	}
	return false
}

func (r *headerReader) readHostAndTag(h *syslogHeader, at, end uint32) {
	text := r.text
	switch h.host, at = r.word(skipSpaces(text, at, end), end); {
	case h.host.start == h.host.end:
		h.host = absent
	case byteAt(text, h.host.end-1) != ':':
	case byteAt(text, h.host.end-2) == ']':
		// A program that writes to the local socket names no host.
		at, h.host = h.host.start, absent
	case byteAt(text, h.host.end-2) != ':':
		h.host.end--
	}
	h.message = span{at, end}

	// The tag is a name, perhaps a number in brackets, and a colon.
	r.tags.need(text, tagEnds)
	name, pid := span{at, min(r.tags.Next(at), end, at+maxTagBytes)}, absent
	if at = name.end; byteAt(text, at) == '[' {
		pid = span{at + 1, skipDigits(text, at+1)}
		if at = pid.end + 1; byteAt(text, pid.end) != ']' {
			return
		}
	}
	if byteAt(text, at) == ':' {
		at++
	} else if pid == absent {
		return
	}
	if uint16(wordAt(text, at)) == '/'<<8|'/' {
		return
	}
	if byteAt(text, at) == ' ' {
		at++
	}
	if h.message.start = at; name.end > name.start {
		h.app = name
	}
	if pid.end > pid.start {
		h.pid = pid
	}
}

func (r *headerReader) readStructured(h *syslogHeader, at, end uint32) failure {
	text := r.text
	for _, part := range [...]*span{&h.time, &h.host, &h.app, &h.pid, &h.id} {
		var word span
		word, at = r.word(at, end)
		// A hyphen means none. Which lines have one cannot be predicted, so this has no branch.
		keep := uint32(int64(-uint64((word.end-word.start)^1|uint32(byteAt(text, word.start)^'-'))) >> 63)
		*part = span{word.start&keep | absent.start&^keep, word.end & keep}
	}
	start := at
	for byteAt(text, at) == '[' {
		if at = r.closingBracket(at+1, end) + 1; at > end {
			return failure{why: "found no ] to close the structured data that begins", at: start}
		}
		h.data = span{start, at}
	}
	if at == start && byteAt(text, at) == '-' {
		at++
	}
	if at == start || at < end && byteAt(text, at) != ' ' {
		return failure{why: "expected structured data or a hyphen", at: start}
	}
	if at = min(at+1, end); strings.HasPrefix(text[at:end], byteOrderMark) {
		at += uint32(len(byteOrderMark))
	}
	h.message = span{at, end}
	return failure{}
}

// closingBracket returns the position of the first ] that is not in quotes or escaped, or end.
func (r *headerReader) closingBracket(at, end uint32) uint32 {
	r.structure.need(r.text, inStructure)
	for quoted := false; at < end; at++ {
		switch at = r.structure.Next(at); byteAt(r.text, at) {
		case '"':
			quoted = !quoted
		case '\\':
			at++
		case ']':
			if !quoted {
				return at
			}
		}
	}
	return end
}
