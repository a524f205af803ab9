package aggregate

import (
	"slices"

	"logkiln/internal/batch"
)

const (
	// A slot has some bits of a key's hash above one more than the offset of its record, or is 0.
	slotOffsetBits = 23
	slotOffset     = 1<<slotOffsetBits - 1
	minSlots       = 64
)

// table merges the records that have the same key.
type table struct {
	shape   *shape
	seed    uint64
	limit   int // in words of records
	records []uint64
	slots   []uint32
	count   int
}

// start empties the table for records of a shape. It is full at about the given memory.
func (t *table) start(s *shape, seed uint64, memory int) {
	t.shape, t.seed = s, seed
	// The slots take up to two words a record.
	t.limit = memory / 8 * s.fixed / (s.fixed + 2)
	t.slots = batch.Resized(t.slots, minSlots)
	t.clear()
}

func (t *table) clear() {
	t.records, t.count = t.records[:0], 0
	clear(t.slots)
}

// add merges records in, and returns how many it took and those that it had no room for. An empty
// table always takes one.
func (t *table) add(records []uint64) (taken int, rest []uint64) {
	s := t.shape
	for len(records) > 0 {
		record := records[:s.size(records)]
		hash := hashKey(record[:s.keyEnd], t.seed)
		tag, mask := slotTag(hash), uint64(len(t.slots)-1)
		for at := hash & mask; ; at = (at + 1) & mask {
			slot := t.slots[at]
			if slot == 0 {
				if len(t.records) > t.limit {
					return taken, records
				}
				t.slots[at] = tag | uint32(len(t.records)+1)
				t.insert(record)
				break
			}
			if slot&^slotOffset == tag {
				if known := t.records[slot&slotOffset-1:]; s.sameKey(known, record) {
					s.merge(known, record)
					break
				}
			}
		}
		taken, records = taken+1, records[len(record):]
	}
	return taken, nil
}

func slotTag(hash uint64) uint32 { return uint32(hash>>24) &^ slotOffset }

func (s *shape) sameKey(a, b []uint64) bool {
	return (a[0]^b[0])&flagBits == 0 && slices.Equal(a[1:s.keyEnd], b[1:s.keyEnd]) &&
		(a[0]&hasTail == 0 || slices.Equal(a[s.fixed:len(b)], b[s.fixed:]))
}

func (t *table) insert(record []uint64) {
	if cap(t.records)-len(t.records) < len(record) {
		t.records = slices.Grow(t.records, len(record)+min(len(t.records), t.limit-len(t.records)))
	}
	t.records = append(t.records, record...)
	if t.count++; 2*t.count > len(t.slots) {
		t.growSlots()
	}
}

func (t *table) growSlots() {
	t.slots = batch.Resized(t.slots, 2*len(t.slots))
	clear(t.slots)
	s, mask := t.shape, uint64(len(t.slots)-1)
	for offset := 0; offset < len(t.records); offset += s.size(t.records[offset:]) {
		hash := hashKey(t.records[offset:offset+s.keyEnd], t.seed)
		at := hash & mask
		for t.slots[at] != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = slotTag(hash) | uint32(offset+1)
	}
}
