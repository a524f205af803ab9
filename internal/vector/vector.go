// Package vector finds bytes in text many at a time. Its kernels are chosen when the program
// starts: AVX-512, AVX2, or plain Go, which is also the oracle that the others are tested against.
package vector

import (
	"encoding/binary"
	"math/bits"
)

const (
	// blockBytes is how many bytes of text one word of marks stands for.
	blockBytes = 64
	// groupWords is how many words of marks fill the largest vector. Kernels are given whole groups,
	// and at least one.
	groupWords = 8
)

// Set is a set of bytes. Bytes past ASCII are all in it or all out of it.
type Set struct {
	// byLow has bit h of element l set where the byte h<<4|l is in the set.
	byLow [16]byte
	// high is all ones where bytes past ASCII are in the set. The kernels rely on this layout.
	high uint64
	// ascii is all ones for each member.
	ascii [128]byte
	// only is the member of a set that has one, which is in ASCII. Else it is 0.
	only byte

	has     [256]byte
	members string
}

// NewSet returns the set of the given bytes. One byte past ASCII stands for them all.
func NewSet(members string) *Set {
	s := &Set{members: members}
	for _, c := range []byte(members) {
		if c >= 0x80 {
			s.high = ^uint64(0)
			continue
		}
		s.byLow[c&15] |= 1 << (c >> 4)
		s.has[c], s.ascii[c] = 1, 0xff
	}
	if len(members) == 1 && s.high == 0 {
		s.only = members[0]
	}
	for c := 0x80; c <= 0xff; c++ {
		s.has[c] = byte(s.high & 1)
	}
	return s
}

// Has reports whether c is in the set.
func (s *Set) Has(c byte) bool { return s.has[c] != 0 }

// kernels are the loops that have a version for each instruction set.
type kernels struct {
	name string
	// mark fills words from as many whole blocks of text.
	mark func(words []uint64, text []byte, set *Set) (count int)
	// sparsePositions is the quicker where most words are empty.
	positions, sparsePositions func(into []uint32, words []uint64)
	// follow sets the first marked position after each word.
	follow func(following []uint32, words []uint64)
}

var (
	plain  = kernels{"plain Go", markPlain, positionsPlain, positionsPlain, followPlain}
	kernel = supported()[0]
)

func markPlain(words []uint64, text []byte, set *Set) (count int) {
	for i := range words {
		block := (*[blockBytes]byte)(text[i*blockBytes:])
		var word uint64
		for at := 0; at < blockBytes; at += 8 {
			word |= set.markEight(binary.LittleEndian.Uint64(block[at:])) << at
		}
		words[i] = word
		count += bits.OnesCount64(word)
	}
	return count
}

// markEight returns a bit for each of eight bytes.
func (s *Set) markEight(eight uint64) uint64 {
	const ones, low7, top = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	found := eight & s.high
	for i := range len(s.members) {
		differs := eight ^ ones*uint64(s.members[i])
		found |= ^(differs&low7 + low7 | differs)
	}
	// The multiplication moves the top bit of each byte into the top byte.
	return found & top * 0x0002040810204081 >> 56
}

func positionsPlain(into []uint32, words []uint64) {
	n := 0
	for i, word := range words {
		for ; word != 0; word &= word - 1 {
			into[n] = uint32(i*blockBytes + bits.TrailingZeros64(word))
			n++
		}
	}
}

func followPlain(following []uint32, words []uint64) {
	next := ^uint32(0)
	for i := len(words) - 1; i >= 0; i-- {
		if following[i] = next; words[i] != 0 {
			next = uint32(i*blockBytes + bits.TrailingZeros64(words[i]))
		}
	}
}
