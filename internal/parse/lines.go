package parse

import (
	"math/bits"
	"slices"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

const byteOrderMark = "\ufeff"

var newlineSet = vector.NewSet("\n")

// line is a record without its line ending.
type line struct {
	start, end uint32
	number     uint32
}

// lineRules say which lines are skipped.
type lineRules struct {
	// oddStart marks first bytes, and oddLengths lengths modulo 64, that call for a closer look.
	oddStart   [256]bool
	oddLengths uint64
	// blank has the bytes of which a blank line is made. A spreadsheet saves one as delimiters.
	blank string
	// hashIsData says that a line that begins with # is a comment only if it is not a row.
	hashIsData bool
}

func (p *Parser) setLineRules() {
	p.blank = " \t\r"
	if p.layout.Delimiter != 0 {
		p.blank += string(rune(p.layout.Delimiter))
	}
	for _, c := range []byte(p.blank + "\n\x00\x1a#" + byteOrderMark[:1]) {
		p.oddStart[c] = true
	}
	for _, skipped := range p.layout.Skip {
		p.oddLengths |= 1 << (len(skipped) % 64)
	}
	p.hashIsData = p.spec.Header == HeaderRequired || p.spec.Header == HeaderNone
}

func (p *Parser) findLines() {
	p.ends = p.newlines.Positions(p.ends)
	p.lines = batch.Resized(p.lines, len(p.ends))
	text, lines, count, start := p.text, p.lines, 0, uint32(0)
	for number, newline := range p.ends {
		l := line{start, newline, uint32(number)}
		start = newline + 1
		if p.oddStart[text[l.start]] || text[l.end-1] <= '\r' || p.oddLengths>>((l.end-l.start)%64)&1 != 0 {
			if l = trimLine(text, l); p.isSkipped(text[l.start:l.end]) {
				continue
			}
		}
		lines[count] = l
		count++
	}
	p.pending, p.Skipped = lines[:count], p.Lines-count
	if len(p.joined) > 0 {
		for i := range p.pending {
			earlier, _ := slices.BinarySearch(p.joined, p.pending[i].start)
			p.pending[i].number += uint32(earlier)
		}
	}
}

// trimLine drops the CR of CRLF, and what joining or truncating files leaves before a line.
func trimLine(text string, l line) line {
	for l.end > l.start && text[l.end-1] == '\r' {
		l.end--
	}
	for l.start < l.end && (text[l.start] == 0 || text[l.start] == '\x1a') {
		l.start++
	}
	if strings.HasPrefix(text[l.start:l.end], byteOrderMark) {
		l.start += uint32(len(byteOrderMark))
	}
	return l
}

func (p *Parser) isSkipped(text string) bool {
	if text == "" || slices.Contains(p.layout.Skip, text) {
		return true
	}
	return p.oddStart[text[0]] && (text[0] == '#' && !p.hashIsData || strings.Trim(text, p.blank) == "")
}

// skipSpaces returns the first position from at that is not a space or a tab, or end.
func skipSpaces(text string, at, end uint32) uint32 {
	for at < end && (byteAt(text, at) == ' ' || byteAt(text, at) == '\t') {
		at++
	}
	return at
}

// trimSpaces returns the span without the spaces and tabs around it.
func trimSpaces(text string, s span) span {
	for s.end > s.start && (text[s.end-1] == ' ' || text[s.end-1] == '\t') {
		s.end--
	}
	s.start = skipSpaces(text, s.start, s.end)
	return s
}

// skipDigits returns the first position from at that is not a digit.
func skipDigits(text string, at uint32) uint32 {
	for {
		digits := countDigits(wordAt(text, at))
		if at += digits; digits < wordBytes {
			return at
		}
	}
}

// countDigits returns how many digits a word begins with.
func countDigits(word uint64) uint32 {
	values := word ^ 0x3030303030303030
	return uint32(bits.TrailingZeros64((values|(values+0x7676767676767676))&0x8080808080808080)) / 8
}
