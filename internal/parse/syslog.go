package parse

import (
	"math/bits"
	"strings"
)

// syslogKeys are in the order of syslogHeader's spans.
var syslogKeys = [...]string{"priority", "time", "host", "app", "pid", "msgid", "structured_data", "message"}

// The keys of a syslog header that comes before another syntax.
const (
	prefixTimeKey = "syslog_time"
	prefixHostKey = "syslog_host"
)

// maxTagBytes is far above the 48 that RFC 5424 allows a program's name.
const maxTagBytes = 128

// syslogHeader is a line of RFC 5424, of RFC 3164, or of the latter with an ISO time.
type syslogHeader struct {
	priority, time, host, app, pid, id, data, message span

	text    string
	at, end uint32
}

func (h *syslogHeader) read(text string, l line) failure {
	*h = syslogHeader{absent, absent, absent, absent, absent, absent, absent, absent, text, skipSpaces(text, l.start, l.end), l.end}
	if h.skip('<') {
		h.priority = h.digits()
		number := text[h.priority.start:h.priority.end]
		tooLarge := len(number) > 3 || len(number) == 3 && uint32(number[0])<<16|uint32(number[1])<<8|uint32(number[2]) > '1'<<16|'9'<<8|'1'
		if number == "" || tooLarge || !h.skip('>') {
			return failure{why: "expected a priority from <0> to <191>", at: h.priority.start}
		}
	}
	start := h.at
	if version := h.digits(); version.end > start && version.end-start <= 2 && h.skip(' ') {
		return h.readStructured()
	}
	h.at = start
	if !h.readTime() {
		return failure{why: "expected a time such as Oct 11 22:14:15 or 2003-10-11T22:14:15Z", at: start}
	}
	h.readHostAndTag()
	return failure{}
}

// skip and digits need not look for the line's end, since a CR or a newline stands there.
func (h *syslogHeader) skip(c byte) bool {
	found := byteAt(h.text, h.at) == c
	if found {
		h.at++
	}
	return found
}

// digits reads up to sixteen.
func (h *syslogHeader) digits() span {
	start := h.at
	if h.at += countDigits(wordAt(h.text, start)); h.at == start+wordBytes {
		h.at += countDigits(wordAt(h.text, h.at))
	}
	return span{start, h.at}
}

// word reads up to the next space, and the space.
func (h *syslogHeader) word() span {
	const ones = 0x0101010101010101
	s := span{h.at, h.at}
	for found := uint32(wordBytes); found == wordBytes && s.end < h.end; s.end += found {
		others := wordAt(h.text, s.end) ^ ones*' '
		found = uint32(bits.TrailingZeros64((others-ones)&^others&(ones<<7))) / 8
	}
	s.end = min(s.end, h.end)
	h.at = min(s.end+1, h.end)
	return s
}

// wordOrNil is word for RFC 5424, in which a hyphen means none.
func (h *syslogHeader) wordOrNil() span {
	if s := h.word(); h.text[s.start:s.end] != "-" {
		return s
	}
	return absent
}

func (h *syslogHeader) readTime() bool {
	start, rest := h.at, h.text[h.at:h.end]
	if len(rest) < len("Jan 1 00:00:00") {
		return false
	}
	if rest[0]-'0' < 10 {
		h.time = h.word()
		length := int(h.time.end - start)
		return length >= len("2006-01-02T15:04") && length <= len("2006-01-02T15:04:05.999999999-07:00") && h.at < h.end &&
			rest[4] == '-' && rest[7] == '-' && rest[10] == 'T' && isTimeOfDay(rest[16:length])
	}
	if len(rest) > 15 && rest[3] == ' ' && rest[5]-'0' < 10 && rest[6] == ' ' && rest[9] == ':' && rest[12] == ':' && rest[15] == ' ' {
		// Nearly all have the width that the RFC gives them.
		h.time, h.at = span{start, start + 15}, start+16
		return isMonth(rest[:3])
	}
	h.at = skipSpaces(h.text, start+3, h.end)
	day := h.digits()
	if rest[3] != ' ' || day.start == day.end || !h.skip(' ') || !isMonth(rest[:3]) {
		return false
	}
	last := h.word()
	if last.end-last.start == uint32(len("2006")) {
		last = h.word()
	}
	h.time = span{start, last.end}
	if h.text[last.end-1] == ':' {
		h.time.end--
	}
	return last.end-last.start >= uint32(len("5:04:05")) && (h.text[last.start+2] == ':' || h.text[last.start+1] == ':')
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

func isMonth(name string) bool {
	lower := [3]byte{name[0] | 0x20, name[1] | 0x20, name[2] | 0x20}
	switch string(lower[:]) {
	case "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec":
		return true
	}
	return false
}

func (h *syslogHeader) readHostAndTag() {
	h.at = skipSpaces(h.text, h.at, h.end)
	h.host = h.word()
	switch host := h.text[h.host.start:h.host.end]; {
	case host == "":
		h.host = absent
	case host[len(host)-1] != ':':
	case strings.HasSuffix(host, "]:"):
		// A program that writes to the local socket names no host.
		h.at, h.host = h.host.start, absent
	case !strings.HasSuffix(host, "::"):
		h.host.end--
	}
	h.message = span{h.at, h.end}
	// The tag is a name, perhaps a number in brackets, and a colon.
	name, pid := span{h.at, h.at}, absent
	for text, limit := h.text, min(h.end, h.at+maxTagBytes); name.end < limit && !endsTag[byteAt(text, name.end)]; {
		name.end++
	}
	if h.at = name.end; h.skip('[') {
		if pid = h.digits(); !h.skip(']') {
			return
		}
	}
	if !h.skip(':') && pid == absent || strings.HasPrefix(h.text[h.at:h.end], "//") {
		return
	}
	h.skip(' ')
	if h.message.start = h.at; name.end > name.start {
		h.app = name
	}
	if pid.end > pid.start {
		h.pid = pid
	}
}

var endsTag = [256]bool{' ': true, '[': true, ':': true, '{': true}

func (h *syslogHeader) readStructured() failure {
	h.time, h.host, h.app, h.pid, h.id = h.wordOrNil(), h.wordOrNil(), h.wordOrNil(), h.wordOrNil(), h.wordOrNil()
	start := h.at
	for h.skip('[') {
		if h.at = closingBracket(h.text, h.at, h.end) + 1; h.at > h.end {
			return failure{why: "found no ] to close the structured data that begins", at: start}
		}
		h.data = span{start, h.at}
	}
	if h.data == absent && !h.skip('-') || h.at < h.end && !h.skip(' ') {
		return failure{why: "expected structured data or a hyphen", at: start}
	}
	if strings.HasPrefix(h.text[h.at:h.end], byteOrderMark) {
		h.at += uint32(len(byteOrderMark))
	}
	h.message = span{h.at, h.end}
	return failure{}
}

// closingBracket returns the position of the first ] that is not in quotes or escaped, or end.
func closingBracket(text string, at, end uint32) uint32 {
	for quoted := false; at < end; at++ {
		switch c := byteAt(text, at); {
		case !inStructure[c]:
		case c == '"':
			quoted = !quoted
		case c == '\\':
			at++
		case !quoted:
			return at
		}
	}
	return end
}

var inStructure = [256]bool{'"': true, '\\': true, ']': true}

type syslog struct {
	*Parser
	header syslogHeader
	kept   []keptSpan
}

// keptSpan is a part of the header that goes to a cell.
type keptSpan struct {
	from *span
	to   []span
}

func newSyslog(p *Parser) (syntax, error) {
	s := &syslog{Parser: p}
	h := &s.header
	for i, from := range [len(syslogKeys)]*span{&h.priority, &h.time, &h.host, &h.app, &h.pid, &h.id, &h.data, &h.message} {
		if to := p.cellOf(syslogKeys[i]); to != p.discard {
			s.kept = append(s.kept, keptSpan{from, to.spans})
		}
	}
	return s, nil
}

func (s *syslog) prepare() {}

func (s *syslog) split(lines []line) { s.splitEach(lines, s) }

func (s *syslog) match(l line, row int) failure {
	failed := s.header.read(s.text, l)
	for _, kept := range s.kept {
		kept.to[row] = *kept.from
	}
	return failed
}

// syslogPrefix has the cells of a header that comes before another syntax. They are never extra.
type syslogPrefix struct{ time, host, otherwise *cell }

func (p *Parser) newSyslogPrefix() *syslogPrefix {
	if p.spec.Prefix != Syslog {
		return nil
	}
	prefix := &syslogPrefix{time: p.wantedCell(prefixTimeKey), host: p.wantedCell(prefixHostKey)}
	if p.spec.Otherwise != "" {
		prefix.otherwise = p.cellOf(p.spec.Otherwise)
	}
	return prefix
}

// set stores a header, and reports whether the line is a row.
func (s *syslogPrefix) set(header *syslogHeader, row int, otherShape bool) bool {
	if s.time != nil {
		s.time.spans[row] = header.time
	}
	if s.host != nil {
		s.host.spans[row] = header.host
	}
	if otherShape && s.otherwise != nil {
		s.otherwise.spans[row] = header.message
	}
	return !otherShape || s.otherwise != nil
}
