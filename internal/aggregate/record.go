package aggregate

import (
	"encoding/binary"

	"logkiln/internal/batch"
)

// A record is a header word, the key's words, the state's words and perhaps a tail.
//
// The header has the count of rows above 16 flags, which belong to the key: one for each narrow key
// that is NULL, and hasTail. A tail is its length in words and then the text of each key that is too
// long for its cell and not in the dictionary, padded with zeros.
const (
	countShift = 16
	oneRow     = 1 << countShift
	flagBits   = oneRow - 1
	hasTail    = 1 << 15
)

// key is where a record holds the value of an input column.
type key struct {
	column int
	typ    batch.Type
	at     int
	// nullFlag is set for a narrow key: a number in one word. It is 0 for a key that takes a cell:
	// text, and numbers for which no flag is left.
	nullFlag uint64
}

// shape is the layout of one grouping's records.
type shape struct {
	keys   []key
	states []state
	keyEnd int // the words of the header and the key
	fixed  int // the words before the tail

	// route, unless 0, is how many of the keys choose a record's partition during the scan.
	route int
	// skipsScan marks groups that learn everything from their pairs.
	skipsScan bool
	// In pairs, adds is the groups' state that counts them, and givesCount says that their counts
	// of rows go to the groups too.
	adds       state
	givesCount bool
}

func newShape(input batch.Schema, columns []int) *shape {
	s := &shape{keyEnd: 1}
	flag := uint64(1)
	for _, column := range columns {
		k := key{column: column, typ: input.Fields[column].Type, at: s.keyEnd}
		if k.typ != batch.Text && flag != hasTail {
			k.nullFlag, flag = flag, flag<<1
			s.keyEnd++
		} else {
			s.keyEnd += 2
		}
		s.keys = append(s.keys, k)
	}
	s.fixed = s.keyEnd
	return s
}

// addState returns the place of a state, which measures share where they can.
func (s *shape) addState(kind stateKind, column int) state {
	for _, known := range s.states {
		if known.kind == kind && known.column == column {
			return known
		}
	}
	added := state{kind: kind, column: column, at: s.fixed}
	s.states, s.fixed = append(s.states, added), s.fixed+stateWords[kind]
	return added
}

// span is the part of a record that a hash covers.
type span struct {
	flags uint64
	end   int
}

// firstKeys returns the span of the first n keys, or of all if n is 0.
func (s *shape) firstKeys(n int) span {
	if n == 0 || n == len(s.keys) {
		return span{flagBits, s.keyEnd}
	}
	first := span{end: s.keys[n].at}
	for _, k := range s.keys[:n] {
		first.flags |= k.nullFlag
	}
	return first
}

// size returns the words of the first of some records.
func (s *shape) size(records []uint64) int {
	if records[0]&hasTail == 0 {
		return s.fixed
	}
	return s.fixed + 1 + int(records[s.fixed])
}

func (s *shape) largest(records []uint64) (words int) {
	for ; len(records) > 0; records = records[s.size(records):] {
		words = max(words, s.size(records))
	}
	return words
}

// merge adds the count and the states of one record to another.
func (s *shape) merge(into, from []uint64) {
	into[0] += from[0] &^ flagBits
	s.mergeStates(into, from)
}

func (s *shape) mergeStates(into, from []uint64) {
	for _, state := range s.states {
		state.kind.merge(into[state.at:], from[state.at:])
	}
}

func (k *key) cell(record []uint64) cell { return cell{record[k.at], record[k.at+1]} }

func (k *key) isNull(record []uint64) bool {
	if k.nullFlag != 0 {
		return record[0]&k.nullFlag != 0
	}
	return k.cell(record) == nullCell
}

func wordsFor(bytes int) int { return (bytes + 7) / 8 }

// appendState appends a record's count and states, as bytes that are the same on any machine.
func appendState(out []byte, s *shape, record []uint64) []byte {
	out = binary.AppendUvarint(out, record[0]>>countShift)
	for _, word := range record[s.keyEnd:s.fixed] {
		out = binary.AppendUvarint(out, word)
	}
	return out
}

// readState undoes appendState, and returns the bytes that follow.
func readState(in []byte, s *shape, record []uint64) []byte {
	count, n := binary.Uvarint(in)
	record[0], in = record[0]&flagBits|count<<countShift, in[n:]
	for at := s.keyEnd; at < s.fixed; at++ {
		record[at], n = binary.Uvarint(in)
		in = in[n:]
	}
	return in
}
