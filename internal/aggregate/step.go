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
// stage is a loop of its own over them, with few branches, so that their cache misses overlap.
type step struct {
	starts  [stepRecords + 1]uint32 // of each record, and the end of the last
	hashes  [stepRecords]uint64
	targets [stepRecords]uint32 // the table's record that each merges into
	misses  [stepRecords]uint8
}

// hash starts a step with the first of the records, and returns how many it has. It needs no tails,
// since the cell of a long text holds its hash.
func (w *step) hash(s *shape, over span, records []uint64, seed uint64, maxWords int) (n int) {
	base, end := addressOf(records), uintptr(min(len(records), maxWords))
	fixed, keyEnd := uintptr(s.fixed), uintptr(over.end)
	var at uintptr
	for ; at < end && n < stepRecords; n++ {
		record := base.plus(at)
		header := *record.word(0)
		h := seed ^ header&over.flags<<(64-countShift)
		for i := uintptr(1); i < keyEnd; i++ {
			high, low := bits.Mul64(h^*record.word(i), 0x9e3779b97f4a7c15)
			h = high ^ low
		}
		w.starts[n], w.hashes[n] = uint32(at), h*0xd6e8feb86659fd93
		if at += fixed; header&hasTail != 0 {
			at += 1 + uintptr(*record.word(fixed))
		}
	}
	w.starts[n] = uint32(at)
	return n
}

// address points at words, for the innermost loops, where bounds checks would double the work.
type address struct{ pointer unsafe.Pointer }

func addressOf[T any](s []T) address { return address{unsafe.Pointer(unsafe.SliceData(s))} }

func (a address) plus(words uintptr) address { return address{unsafe.Add(a.pointer, 8*words)} }

func (a address) word(i uintptr) *uint64 { return (*uint64)(unsafe.Add(a.pointer, 8*i)) }

// copyWords beats copy on the few words of a usual record.
func copyWords(to, from address, n uintptr) {
	for ; n >= 2; n -= 2 {
		*(*[2]uint64)(to.plus(n - 2).pointer) = *(*[2]uint64)(from.plus(n - 2).pointer)
	}
	*to.word(0) = *from.word(0)
}
