package parse

import "logkiln/internal/vector"

// plainEnd says when a step's value ends at the very next anchor, as nearly all do.
type plainEnd struct {
	// The literal is the bytes of word under mask. It is length long, with its anchor at offset.
	word, mask     uint64
	offset, length uint32
	// doubts, if set, also has the bytes that must not stand around the literal's start.
	doubts *doubts
	// isAnchor says that the anchor is all that must be found, so that the text need not be read.
	isAnchor bool
}

// doubts are bytes that call for a closer look: just before a literal, or so far after its start.
type doubts struct {
	before, after [256]bool
	distance      uint32
}

func newPlainEnd(s *step) plainEnd {
	end := plainEnd{offset: s.offset, length: uint32(len(s.literal))}
	end.word, end.mask = wordOf(s.literal)
	switch {
	case s.spaces > 0 || end.length > wordBytes || s.list && s.final:
		end.word, end.mask = 1, 0 // no value ends plainly
	case s.list:
		inList := [256]bool{',': true, ':': true}
		end.doubts = &doubts{before: inList, after: inList, distance: 1}
	case s.final:
		end.doubts = &doubts{distance: end.length}
		for c := ' ' + 1; c < 256; c++ {
			end.doubts.after[c] = true
		}
	default:
		end.isAnchor = end.length == 1
	}
	return end
}

// advancePlain moves on the cursors whose value ends plainly, and lists the places of the others.
// It is the oracle of advance, and the same where there is no assembly.
func advancePlain(end *plainEnd, anchors vector.Index, text string, cursors []cursor, spans []span, unsure []int32) (count int) {
	for i := range cursors {
		c := &cursors[i]
		stop := anchors.Next(c.at+end.offset) - end.offset
		if d := end.doubts; stop+end.length > c.end || wordAt(text, stop)&end.mask != end.word ||
			d != nil && (stop == c.at || d.before[byteAt(text, stop-1)] || d.after[byteAt(text, stop+d.distance)]) {
			unsure[count] = int32(i)
			count++
			continue
		}
		spans[c.row], c.at = span{c.at, stop}, stop+end.length
	}
	return count
}
