package spill

import (
	"slices"
	"sync"
	"unsafe"
)

// Slack is how many bytes follow the last record of a piece, so that records can be moved in whole words.
const Slack = 32

const (
	// extentBytes bounds one read, and so the buffer of each run in a merge.
	extentBytes = 64 << 10
	// writeBytes is gathered from many chains for one write.
	writeBytes = 512 << 10
	// maxSpare blocks are borrowed at once, so that workers seldom meet at the store's lock.
	maxSpare = 16
)

var writeBuffers = sync.Pool{New: func() any { return new([writeBytes]byte) }}

// Chains is a fixed number of record sequences, such as a worker's hash partitions. One goroutine
// writes them. A record is never cut in two.
type Chains struct {
	store  *Store
	open   [][]byte // the last block of each chain, apart so that appending touches little memory
	chains []Chain
	spare  [][]byte
	held   int
}

// Chain is a sequence of records that is no longer written to.
type Chain struct {
	store   *Store
	extents []extent
	blocks  [][]byte
}

// NewChains returns n empty chains.
func (s *Store) NewChains(n int) *Chains {
	return &Chains{store: s, open: make([][]byte, n), chains: make([]Chain, n)}
}

// Len returns the number of chains.
func (c *Chains) Len() int { return len(c.open) }

// Held returns how many bytes of memory the chains take.
func (c *Chains) Held() int { return c.held }

// Extend adds n bytes to chain i, and returns them to be filled.
func (c *Chains) Extend(i, n int) []byte {
	open := &c.open[i]
	if cap(*open)-len(*open) < n+Slack {
		c.nextBlock(i, n+Slack)
	}
	end := len(*open) + n
	*open = (*open)[:end]
	return (*open)[end-n:]
}

// Scatter appends a record of one size for each hash, to the chain hash>>shift. The records lie stride
// bytes apart, and are followed by Slack.
func (c *Chains) Scatter(records []byte, size, stride int, hashes []uint64, shift uint) {
	for len(hashes) > 0 {
		done := scatter(c.open, unsafe.Pointer(&records[0]), size, stride, hashes, shift)
		if records, hashes = records[done*stride:], hashes[done:]; len(hashes) > 0 {
			c.nextBlock(int(hashes[0]>>shift), size+Slack)
		}
	}
}

// scatter stops at the first record whose block is full. Without a call in it, its loop stays in registers.
//
//go:noinline
func scatter(open [][]byte, from unsafe.Pointer, size, stride int, hashes []uint64, shift uint) (done int) {
	for i, hash := range hashes {
		block := &open[hash>>(shift&63)]
		end := len(*block)
		if end+size+Slack > cap(*block) {
			return i
		}
		*block = (*block)[:end+size]
		to := unsafe.Add(unsafe.Pointer(unsafe.SliceData(*block)), end)
		for at := 0; at < size; at += Slack {
			*(*[16]byte)(unsafe.Add(to, at)) = *(*[16]byte)(unsafe.Add(from, at))
			*(*[16]byte)(unsafe.Add(to, at+16)) = *(*[16]byte)(unsafe.Add(from, at+16))
		}
		from = unsafe.Add(from, stride)
	}
	return len(hashes)
}

func (c *Chains) nextBlock(i, n int) {
	c.closeBlock(i)
	if n > BlockBytes {
		c.open[i] = c.store.lendLarge(n)
	} else {
		if len(c.spare) == 0 {
			c.spare = c.store.lend(c.spare, min(1+c.held/(maxSpare*BlockBytes), maxSpare))
		}
		last := len(c.spare) - 1
		c.open[i], c.spare = c.spare[last], c.spare[:last]
	}
	c.held += cap(c.open[i])
}

func (c *Chains) closeBlock(i int) {
	if c.open[i] != nil {
		c.chains[i].blocks, c.open[i] = append(c.chains[i].blocks, c.open[i]), nil
	}
}

// Take removes what chain i has, in memory and on disk, and returns it.
func (c *Chains) Take(i int) Chain {
	taken := c.TakeHeld(i)
	taken.extents, c.chains[i].extents = c.chains[i].extents, nil
	return taken
}

// TakeHeld removes what chain i has in memory, and returns it.
func (c *Chains) TakeHeld(i int) Chain {
	c.closeBlock(i)
	taken := Chain{store: c.store, blocks: c.chains[i].blocks}
	c.chains[i].blocks = nil
	for _, block := range taken.blocks {
		c.held -= cap(block)
	}
	if c.held == 0 {
		c.store.takeBack(c.spare)
		c.spare = c.spare[:0]
	}
	return taken
}

// Spill moves all that is in memory to disk.
func (c *Chains) Spill() error {
	size := 0
	for i := range c.chains {
		c.closeBlock(i)
		for _, block := range c.chains[i].blocks {
			size += len(block)
		}
	}
	buffer := writeBuffers.Get().(*[writeBytes]byte)
	defer writeBuffers.Put(buffer)
	file := &c.store.file
	offset, pending := file.claim(size), buffer[:0]
	for i := range c.chains {
		chain := &c.chains[i]
		for _, block := range chain.blocks {
			if len(pending)+len(block) > writeBytes {
				if err := file.write(pending, offset); err != nil {
					return err
				}
				offset, pending = offset+int64(len(pending)), buffer[:0]
			}
			chain.addExtent(extent{offset + int64(len(pending)), len(block)})
			pending = append(pending, block...)
		}
		c.held -= c.store.takeBack(chain.blocks)
		chain.blocks = nil
	}
	if len(pending) == 0 {
		return nil
	}
	return file.write(pending, offset)
}

func (c *Chain) addExtent(next extent) {
	if len(c.extents) > 0 {
		last := &c.extents[len(c.extents)-1]
		if last.offset+int64(last.length) == next.offset && last.length+next.length <= extentBytes {
			last.length += next.length
			return
		}
	}
	c.extents = append(c.extents, next)
}

func (c Chain) pieces() int { return len(c.extents) + len(c.blocks) }

func (c Chain) piece(i int, buffer *[]byte) ([]byte, error) {
	if i >= len(c.extents) {
		block := c.blocks[i-len(c.extents)]
		touch(block)
		return block, nil
	}
	at := c.extents[i]
	*buffer = slices.Grow((*buffer)[:0], at.length+Slack)[:at.length]
	return *buffer, c.store.file.read(*buffer, at.offset)
}

// Read visits the records a piece at a time. Those on disk are read into buffer, which is grown to fit.
func (c Chain) Read(buffer *[]byte, visit func(records []byte) error) error {
	for i := range c.pieces() {
		records, err := c.piece(i, buffer)
		if err == nil {
			err = visit(records)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Free gives the chain's memory back. It must not be read afterwards.
func (c Chain) Free() { c.store.takeBack(c.blocks) }

// touch brings a block into the cache, with many misses under way at once.
//
//go:noinline
func touch(block []byte) (sum byte) {
	const cacheLine = 64
	for at := 0; at < len(block); at += cacheLine {
		sum += block[at]
	}
	return sum
}
