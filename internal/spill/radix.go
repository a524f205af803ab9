package spill

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// Below this many entries, insertion beats a pass over 256 buckets.
const fewEntries = 40

// entry stands for a record, with eight bytes of its key at hand.
type entry struct {
	digits uint64
	offset int
}

// digitsAt returns eight bytes of a key as a number, with zeros past its end.
func digitsAt(key []byte, depth int) uint64 {
	if len(key) >= depth+8 {
		return binary.BigEndian.Uint64(key[depth:])
	}
	var padded [8]byte
	copy(padded[:], key[min(depth, len(key)):])
	return binary.BigEndian.Uint64(padded[:])
}

// sortEntries orders entries whose keys agree in their first depth bytes. It reads the keys eight
// bytes at a time, so that most of the work stays in the entries.
func sortEntries(records []byte, entries, scratch []entry, depth int) {
	// Keys that agree for this long are rare, and must not deepen the stack without bound.
	const maxDepth = 512
	longest := 0
	for i := range entries {
		key := keyOf(records[entries[i].offset:])
		entries[i].digits, longest = digitsAt(key, depth), max(longest, len(key))
	}
	if longest <= depth || depth >= maxDepth {
		slices.SortFunc(entries, func(a, b entry) int {
			return bytes.Compare(keyOf(records[a.offset:]), keyOf(records[b.offset:]))
		})
		return
	}
	sortDigits(entries, scratch)
	for len(entries) > 1 {
		same := 1
		for same < len(entries) && entries[same].digits == entries[0].digits {
			same++
		}
		if same > 1 {
			sortEntries(records, entries[:same], scratch, depth+8)
		}
		entries = entries[same:]
	}
}

// sortDigits is a radix sort that starts at the highest bit in which the entries differ.
func sortDigits(entries, scratch []entry) {
	if len(entries) < fewEntries {
		for i := 1; i < len(entries); i++ {
			e, at := entries[i], i
			for ; at > 0 && entries[at-1].digits > e.digits; at-- {
				entries[at] = entries[at-1]
			}
			entries[at] = e
		}
		return
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.digits ^ entries[0].digits
	}
	if differing == 0 {
		return
	}
	shift := uint(max(bits.Len64(differing)-8, 0)) & 63
	var ends [256]int32
	for _, e := range entries {
		ends[byte(e.digits>>shift)]++
	}
	var start int32
	for i, size := range &ends {
		ends[i], start = start, start+size
	}
	for _, e := range entries {
		end := &ends[byte(e.digits>>shift)]
		scratch[*end] = e
		*end++
	}
	copy(entries, scratch)
	start = 0
	for _, end := range &ends {
		if end-start > 1 {
			sortDigits(entries[start:end], scratch)
		}
		start = end
	}
}
