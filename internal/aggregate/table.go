package aggregate

import (
	"math/bits"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

const (
	// A slot has some bits of a key's hash above the offset of its record, or is 0.
	slotOffsetBits = 23
	slotOffset     = 1<<slotOffsetBits - 1
	// maxRecordWords leaves an offset for the records that follow the largest.
	maxRecordWords = 60 << 20 / 8
	minSlots       = 64
	// With this many slots a record or more, most keys are at their first.
	slotsForRecord = 3
)

// table merges the records that have the same key.
type table struct {
	shape *shape
	seed  uint64
	limit int // in words of records
	// records starts with a decoy that matches no key and may be merged into, which saves branches.
	records  []uint64
	slots    []uint32
	count    int
	work     *step
	lastStep int // how many of work.targets the last add left
}

// start empties the table for records of a shape. It is full at about the given memory.
func (t *table) start(s *shape, seed uint64, memory int) {
	t.shape, t.seed = s, seed
	// The slots take up to slotsForRecord words a record.
	t.limit = max(memory/8*s.fixed/(s.fixed+slotsForRecord), s.fixed)
	t.slots = batch.Resized(t.slots, minSlots)
	t.clear()
}

func (t *table) clear() {
	t.records, t.count = batch.Resized(t.records, t.shape.fixed), 0
	clear(t.records)
	t.records[0], t.lastStep = hasTail, 0
	clear(t.slots)
}

// groups returns the table's records.
func (t *table) groups() []uint64 { return t.records[t.shape.fixed:] }

// add merges records in, and returns how many it took and those that it had no room for. An empty
// table always takes some, and one that has a single key takes all of that key.
func (t *table) add(records []uint64) (taken int, rest []uint64) {
	for len(records) > 0 && (len(t.records) <= t.limit || t.count == 1) {
		n := t.work.hash(t.shape, t.shape.firstKeys(0), records, t.seed, min(t.limit, maxStepWords))
		if missed := t.match(records, n); len(missed) > 0 {
			t.makeRoom(len(missed), int(t.work.starts[n]))
			t.place(records, missed)
		}
		t.accumulate(records, n)
		t.lastStep, taken, records = n, taken+n, records[t.work.starts[n]:]
	}
	return taken, records
}

// A key's first slot comes from the top of its hash, and its tag from the middle.
func slotShift(slots int) uint { return uint(bits.LeadingZeros64(uint64(slots-1))) & 63 }

func slotTag(hash uint64) uint32 { return uint32(hash>>8) &^ slotOffset }

// place finds the target of each missed record, or inserts it and leaves it the decoy.
func (t *table) place(records []uint64, missed []uint8) {
	w, slots, shift := t.work, t.slots, slotShift(len(t.slots))
	all, end := t.records[:cap(t.records)], uint32(len(t.records))
	for _, i := range missed {
		start, size, tag := w.starts[i], w.starts[int(i)+1]-w.starts[i], slotTag(w.hashes[i])
		for at := w.hashes[i] >> (shift & 63); ; at = (at + 1) & uint64(len(slots)-1) {
			slot := slots[at]
			if slot == 0 {
				copyWords(addressOf(all).plus(uintptr(end)), addressOf(records).plus(uintptr(start)), uintptr(size))
				slots[at], w.targets[i] = tag|end, 0
				end += size
				t.count++
				break
			}
			if target := slot ^ tag; target <= slotOffset && t.shape.sameKey(all[target:], records[start:start+size]) {
				w.targets[i] = target
				break
			}
		}
	}
	t.records = all[:end]
}

func (s *shape) sameKey(known, record []uint64) bool {
	return (known[0]^record[0])&flagBits == 0 && slices.Equal(known[1:s.keyEnd], record[1:s.keyEnd]) &&
		(record[0]&hasTail == 0 || string(batch.As[byte](known[s.fixed:len(record)])) == string(batch.As[byte](record[s.fixed:])))
}

// accumulate is shape.merge for a whole step.
func (t *table) accumulate(records []uint64, n int) {
	starts, targets := t.work.starts[:n], t.work.targets[:n]
	from, into := addressOf(records), addressOf(t.records)
	for i, target := range targets {
		*into.word(uintptr(target)) += *from.word(uintptr(starts[i])) &^ flagBits
	}
	t.accumulateStates(records, n)
}

func (t *table) accumulateStates(records []uint64, n int) {
	starts, targets := t.work.starts[:n], t.work.targets[:n]
	from, into := addressOf(records), addressOf(t.records)
	for _, state := range t.shape.states {
		from, into := from.plus(uintptr(state.at)), into.plus(uintptr(state.at))
		switch state.kind {
		case distinctCount:
			for i, target := range targets {
				*into.word(uintptr(target)) += *from.word(uintptr(starts[i]))
			}
		case intSum:
			for i, target := range targets {
				mergeIntSum((*[3]uint64)(into.plus(uintptr(target)).pointer), (*[3]uint64)(from.plus(uintptr(starts[i])).pointer))
			}
		default:
			for i, target := range targets {
				state.kind.merge(t.records[int(target)+state.at:], records[int(starts[i])+state.at:])
			}
		}
	}
}

func (t *table) makeRoom(records, words int) {
	if cap(t.records)-len(t.records) < words {
		t.records = slices.Grow(t.records, words+max(min(len(t.records), t.limit-len(t.records)), 0))
	}
	needed := slotsForRecord * (t.count + records)
	if needed <= len(t.slots) {
		return
	}
	t.slots = batch.Resized(t.slots, 1<<bits.Len(uint(needed)))
	clear(t.slots)
	var w step
	slots, shift := t.slots, slotShift(len(t.slots))
	for offset := t.shape.fixed; offset < len(t.records); {
		n := w.hash(t.shape, t.shape.firstKeys(0), t.records[offset:], t.seed, maxStepWords)
		vector.PrefetchSlots(slots, w.hashes[:n])
		for i, hash := range w.hashes[:n] {
			at := hash >> shift
			for slots[at] != 0 {
				at = (at + 1) & uint64(len(slots)-1)
			}
			slots[at] = slotTag(hash) | (uint32(offset) + w.starts[i])
		}
		offset += int(w.starts[n])
	}
}
