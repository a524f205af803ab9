package aggregate

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

// search is one goroutine's workspace for finding texts in a dictionary. It guesses each text's entry
// from its hash and then checks the guesses, in loops like a step's. Only the rest are searched for.
type search struct {
	hashes  []uint64
	lines   [][2]uintptr // the first two cache lines of each guess
	guesses []string
	unsure  []int32 // places among the rows
}

// resolve sets the cells of rows with long texts, and reports whether any needs a tail.
func (s *search) resolve(d *dictionary, cells []cell, texts []string, rows []int32) (anyTail bool) {
	// Only if it was full before the search is a miss final.
	full := d.full.Load()
	slots := *d.slots.Load()
	s.hashes = vector.Hash(texts, rows, s.hashes)
	s.lines, s.guesses = batch.Resized(s.lines, len(rows)), batch.Resized(s.guesses, len(rows))
	vector.PrefetchSlots(slots, s.hashes)
	guessReferences(cells, rows, s.hashes, slots)
	if len(slots) > cachedSlots/2 {
		d.locate(s.lines, cells, rows)
		vector.Prefetch(batch.As[uintptr](s.lines))
	}
	d.readGuesses(s.guesses, cells, rows)
	s.unsure = vector.Differing(s.guesses, texts, rows, s.unsure)

	settle := func(referenceOf func(text string, hash uint64) uint32) {
		s.unsure = slices.DeleteFunc(s.unsure, func(i int32) bool {
			text, hash := texts[rows[i]], s.hashes[i]
			reference := referenceOf(text, hash)
			if cells[rows[i]] = (cell{hash, tagTail | uint64(len(text))}); reference != 0 {
				cells[rows[i]] = cell{uint64(reference), tagKnown | uint64(len(text))}
			}
			return reference != 0
		})
	}
	settle(func(text string, hash uint64) uint32 {
		reference, _ := d.find(slots, text, hash)
		return reference
	})
	if !full {
		d.asked.Add(int64(len(rows)))
	}
	if !full && len(s.unsure) > 0 {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		settle(d.add)
	}
	return len(s.unsure) > 0
}

// guessReferences takes each row's reference from the first two slots that it may have, or makes it 0.
//
//go:noinline
func guessReferences(cells []cell, rows []int32, hashes []uint64, slots []atomic.Uint64) {
	shift, mask := slotShift(len(slots)), uint64(len(slots)-1)
	for i, hash := range hashes[:len(rows)] {
		// A slot of the same hash becomes its reference, which is less than any other becomes.
		at, tag := hash>>(shift&63), hash>>32<<32
		slot := min(slots[at&mask].Load()^tag, slots[(at+1)&mask].Load()^tag)
		cells[rows[i]].low = slot & uint64(int64(slot>>32-1)>>63)
	}
}

func (d *dictionary) entryAddress(reference uint64) unsafe.Pointer {
	return unsafe.Add(addressOf(d.chunks[reference>>offsetBits%maxChunks]).pointer, reference&(1<<offsetBits-1))
}

//go:noinline
func (d *dictionary) locate(lines [][2]uintptr, cells []cell, rows []int32) {
	const lineBytes = 64
	for i, row := range rows[:len(lines)] {
		entry := uintptr(d.entryAddress(cells[row].low))
		lines[i][0], lines[i][1] = entry, entry+lineBytes
	}
}

// readGuesses completes the cells, as if the guesses were right.
//
//go:noinline
func (d *dictionary) readGuesses(guesses []string, cells []cell, rows []int32) {
	for i, row := range rows[:len(guesses)] {
		entry := d.entryAddress(cells[row].low)
		length := *(*uint16)(entry)
		guesses[i], cells[row].high = unsafe.String((*byte)(unsafe.Add(entry, lengthPrefix)), length), tagKnown|uint64(length)
	}
}
