// Words of marks are also read as bytes, which takes a little-endian machine.

//go:build !(mips || mips64 || ppc64 || s390x)

package vector

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"logkiln/internal/batch"
)

// windowBytes is how many bytes of text one load of marks covers, wherever it begins.
const windowBytes = blockBytes - 8

// Marks has a bit for each byte of some text. The zero value is ready for Mark.
//
// Its searches run for every value of every line, so they check no bounds: a position that is
// given to one must be at most the text's length.
type Marks struct {
	words []uint64
	// following has, for each word, the first marked position after it.
	following []uint32
	padded    [groupWords * blockBytes]byte
	// Count is how many bytes are marked.
	Count int
}

// Mark marks the bytes of text that are in the set. Text is shorter than 4 GiB.
func (m *Marks) Mark(text []byte, set *Set) {
	const groupBytes = groupWords * blockBytes
	whole := len(text) / groupBytes * groupWords
	m.words, m.Count = batch.Resized(m.words, whole+2*groupWords), 0
	if whole > 0 {
		m.Count = kernel.mark(m.words[:whole], text, set)
	}
	// The last group is partial. After it come words of ones, at which searches stop.
	last, stops := m.words[whole:][:groupWords], m.words[whole+groupWords:]
	rest := copy(m.padded[:], text[whole*blockBytes:])
	kernel.mark(last, m.padded[:], set)
	for i := range groupWords {
		last[i] &= 1<<max(rest-i*blockBytes, 0) - 1
		stops[i], m.Count = ^uint64(0), m.Count+bits.OnesCount64(last[i])
	}
}

// window returns the marks from a position on, of which at least windowBytes are there.
func (m *Marks) window(from uint32) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(m.words)), from/8))[:]) >> (from % 8)
}

// Next returns the first marked position at or after from, or one that is past the end of the text.
// It is quickest where that is near.
func (m *Marks) Next(from uint32) uint32 {
	for ; ; from += windowBytes {
		if window := m.window(from); window != 0 {
			return from + uint32(bits.TrailingZeros64(window))
		}
	}
}

// Any reports whether a position in [from, to) is marked.
func (m *Marks) Any(from, to uint32) bool {
	for ; to-from > windowBytes; from += windowBytes {
		if m.window(from)<<(blockBytes-windowBytes) != 0 {
			return true
		}
	}
	return m.window(from)&(1<<((to-from)%64)-1) != 0
}

// Index is a view of marks in which a search takes the same time however far it goes, and has no
// branch to mispredict. It is a value so that a loop can keep it in registers.
type Index struct {
	words     *uint64
	following *uint32
}

// Index returns an index that is valid until the marks change.
func (m *Marks) Index() Index {
	m.following = batch.Resized(m.following, len(m.words))
	kernel.follow(m.following, m.words)
	return Index{&m.words[0], &m.following[0]}
}

// Next is that of Marks.
func (x Index) Next(from uint32) uint32 {
	word := *(*uint64)(unsafe.Add(unsafe.Pointer(x.words), from/blockBytes*8)) >> (from % blockBytes)
	following := *(*uint32)(unsafe.Add(unsafe.Pointer(x.following), from/blockBytes*4))
	// All ones where the word is empty. The compiler would make a branch of an if.
	none := uint32(int64((word-1)&^word) >> 63)
	return (from+uint32(bits.TrailingZeros64(word|1<<63)))&^none | following&none
}

// Clear unmarks a position.
func (m *Marks) Clear(at uint32) {
	word, bit := &m.words[at/blockBytes], uint64(1)<<(at%blockBytes)
	if *word&bit != 0 {
		*word &^= bit
		m.Count--
	}
}

// ClearRange unmarks the positions in [from, to).
func (m *Marks) ClearRange(from, to uint32) {
	mask := ^uint64(0) << (from % blockBytes)
	for i := from / blockBytes; ; i, mask = i+1, ^uint64(0) {
		isLast := i == to/blockBytes
		if isLast {
			mask &= 1<<(to%blockBytes) - 1
		}
		m.Count -= bits.OnesCount64(m.words[i] & mask)
		if m.words[i] &^= mask; isLast {
			return
		}
	}
}

// Positions lists the marked positions, reusing into.
func (m *Marks) Positions(into []uint32) []uint32 {
	// The kernels store whole vectors, and so write past the last position.
	into = batch.Resized(into, m.Count+blockBytes)
	if words := m.words[:len(m.words)-groupWords]; 2*m.Count < len(words) {
		kernel.sparsePositions(into, words)
	} else {
		kernel.positions(into, words)
	}
	return into[:m.Count]
}
