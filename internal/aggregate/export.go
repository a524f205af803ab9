package aggregate

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/zeebo/xxh3"
)

// A block is the number of its query and of its shape, records, and a checksum that is seeded with
// what the query computes. A record is its keys, written as a sort key, and then appendState's bytes.
// Under the number after the last shape, a block holds a census.
const (
	maxBlockBytes = 64 << 10
	minBlockBytes = 1 << 10
	checksumBytes = 8
)

// Export hands over the set's state as blocks, for Import into sets of the same queries in other
// processes. Each block belongs to one of a number of partitions. A group goes to the same one from
// every process, so a set that imports all of a partition's blocks has those groups complete.
//
// Emit is called one at a time, and the block is valid during the call.
func (s *Set) Export(ctx context.Context, partitions int, emit func(partition int, block []byte) error) error {
	f := s.newFinisher()
	var mutex sync.Mutex
	emitAlone := func(partition int, block []byte) error {
		mutex.Lock()
		defer mutex.Unlock()
		return emit(partition, block)
	}
	for query, p := range s.plans {
		for shape := range p.shapes {
			if err := f.export(ctx, query, shape, partitions, emitAlone); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *finisher) export(ctx context.Context, query, shape, partitions int, emit func(int, []byte) error) error {
	p := f.plans[query]
	of, routing := p.shapes[shape], len(p.groups().keys)
	if routing == 0 {
		// The one row of totals is never cut, so its values can be spread and their counts added.
		routing = len(of.keys)
	}
	writers := make([]*blockWriter, f.budget.threads)
	for thread := range writers {
		writers[thread] = f.newBlockWriter(query, shape, partitions, emit)
	}
	err := f.merge(ctx, of, f.takeCounters(query, shape), func(thread int, records []uint64) error {
		var out []byte
		for ; len(records) > 0; records = records[of.size(records):] {
			out = f.appendKeys(out[:0], of, records, 0, routing)
			partition := int(xxh3.Hash(out) % uint64(partitions))
			out = appendState(f.appendKeys(out, of, records, routing, len(of.keys)), of, records)
			if err := writers[thread].add(partition, out); err != nil {
				return err
			}
		}
		return nil
	})
	for _, w := range writers {
		if err == nil {
			err = w.close()
		}
	}
	return err
}

// ExportTop hands over only the groups that Results would give, and what it would say of the others.
// It is for a set that has imported whole partitions. A set that imports the blocks of every
// partition's ExportTop, and nothing else, has the results of one that was given all the rows.
//
// The block is valid during the call.
func (s *Set) ExportTop(ctx context.Context, emit func(block []byte) error) error {
	f := s.newFinisher()
	emitAny := func(_ int, block []byte) error { return emit(block) }
	for query, p := range s.plans {
		ranked, err := f.rank(ctx, query)
		if err != nil {
			return err
		}
		groups, summary := s.newBlockWriter(query, 0, 1, emitAny), s.newBlockWriter(query, len(p.shapes), 1, emitAny)
		err = p.pack(ctx, ranked, groups.limit, func(part []byte) ([]byte, error) { return part, groups.add(0, part) })
		if err == nil {
			err = groups.close()
		}
		if err == nil {
			summary.blocks[0] = appendState(binary.AppendUvarint(summary.header, uint64(ranked.groups)), p.groups(), ranked.totals)
			err = summary.close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// blockWriter gathers records of one shape into a block for each partition.
type blockWriter struct {
	header []byte
	seed   uint64
	limit  int
	blocks [][]byte
	emit   func(partition int, block []byte) error
}

func (s *Set) newBlockWriter(query, shape, partitions int, emit func(int, []byte) error) *blockWriter {
	return &blockWriter{
		header: binary.AppendUvarint(binary.AppendUvarint(nil, uint64(query)), uint64(shape)),
		seed:   s.plans[query].signature(),
		limit:  min(max(s.budget.sorter/partitions, minBlockBytes), maxBlockBytes),
		blocks: make([][]byte, partitions),
		emit:   emit,
	}
}

func (p *plan) signature() uint64 {
	return xxh3.Hash(fmt.Append(nil, p.schema.Fields, p.Measures, len(p.Per)))
}

func (w *blockWriter) add(partition int, record []byte) error {
	block := &w.blocks[partition]
	if len(*block) == 0 {
		*block = append(*block, w.header...)
	}
	if *block = append(*block, record...); len(*block) < w.limit {
		return nil
	}
	return w.flush(partition)
}

func (w *blockWriter) flush(partition int) error {
	block := w.blocks[partition]
	if len(block) == 0 {
		return nil
	}
	block = binary.LittleEndian.AppendUint64(block, xxh3.HashSeed(block, w.seed))
	w.blocks[partition] = block[:0]
	return w.emit(partition, block)
}

func (w *blockWriter) close() error {
	for partition := range w.blocks {
		if err := w.flush(partition); err != nil {
			return err
		}
	}
	return nil
}
