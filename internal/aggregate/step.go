package aggregate

import (
	"math/bits"
	"unsafe"
)

// A step ends at this many records, or once it has this many words.
const (
	stepRecords  = 256
	maxStepWords = 4 << 10
)

// step is the workspace for some records that go through a table or to partitions together. Each
// stage is a small loop over one or two words of them all: that keeps its values in registers, and
// with no branch to guess, its cache misses overlap. Those loops are not inlined for the same reason.
type step struct {
	starts      [stepRecords + 1]uint32 // of each record, and the end of the last
	hashes      [stepRecords]uint64
	targets     [stepRecords]uint32 // the table's record that each merges into
	differences [stepRecords]uint64 // zero where a record has its target's key
	misses      [stepRecords]uint8
	addresses   [stepRecords]uintptr
	packed      []byte
}

// hash starts a step with the first of the records, and returns how many it has. It needs no tails,
// since the cell of a long text holds its hash.
func (w *step) hash(s *shape, over span, records []uint64, seed uint64, maxWords int) (n int) {
	base := addressOf(records)
	n = w.begin(base, uintptr(min(len(records), maxWords)), uintptr(s.fixed), over.flags, seed)
	hashes, word := w.hashes[:n], 1
	for ; word+1 < over.end; word += 2 {
		hashTwo(hashes, w.starts[:n], base.plus(uintptr(word)), nextSeed(seed))
	}
	if word < over.end {
		hashOne(hashes, w.starts[:n], base.plus(uintptr(word)))
	}
	return n
}

//go:noinline
func (w *step) begin(records address, end, fixed uintptr, flags, seed uint64) int {
	var at, n uintptr
	for ; n < stepRecords && at < end; n++ {
		header := *records.word(at)
		w.starts[n], w.hashes[n] = uint32(at), header&flags<<40^seed
		if at += fixed; header&hasTail != 0 {
			at += 1 + uintptr(*records.word(at))
		}
	}
	w.starts[n] = uint32(at)
	return int(n)
}

const spreader = 0x9e3779b97f4a7c15

//go:noinline
func hashOne(hashes []uint64, starts []uint32, column address) {
	for i, start := range starts[:len(hashes)] {
		h := (hashes[i] ^ *column.word(uintptr(start))) * spreader
		hashes[i] = (h ^ h>>32) * spreader
	}
}

//go:noinline
func hashTwo(hashes []uint64, starts []uint32, column address, secret uint64) {
	for i, start := range starts[:len(hashes)] {
		words := column.plus(uintptr(start))
		high, low := bits.Mul64(hashes[i]^*words.word(0), *words.word(1)^secret)
		hashes[i] = (high ^ low) * spreader
	}
}

// address points at words, for the innermost loops, where bounds checks would double the work.
type address struct{ pointer unsafe.Pointer }

func addressOf[T any](s []T) address { return address{unsafe.Pointer(unsafe.SliceData(s))} }

func (a address) plus(words uintptr) address { return address{unsafe.Add(a.pointer, 8*words)} }

func (a address) word(i uintptr) *uint64 { return (*uint64)(unsafe.Add(a.pointer, 8*i)) }

// unaligned returns the word that starts so many bytes on.
func (a address) unaligned(bytes uintptr) *uint64 { return (*uint64)(unsafe.Add(a.pointer, bytes)) }

// copyWords beats copy on the few words of a usual record.
func copyWords(to, from address, n uintptr) {
	for ; n >= 2; n -= 2 {
		*(*[2]uint64)(to.plus(n - 2).pointer) = *(*[2]uint64)(from.plus(n - 2).pointer)
	}
	*to.word(0) = *from.word(0)
}
