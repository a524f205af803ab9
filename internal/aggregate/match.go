package aggregate

import "logkiln/internal/vector"

// cachedSlots is about the largest table that stays in a core's own cache, beside the rows.
const cachedSlots = 32 << 10

// match finds the targets of the records that are at their first slot, and returns the others.
func (t *table) match(records []uint64, n int) (missed []uint8) {
	w := t.work
	from, into := addressOf(records), addressOf(t.records)
	isLarge := len(t.slots) > cachedSlots
	if isLarge {
		vector.PrefetchSlots(t.slots, w.hashes[:n])
	}
	firstTargets(w.targets[:n], w.hashes[:n], t.slots, slotShift(len(t.slots)))
	if isLarge {
		w.prefetchTargets(n, into)
	}
	w.compareFlags(n, from, into)
	word := uintptr(1)
	for ; int(word)+1 < t.shape.keyEnd; word += 2 {
		w.compareTwo(n, from.plus(word), into.plus(word))
	}
	if int(word) < t.shape.keyEnd {
		w.compareOne(n, from.plus(word), into.plus(word))
	}
	return w.missed(n)
}

//go:noinline
func firstTargets(targets []uint32, hashes []uint64, slots []uint32, shift uint) {
	for i, hash := range hashes[:len(targets)] {
		target := slots[hash>>(shift&63)] ^ slotTag(hash)
		targets[i] = target & uint32((int64(target)-slotOffset-1)>>63)
	}
}

//go:noinline
func (w *step) prefetchTargets(n int, into address) {
	for i, target := range w.targets[:n] {
		w.addresses[i] = uintptr(into.plus(uintptr(target)).pointer)
	}
	vector.Prefetch(w.addresses[:n])
}

// compareFlags also fails the records that have a tail, which only place compares.
//
//go:noinline
func (w *step) compareFlags(n int, from, into address) {
	for i, target := range w.targets[:n] {
		header := *from.word(uintptr(w.starts[i]))
		w.differences[i] = (header^*into.word(uintptr(target)))&flagBits | header&hasTail
	}
}

//go:noinline
func (w *step) compareOne(n int, from, into address) {
	for i, target := range w.targets[:n] {
		w.differences[i] |= *from.word(uintptr(w.starts[i])) ^ *into.word(uintptr(target))
	}
}

//go:noinline
func (w *step) compareTwo(n int, from, into address) {
	for i, target := range w.targets[:n] {
		record, known := from.plus(uintptr(w.starts[i])), into.plus(uintptr(target))
		w.differences[i] |= (*record.word(0) ^ *known.word(0)) | (*record.word(1) ^ *known.word(1))
	}
}

//go:noinline
func (w *step) missed(n int) []uint8 {
	var misses uint
	for i, difference := range w.differences[:n] {
		w.misses[misses%stepRecords] = uint8(i)
		misses += uint((difference | -difference) >> 63)
	}
	return w.misses[:misses]
}
