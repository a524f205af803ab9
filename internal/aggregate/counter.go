package aggregate

import (
	"logkiln/internal/batch"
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
	route      int         // see shape.route
	partitions *partitions // nil until the table first overflows
	taken      int         // by the table since it was empty
	bypass     int         // records that are yet to go straight to the partitions
	compactAt  int
	shortcut   *shortcut // or nil
}

func (s *Set) newCounter(of *shape, work *step) *counter {
	c := &counter{table: table{work: work}, store: s.store, fanOut: s.budget.partitions, route: of.route, compactAt: firstCompaction}
	c.table.start(of, s.seed, s.budget.scanTable)
	return c
}

// unknownRows returns the rows that need records, and counts the others.
func (c *counter) unknownRows(b *builder, columns []*batch.Column, rows []int32) []int32 {
	if c.shortcut == nil || c.bypass > 0 {
		return rows
	}
	rest := c.shortcut.take(&c.table, b, columns, rows)
	c.taken += len(rows) - len(rest)
	return rest
}

func (c *counter) add(records []uint64) {
	if c.shortcut != nil {
		c.table.lastStep = 0
		defer func() { c.shortcut.learn(c.table.work.targets[:c.table.lastStep]) }()
	}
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
		c.partitions = &partitions{Chains: c.store.NewChains(c.fanOut), shape: c.table.shape}
	}
	c.scatter(c.table.groups())
	c.table.clear()
	if c.taken = 0; c.shortcut != nil {
		c.shortcut.forget()
	}
}

func (c *counter) scatter(records []uint64) (count int) {
	work := c.table.work
	for len(records) > 0 {
		n := work.hash(c.table.shape, c.table.shape.firstKeys(c.route), records, c.table.seed, maxStepWords)
		c.partitions.add(records, work, n)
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
func (c *counter) compact(scratch *table, u *unpacker, memory int) error {
	if c.held() < c.compactAt {
		return nil
	}
	scratch.start(c.table.shape, nextSeed(c.table.seed), memory)
	var before, after int
	writeBack := func() {
		after += c.scatter(scratch.groups())
		scratch.clear()
	}
	for i := range c.fanOut {
		// All partitions are alike, so a few show whether the rest would shrink.
		if i >= 2 && 3*after > before {
			c.compactAt = 2 * c.held()
			return nil
		}
		err := u.drain(c.partitions.takeHeld(i), func(records []uint64) error {
			for {
				taken, rest := scratch.add(records)
				if before, records = before+taken, rest; len(rest) == 0 {
					return nil
				}
				writeBack()
			}
		})
		if err != nil {
			return err
		}
		writeBack()
	}
	c.compactAt = max(firstCompaction, 4*c.held())
	return nil
}

// nextSeed returns a seed under which the keys of one partition spread again.
func nextSeed(seed uint64) uint64 { return seed*0x5851f42d4c957f2d + 0x14057b7ef767814f }
