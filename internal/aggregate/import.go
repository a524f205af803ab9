package aggregate

import (
	"encoding/binary"
	"errors"

	"github.com/zeebo/xxh3"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

var errBadBlock = errors.New("a block of partial results is damaged, or belongs to other queries")

// Import adds a block from Export or ExportTop. Blocks may come in any order, but each only once.
// It is safe for all goroutines, and does not keep the block.
func (s *Set) Import(block []byte) error {
	end := len(block) - checksumBytes
	query, n := binary.Uvarint(block)
	if n <= 0 || n >= end || query >= uint64(len(s.plans)) {
		return errBadBlock
	}
	p := s.plans[query]
	if xxh3.HashSeed(block[:end], p.signature()) != binary.LittleEndian.Uint64(block[end:]) {
		return errBadBlock
	}
	shape, m := binary.Uvarint(block[n:])
	records := block[n+m : end]

	s.importing.Lock()
	defer s.importing.Unlock()
	if s.importer == nil {
		s.importer = s.newImporter()
	}
	if shape == uint64(len(p.shapes)) {
		p.importCensus(records)
		return nil
	}
	return s.importer.read(s.importer.counters[query][shape], records)
}

func (p *plan) importCensus(data []byte) {
	groups, n := binary.Uvarint(data)
	part := p.newCensus()
	part.groups = int64(groups)
	readState(data[n:], p.groups(), part.totals)
	if p.cut == nil {
		p.cut = p.newCensus()
	}
	p.cut.add(p.groups(), part)
}

// importer reads keys back into columns, so that they get their cells as the keys of rows do.
type importer struct {
	*worker
	rows    *rowBuffer
	states  []uint64 // a record for each of the rows
	counter *counter
}

func (s *Set) newImporter() *importer {
	m := &importer{worker: s.newWorker()}
	m.rows = newRowBuffer(s.input.Fields, stepRecords, m.count)
	return m
}

func (m *importer) read(into *counter, data []byte) error {
	s := into.table.shape
	m.counter, m.states = into, batch.Resized(m.states, stepRecords*s.fixed)
	for len(data) > 0 {
		size := len(data)
		for _, k := range s.keys {
			data = spill.ReadValue(data, m.rows.Columns[k.column], m.rows.Rows)
		}
		data = readState(data, s, m.states[m.rows.Rows*s.fixed:])
		if err := m.rows.endRow(size - len(data)); err != nil {
			return err
		}
	}
	return m.rows.flush()
}

func (m *importer) count(b *batch.Batch) error {
	s := m.counter.table.shape
	m.next(b.Rows)
	records := m.keys(s, b.Columns, m.all)
	for at := 0; at < len(records); at += s.fixed {
		records[at] = records[at]&flagBits | m.states[at]&^flagBits
		copy(records[at+s.keyEnd:at+s.fixed], m.states[at+s.keyEnd:])
	}
	return m.add(m.counter, m.addTails(s, records, m.all))
}
