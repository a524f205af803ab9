package parse

import "strings"

// lead is text that is expected before a value. It holds no newline.
type lead struct {
	words, masks [2]uint64 // its first bytes
	text         string
}

func newLead(text string) lead {
	l := lead{text: strings.Clone(text)}
	l.words[0], l.masks[0] = wordOf(text)
	l.words[1], l.masks[1] = wordOf(text[min(len(text), wordBytes):])
	return l
}

// begins reports whether the lead's first bytes stand at a position in the chunk.
func (l *lead) begins(chunk string, at uint32) bool {
	return (wordAt(chunk, at)^l.words[0])&l.masks[0]|(wordAt(chunk, at+wordBytes)^l.words[1])&l.masks[1] == 0
}

// goesOn reports whether a lead that begins there stands there in full. It calls nothing, so that a
// loop around it keeps its values in registers.
func (l *lead) goesOn(chunk string, at uint32) bool {
	for i, length := uint32(2*wordBytes), uint32(len(l.text)); i < length; i += wordBytes {
		if i = min(i, length-wordBytes); wordAt(chunk, at+i) != wordAt(l.text, i) {
			return false
		}
	}
	return true
}
