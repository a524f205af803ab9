package rowstore

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"logkiln/internal/batch"
)

// The codes that stand for no entry.
const (
	nullCode = iota
	// literalCode marks a value that the dictionary had no room for, and its block spells out.
	literalCode
	firstCode
)

const (
	// A field that is not grouped by takes freeEntries values, and then one for every rowsPerEntry
	// rows, since text that seldom repeats gains nothing from codes.
	freeEntries  = 1 << 16
	rowsPerEntry = 32
	maxEntries   = 1 << 28
	// entryBytes is what an entry costs besides its text.
	entryBytes = 64
)

type dictionary struct {
	sync.Mutex
	codes   map[string]uint32
	values  []string
	rows    int
	grouped bool
	bytes   int64
	room    *atomic.Int64 // shared by a store's dictionaries
}

func newDictionaries(fields []batch.Field, grouped []string, memory int64) []*dictionary {
	room := new(atomic.Int64)
	room.Store(memory)
	all := make([]*dictionary, len(fields))
	for i, field := range fields {
		if field.Type == batch.Text {
			all[i] = &dictionary{codes: map[string]uint32{}, values: make([]string, firstCode), room: room, grouped: slices.Contains(grouped, field.Name)}
		}
	}
	return all
}

// code needs the lock.
func (d *dictionary) code(text string) uint32 {
	if code, ok := d.codes[text]; ok {
		return code
	}
	// A column takes no more than it leaves, so those with few values always find room.
	cost := int64(len(text) + entryBytes)
	if !d.grouped && len(d.values) > freeEntries+d.rows/rowsPerEntry || len(d.values) > maxEntries || d.bytes+cost > d.room.Load() {
		return literalCode
	}
	d.bytes += cost
	d.room.Add(-cost)
	text = strings.Clone(text)
	code := uint32(len(d.values))
	d.codes[text], d.values = code, append(d.values, text)
	return code
}
