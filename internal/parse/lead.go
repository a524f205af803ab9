package parse

import "strings"

// lead is text that is expected before a value. It holds no newline.
type lead struct {
	words, masks [2]uint64 // its first bytes
	text         string
}

func newLead(text string) lead {
	l := lead{text: text}
	l.words[0], l.masks[0] = wordOf(text)
	l.words[1], l.masks[1] = wordOf(text[min(len(text), wordBytes):])
	return l
}

// begins reports whether the lead's first bytes stand at a position in the chunk.
func (l *lead) begins(chunk string, at uint32) bool {
	return (wordAt(chunk, at)^l.words[0])&l.masks[0]|(wordAt(chunk, at+wordBytes)^l.words[1])&l.masks[1] == 0
}

// goesOn reports whether a lead that begins there stands there in full.
func (l *lead) goesOn(chunk string, at uint32) bool {
	return len(l.text) <= 2*wordBytes || strings.HasPrefix(chunk[at:], l.text)
}
