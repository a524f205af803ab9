package aggregate

import (
	"math/bits"

	"logkiln/internal/spill"
)

const (
	// A table that filled with fewer than this many records a key is not worth its probes, and is
	// passed by for bypassFactor times as many records as it took.
	worthwhileRepeats = 2
	bypassFactor      = 16
	// Partitions are first compacted at this size, well above that of their open blocks.
	firstCompaction = 8 << 20
)

// counter is one goroutine's records of one shape: merged in a table where that has room, and
// otherwise in partitions by the hash of their keys.
type counter struct {
	table      table
	store      *spill.Store
	fanOut     int
	route      int           // see shape.route
	partitions *spill.Chains // nil until the table first overflows
	taken      int           // by the table since it was empty
	bypass     int           // records that are yet to go straight to the partitions
	compactAt  int
}

func (s *Set) newCounter(of *shape, work *step) *counter {
	c := &counter{table: table{work: work}, store: s.store, fanOut: s.budget.partitions, route: of.route, compactAt: firstCompaction}
	c.table.start(of, s.seed, s.budget.scanTable)
	return c
}

func (c *counter) add(records []uint64) {
	for len(records) > 0 {
		if c.bypass > 0 {
			c.bypass -= c.scatter(records)
			return
		}
		var taken int
		taken, records = c.table.add(records)
		if c.taken += taken; len(records) > 0 {
			if c.taken < worthwhileRepeats*c.table.count {
				c.bypass = bypassFactor * c.taken
			}
			c.flush()
		}
	}
}

// flush empties the table into the partitions.
func (c *counter) flush() {
	if c.partitions == nil {
		c.partitions = c.store.NewChains(c.fanOut)
	}
	c.scatter(c.table.groups())
	c.table.clear()
	c.taken = 0
}

func (c *counter) scatter(records []uint64) (count int) {
	work, shift := c.table.work, uint(65-bits.Len(uint(c.fanOut)))
	for len(records) > 0 {
		n := work.hash(c.table.shape, c.table.shape.firstKeys(c.route), records, c.table.seed, maxStepWords)
		for i, hash := range work.hashes[:n] {
			size := uintptr(work.starts[i+1] - work.starts[i])
			room := c.partitions.Extend(int(hash>>(shift&63)), int(8*size))
			copyWords(addressOf(room), addressOf(records).plus(uintptr(work.starts[i])), size)
		}
		count, records = count+n, records[work.starts[n]:]
	}
	return count
}

// held returns the memory of the partitions.
func (c *counter) held() int {
	if c.partitions == nil {
		return 0
	}
	return c.partitions.Held()
}

// compact merges each partition's records in place, where they have grown enough and repeat enough,
// so that memory follows the number of groups and not of rows.
func (c *counter) compact(scratch *table, memory int) error {
	if c.held() < c.compactAt {
		return nil
	}
	s := c.table.shape
	scratch.start(s, nextSeed(c.table.seed), memory)
	var before, after int
	for i := range c.fanOut {
		// All partitions are alike, so a few show whether the rest would shrink.
		if i >= 2 && 3*after > before {
			c.compactAt = 2 * c.held()
			return nil
		}
		writeBack := func() {
			for records := scratch.groups(); len(records) > 0; {
				size := s.size(records)
				copy(c.partitions.Extend(i, 8*size), viewAs[byte](records[:size]))
				records = records[size:]
			}
			after += 8 * len(scratch.groups())
			scratch.clear()
		}
		err := c.partitions.TakeHeld(i).Drain(nil, func(piece []byte) error {
			before += len(piece)
			for _, rest := scratch.add(viewAs[uint64](piece)); len(rest) > 0; _, rest = scratch.add(rest) {
				writeBack()
			}
			return nil
		})
		if err != nil {
			return err
		}
		writeBack()
	}
	c.compactAt = max(firstCompaction, 4*after)
	return nil
}

// nextSeed returns a seed under which the keys of one partition spread again.
func nextSeed(seed uint64) uint64 { return seed*0x5851f42d4c957f2d + 0x14057b7ef767814f }
