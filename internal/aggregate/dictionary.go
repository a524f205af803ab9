package aggregate

import (
	"encoding/binary"
	"sync"
	"sync/atomic"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

const (
	// Longer text seldom repeats, and would crowd out what does.
	maxKnownText = 2 << 10
	// Past this size, a column that only one grouping reads keeps its dictionary growing only while its
	// texts repeat. Those that do not are cheaper in tails, which need no lock and miss no cache.
	trialBytes = 4 << 20

	// A reference is a chunk's number above an offset in it. Chunks double in size up to the limit.
	offsetBits    = 21
	firstChunk    = 4 << 10
	maxChunks     = 256
	lengthPrefix  = 2
	firstSlots    = 256
	slotsForEntry = 3
)

// allowance is the memory that a set's dictionaries share.
type allowance struct{ left atomic.Int64 }

func newAllowance(bytes int64) *allowance {
	a := new(allowance)
	a.left.Store(bytes)
	return a
}

func (a *allowance) take(bytes int) bool {
	if a.left.Add(-int64(bytes)) >= 0 {
		return true
	}
	a.left.Add(int64(bytes))
	return false
}

// dictionary keeps one copy of a column's long texts for all workers and queries, so that records
// hold a reference and are compared without reading the text. It takes texts until it is full and
// none after that, so a text is either always or never in it. Only adding takes the lock.
type dictionary struct {
	// A slot is the upper half of a text's hash above its reference, or 0.
	slots  atomic.Pointer[[]atomic.Uint64]
	full   atomic.Bool
	asked  atomic.Int64 // how many texts were looked up
	chunks [maxChunks][]byte

	mutex       sync.Mutex
	store       *spill.Store
	room        *allowance
	shared      bool
	entries     int
	bytes       int
	chunk, used int // the last chunk, counted from 1, and how much of it is taken
}

func newDictionary(store *spill.Store, room *allowance, shared bool) *dictionary {
	d := &dictionary{store: store, room: room, shared: shared}
	slots := make([]atomic.Uint64, firstSlots)
	d.slots.Store(&slots)
	d.chunks[0] = make([]byte, 8) // reference 0 reads as no text
	return d
}

func (d *dictionary) entry(reference uint32) []byte {
	return d.chunks[reference>>offsetBits%maxChunks][reference&(1<<offsetBits-1):]
}

// text is given the length, so that it does not wait for memory that may never be read.
func (d *dictionary) text(reference uint32, length int) string {
	return batch.View(d.entry(reference)[lengthPrefix:][:length])
}

func (d *dictionary) holds(reference uint32, text string) bool {
	return int(binary.LittleEndian.Uint16(d.entry(reference))) == len(text) && d.text(reference, len(text)) == text
}

// find returns a text's reference, or 0 and the slot that it would take.
func (d *dictionary) find(slots []atomic.Uint64, text string, hash uint64) (reference uint32, free *atomic.Uint64) {
	for at := hash >> slotShift(len(slots)); ; at++ {
		free = &slots[at&uint64(len(slots)-1)]
		slot := free.Load()
		if slot == 0 || (slot^hash)>>32 == 0 && d.holds(uint32(slot), text) {
			return uint32(slot), free
		}
	}
}

// add returns a text's reference, or 0 if it has none and cannot get one.
func (d *dictionary) add(text string, hash uint64) uint32 {
	reference, free := d.find(*d.slots.Load(), text, hash)
	if reference != 0 || len(text) > maxKnownText || d.full.Load() {
		return reference
	}
	if d.used+lengthPrefix+len(text) > len(d.chunks[d.chunk]) && !d.addChunk() {
		d.full.Store(true)
		return 0
	}
	entry := d.chunks[d.chunk][d.used:]
	binary.LittleEndian.PutUint16(entry, uint16(len(text)))
	reference = uint32(d.chunk<<offsetBits | d.used)
	d.used += lengthPrefix + copy(entry[lengthPrefix:], text)
	free.Store(hash>>32<<32 | uint64(reference))
	if d.entries++; d.entries*slotsForEntry >= len(*d.slots.Load()) && !d.addSlots() {
		d.full.Store(true)
	}
	return reference
}

func (d *dictionary) take(bytes int) bool {
	d.bytes += bytes
	pays := d.shared || d.bytes <= trialBytes || d.asked.Load() >= int64(worthwhileRepeats*d.entries)
	return pays && d.room.take(bytes)
}

func (d *dictionary) addChunk() bool {
	size := min(max(2*len(d.chunks[d.chunk]), firstChunk), 1<<offsetBits)
	if d.chunk+1 == maxChunks || !d.take(size) {
		return false
	}
	d.chunk, d.used = d.chunk+1, 0
	d.chunks[d.chunk] = d.store.Allocate(size)
	return true
}

func (d *dictionary) addSlots() bool {
	old := *d.slots.Load()
	if !d.take(2 * 8 * len(old)) {
		return false
	}
	slots := batch.As[atomic.Uint64](d.store.Allocate(2 * 8 * len(old)))
	words, mask, shift := batch.As[uint64](slots), uint64(len(slots)-1), slotShift(len(slots))
	for _, slot := range batch.As[uint64](old) {
		if slot != 0 {
			at := slot >> shift
			for words[at] != 0 {
				at = (at + 1) & mask
			}
			words[at] = slot
		}
	}
	d.slots.Store(&slots)
	return true
}
