package aggregate

import (
	"math"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

// cell stands for a key's value in two words, so that records of any text have one size. Within a
// Set, a value always gets the same cell. The top byte of high is a tag, and is never 0:
//
//	1 to 16   text of up to 15 bytes, as vector.Pack holds it
//	tagKnown  longer text in the dictionary: low is its reference and high has its length
//	tagTail   longer text in the record's tail: low is its hash and high has its length
//	tagNumber low is the number
type cell struct{ low, high uint64 }

const (
	tagShift   = 56
	lengthBits = 1<<tagShift - 1
	tagKnown   = 17 << tagShift
	tagTail    = 18 << tagShift
	tagNumber  = 19 << tagShift
)

var nullCell = cell{high: math.MaxUint64}

// tailBytes returns the length of the cell's text in the tail, or 0.
func (c cell) tailBytes() int {
	if c.high&^lengthBits != tagTail {
		return 0
	}
	return int(c.high & lengthBits)
}

// appendKeys appends the values of a record's keys, from first up to end, to a sort key.
func (s *Set) appendKeys(sortKey []byte, of *shape, record []uint64, first, end int) []byte {
	for i := first; i < end; i++ {
		switch k := &of.keys[i]; {
		case k.isNull(record):
			sortKey = spill.AppendNull(sortKey)
		case k.typ != batch.Text:
			sortKey = spill.AppendNumber(sortKey, record[k.at])
		default:
			sortKey = spill.AppendText(sortKey, s.textOf(of, record, i))
		}
	}
	return sortKey
}

// textOf returns a record's key i, which is text and not NULL. It may lie in the record.
func (s *Set) textOf(of *shape, record []uint64, i int) string {
	c := of.keys[i].cell(record)
	switch c.high &^ lengthBits {
	case tagKnown:
		return s.dictionaries[of.keys[i].column].text(uint32(c.low), int(c.high&lengthBits))
	case tagTail:
		tail := record[of.fixed+1:]
		for _, earlier := range of.keys[:i] {
			if earlier.typ == batch.Text {
				tail = tail[wordsFor(earlier.cell(record).tailBytes()):]
			}
		}
		return batch.View(batch.As[byte](tail)[:c.tailBytes()])
	}
	// Every processor that logkiln is built for has the low byte of a word first.
	return batch.View(batch.As[byte](record[of.keys[i].at:])[:c.high>>tagShift-1])
}
