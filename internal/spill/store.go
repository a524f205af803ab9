// Package spill holds records within a memory budget, and on disk beyond it: in chains that are
// read back as they were written, or in sorted runs that are merged.
package spill

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// BlockBytes is small, since every partition of every worker keeps a block open.
	BlockBytes = 8 << 10
	// slabBytes is obtained at a time. Less comes from the heap, so that small runs start at once.
	slabBytes    = 1 << 20
	maxDoublings = 6
)

// Store lends memory and has the one file that chains spill to. It is safe for all goroutines.
//
// Its memory lies outside Go's heap where the system allows, or the collector would let garbage
// grow to the same size again.
type Store struct {
	limit int64
	lent  atomic.Int64
	file  file

	mutex  sync.Mutex
	free   [][]byte
	mapped [][]byte
	unused []byte // the rest of the last mapping
}

// NewStore returns a store that is Crowded above limit bytes. Dir is where it spills, or "" for
// the system's temporary folder.
func NewStore(limit int64, dir string) *Store {
	return &Store{limit: limit, file: file{dir: dir}}
}

// Crowded reports whether more is lent than the limit. Lending goes on: it is for borrowers to spill.
func (s *Store) Crowded() bool { return s.lent.Load() > s.limit }

// Allocate returns n zero bytes, aligned for words, that are valid until Close. N is a power of two.
func (s *Store) Allocate(n int) []byte {
	s.lent.Add(int64(n))
	return s.obtain(n)
}

// obtain holds no lock while the system clears the pages, so threads do that side by side.
func (s *Store) obtain(n int) []byte {
	var slab []byte
	if n >= slabBytes {
		slab = s.carve(n)
	}
	if slab == nil {
		return make([]byte, n)
	}
	populate(slab)
	return slab
}

// carve returns mapped memory, or nil if the system refuses. It maps ever more at a time, since
// mapping stops the process's other threads from touching new pages.
func (s *Store) carve(n int) []byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.unused) < n {
		region, err := mapMemory(max(n, slabBytes<<min(len(s.mapped), maxDoublings)))
		if err != nil {
			return nil
		}
		s.unused, s.mapped = region, append(s.mapped, region)
	}
	slab := s.unused[:n:n]
	s.unused = s.unused[n:]
	return slab
}

// lend appends n empty blocks.
func (s *Store) lend(blocks [][]byte, n int) [][]byte {
	lent := s.lent.Add(int64(n) * BlockBytes)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for len(s.free) < n {
		s.mutex.Unlock()
		slab := s.obtain(int(min(lent/BlockBytes*BlockBytes, slabBytes)))
		s.mutex.Lock()
		for block := range slices.Chunk(slab, BlockBytes) {
			s.free = append(s.free, block[:0])
		}
	}
	kept := len(s.free) - n
	blocks, s.free = append(blocks, s.free[kept:]...), s.free[:kept]
	return blocks
}

// lendLarge returns an empty block for one record that exceeds BlockBytes.
func (s *Store) lendLarge(n int) []byte {
	s.lent.Add(int64(n))
	return make([]byte, 0, n)
}

// takeBack ends the loan of blocks, and returns their size.
func (s *Store) takeBack(blocks [][]byte) (size int) {
	if len(blocks) == 0 {
		return 0
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, block := range blocks {
		size += cap(block)
		if cap(block) == BlockBytes {
			s.free = append(s.free, block[:0])
		}
	}
	s.lent.Add(-int64(size))
	return size
}

// Close frees the memory and the file. Nothing that came from the store may be touched afterwards.
func (s *Store) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	err := s.file.close()
	for _, slab := range s.mapped {
		err = errors.Join(err, unmapMemory(slab))
	}
	s.free, s.mapped, s.unused = nil, nil, nil
	return err
}
