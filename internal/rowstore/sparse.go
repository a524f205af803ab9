package rowstore

import "math/bits"

const (
	// With 512 partitions, one of 10 million rows is counted within the processor's cache.
	partitionBits = 9
	chunkSlots    = 512
	// spread is 2^64 over the golden ratio, whose multiples scatter consecutive numbers.
	spread = 0x9E3779B97F4A7C15
)

// slotList stands in for an array that would be too large: it lists the slot of every row, in
// partitions by hash, to be counted afterwards.
type slotList [1 << partitionBits]struct {
	open []uint64
	full [][]uint64
}

func (l *slotList) add(slots []uint64) {
	for _, slot := range slots {
		p := &l[slot*spread>>(64-partitionBits)]
		if len(p.open) == cap(p.open) {
			p.full, p.open = append(p.full, p.open), make([]uint64, 0, chunkSlots)
		}
		p.open = append(p.open, slot)
	}
}

func (l *slotList) merge(other *slotList) {
	for i, p := range other {
		l[i].full = append(append(l[i].full, p.full...), p.open)
	}
}

// slotTable counts the slots of one partition at a time. An entry is free if its count is 0.
type slotTable struct {
	entries []group
	used    []int32
}

func (t *slotTable) add(slot uint64, count int64) {
	mask := len(t.entries) - 1
	at := int(slot * spread << partitionBits >> bits.LeadingZeros64(uint64(mask)))
	for t.entries[at].count != 0 && t.entries[at].slot != slot {
		at = (at + 1) & mask
	}
	if t.entries[at].count == 0 {
		t.entries[at].slot, t.used = slot, append(t.used, int32(at))
	}
	t.entries[at].count += count
}

func (t *slotTable) addAll(slots []uint64) {
	if 2*(len(t.used)+len(slots)) >= len(t.entries) {
		old := *t
		*t = slotTable{entries: make([]group, max(2*len(old.entries), 4*chunkSlots))}
		old.drain(func(g group) { t.add(g.slot, g.count) })
	}
	for _, slot := range slots {
		t.add(slot, 1)
	}
}

func (t *slotTable) drain(visit func(group)) {
	for _, at := range t.used {
		visit(t.entries[at])
		t.entries[at].count = 0
	}
	t.used = t.used[:0]
}

// count visits the groups of every step-th partition, from the first given.
func (l *slotList) count(first, step int, visit func(group)) {
	var table slotTable
	for i := first; i < len(l); i += step {
		for _, chunk := range l[i].full {
			table.addAll(chunk)
		}
		table.addAll(l[i].open)
		table.drain(visit)
	}
}
