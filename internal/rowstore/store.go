// Package rowstore keeps parsed rows in the form that is quickest to query again and again.
//
// Rows are packed by column into blocks in a temporary file, which the system's page cache holds
// while there is room. Text is stored as codes of a dictionary for each column, so that filters
// and groupings do their work once a value. Only the dictionaries take the process's memory.
package rowstore

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

// blockRows is the least that a stored block holds: enough to be worth a read, and few enough
// for a query's columns to stay in the processor's cache.
const blockRows = 4096

// Store is rows that only grow. It serves one goroutine, and its snapshots any number. Its file
// is freed when neither it nor a snapshot is in use.
type Store struct {
	schema       batch.Schema
	dictionaries []*dictionary // nil for a column that is not text
	file         *os.File

	size int64
	// The rows are those of blocks and then those of open, which are too few for a block.
	blocks []block
	open   *draft
	packed []byte
}

// New returns an empty store whose dictionaries take about so many bytes at most. Those of the
// fields that queries will group by take every value that fits.
func New(schema batch.Schema, grouped []string, memory int64) (*Store, error) {
	file, err := spill.CreateVanishing(os.TempDir())
	if err != nil {
		return nil, fmt.Errorf("no place for the parsed rows; set TMPDIR to a folder with room: %w", err)
	}
	return &Store{schema: schema, dictionaries: newDictionaries(schema.Fields, grouped, memory), file: file, open: newDraft(len(schema.Fields))}, nil
}

// Append adds a stream's rows, or none if it fails. The stream has the store's schema.
func (s *Store) Append(ctx context.Context, rows batch.Stream) error {
	blocks, open := len(s.blocks), newDraft(len(s.schema.Fields))
	open.append(s.open)
	err := rows.Run(ctx, drafter{s})
	if err != nil {
		s.blocks, s.open = slices.Clip(s.blocks[:blocks]), open
	}
	return err
}

func (s *Store) add(rows *draft) error {
	if s.open.rows > 0 || rows.rows < blockRows {
		s.open.append(rows)
		rows = s.open
	}
	if rows.rows < blockRows {
		return nil
	}
	sealed := block{from: s.file, offset: s.size, rows: rows.rows}
	s.packed, sealed.columns = rows.pack(s.packed[:0])
	if _, err := s.file.WriteAt(s.packed, s.size); err != nil {
		return fmt.Errorf("cannot keep the parsed rows; set TMPDIR to a folder with room: %w", err)
	}
	s.size += int64(len(s.packed))
	s.blocks = append(s.blocks, sealed)
	s.open.reset()
	return nil
}

// Snapshot returns the rows so far.
func (s *Store) Snapshot() Snapshot {
	return Snapshot{store: s, blocks: slices.Clip(s.blocks)}.with(s.open)
}

// Snapshot is rows that never change.
type Snapshot struct {
	store  *Store
	blocks []block
	dicts  []*batch.Dict // nil for a column that is not text
}

// With returns the snapshot followed by a few more rows, which the store does not keep.
// It is for the store's goroutine.
func (s Snapshot) With(batches []*batch.Batch) Snapshot {
	more := newDraft(len(s.store.schema.Fields))
	known := make([]translation, len(more.columns))
	for _, b := range batches {
		more.add(b, s.store.dictionaries, known)
	}
	return s.with(more)
}

func (s Snapshot) with(rows *draft) Snapshot {
	s.dicts = make([]*batch.Dict, len(rows.columns))
	for i, dictionary := range s.store.dictionaries {
		if dictionary != nil {
			s.dicts[i] = &batch.Dict{Values: dictionary.values}
		}
	}
	if rows.rows > 0 {
		packed, columns := rows.pack(nil)
		s.blocks = append(slices.Clip(s.blocks), block{from: bytes.NewReader(packed), rows: rows.rows, columns: columns})
	}
	return s
}

// Schema has every field of the rows.
func (s Snapshot) Schema() batch.Schema { return s.store.schema }

// Rows returns how many rows there are.
func (s Snapshot) Rows() (rows int64) {
	for _, b := range s.blocks {
		rows += int64(b.rows)
	}
	return rows
}
