package spill

import (
	"context"
	"encoding/binary"
	"slices"
)

const (
	// maxRunBytes keeps a sort within the processor's last cache.
	maxRunBytes = 16 << 20
	// A record is the lengths of its key and its value, and then both.
	recordHeader = 8
	// indexBytes is what sorting takes for each record: two entries.
	indexBytes = 32
)

// Sorter turns records into runs that are sorted by key, for Merge. One goroutine uses it.
type Sorter struct {
	store          *Store
	limit          int
	records, other []byte
	count          int
	index, scratch []entry
	runs           []Chain
}

// NewSorter returns a sorter that works in about the given memory. Finished runs stay in the
// store's memory until that is crowded.
func (s *Store) NewSorter(memory int) *Sorter {
	return &Sorter{store: s, limit: min(memory, maxRunBytes)}
}

// Add copies a record in.
func (s *Sorter) Add(key, value []byte) error {
	if size := recordHeader + len(key) + len(value); cap(s.records)-len(s.records) < size {
		s.records = slices.Grow(s.records, max(size, min(len(s.records), s.limit-len(s.records))))
	}
	s.records = binary.LittleEndian.AppendUint64(s.records, uint64(len(key))|uint64(len(value))<<32)
	s.records = append(append(s.records, key...), value...)
	if s.count++; len(s.records)+s.count*indexBytes < s.limit {
		return nil
	}
	return s.endRun()
}

// Pending returns how many records are not yet in a run.
func (s *Sorter) Pending() int { return s.count }

// Prune shows keep the keys of the pending records in order, and drops those that it refuses.
func (s *Sorter) Prune(keep func(key []byte) bool) {
	kept := s.other[:0]
	for _, e := range s.sorted() {
		if record := firstRecord(s.records[e.offset:]); keep(keyOf(record)) {
			kept = append(kept, record...)
		} else {
			s.count--
		}
	}
	s.records, s.other = append(s.records[:0], kept...), kept
}

// Finish returns the runs, and leaves the sorter empty.
func (s *Sorter) Finish() ([]Chain, error) {
	err := s.endRun()
	runs := s.runs
	s.runs = nil
	return runs, err
}

// Drain visits all the records in order, as Merge does, and leaves the sorter empty.
func (s *Sorter) Drain(ctx context.Context, visit func(key, value []byte) error) error {
	if len(s.runs) > 0 {
		runs, err := s.Finish()
		if err == nil {
			runs, err = s.store.Narrow(ctx, runs, s.limit)
		}
		if err == nil {
			err = Merge(ctx, runs, visit)
		}
		for _, run := range runs {
			run.Free()
		}
		return err
	}
	for _, e := range s.sorted() {
		if err := visit(split(firstRecord(s.records[e.offset:]))); err != nil {
			return err
		}
	}
	s.records, s.count = s.records[:0], 0
	return ctx.Err()
}

func (s *Sorter) endRun() error {
	if s.count == 0 {
		return nil
	}
	run := s.store.NewChains(1)
	// A run of one block would take more memory to read back than to keep.
	toDisk := s.store.Crowded() && len(s.records) > min(BlockBytes, s.limit/4)
	for _, e := range s.sorted() {
		if err := appendRecord(run, firstRecord(s.records[e.offset:]), toDisk); err != nil {
			return err
		}
	}
	if toDisk {
		if err := run.Spill(); err != nil {
			return err
		}
	}
	s.runs, s.records, s.count = append(s.runs, run.Take(0)), s.records[:0], 0
	return nil
}

func appendRecord(run *Chains, record []byte, toDisk bool) error {
	copy(run.Extend(0, len(record)), record)
	if toDisk && run.Held() >= writeBytes {
		return run.Spill()
	}
	return nil
}

func (s *Sorter) sorted() []entry {
	s.index = slices.Grow(s.index[:0], s.count)
	for offset := 0; offset < len(s.records); offset += len(firstRecord(s.records[offset:])) {
		s.index = append(s.index, entry{offset: offset})
	}
	s.scratch = slices.Grow(s.scratch[:0], s.count)[:s.count]
	sortEntries(s.records, s.index, s.scratch, 0)
	return s.index
}

func firstRecord(records []byte) []byte {
	lengths := binary.LittleEndian.Uint64(records)
	return records[:recordHeader+int(uint32(lengths))+int(lengths>>32)]
}

func keyOf(record []byte) []byte {
	return record[recordHeader : recordHeader+int(binary.LittleEndian.Uint32(record))]
}

func split(record []byte) (key, value []byte) {
	key = keyOf(record)
	return key, record[recordHeader+len(key):]
}
