package geo

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"net/netip"

	"logkiln/internal/address"
	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

// The positions of Fields.
const (
	countryCode = iota
	country
	province
	city
	isp
	fieldCount
)

// codes is a place as the code of each of its names. Code 0 is NULL.
type codes [fieldCount]uint32

// recentBits sizes the cache of addresses to stay within a core's second-level cache.
const recentBits = 14

// recent is an address of 8 to 16 bytes, which its length and its ends spell out, with its place.
type recent struct {
	ends
	length, spot uint32
}

type ends struct{ head, tail uint64 }

// miss is an address of the current batch that the cache lacked.
type miss struct {
	addr         netip.Addr
	cached       *recent
	record, spot uint32
}

// pending marks a spot that is not known yet. The other bits are a position in Locator.misses.
const pending = 1 << 31

// Locator looks addresses up for one goroutine, and remembers what it has seen.
type Locator struct {
	places *Places
	recent *[1 << recentBits]recent

	// A spot is a position in known. Spot 0 is nowhere.
	known        []codes
	spotOfRecord []map[uint32]uint32 // for each database
	spotOfMerge  map[codes]uint32
	names        [fieldCount]dictionary

	// These are of the current rows.
	keys   []ends
	hashes []uint64
	spots  []uint32
	misses []miss
}

type dictionary struct {
	batch.Dict
	codeOf map[string]uint32
}

func (d *dictionary) code(name string) uint32 {
	code, ok := d.codeOf[name]
	if !ok {
		code = uint32(len(d.Values))
		d.Values, d.codeOf[name] = append(d.Values, name), code
	}
	return code
}

// NewLocator returns a Locator for one goroutine.
func (p *Places) NewLocator() *Locator {
	l := &Locator{places: p, recent: new([1 << recentBits]recent), known: make([]codes, 1), spotOfMerge: map[codes]uint32{}}
	for range p.databases {
		l.spotOfRecord = append(l.spotOfRecord, map[uint32]uint32{0: 0})
	}
	for i := range l.names {
		l.names[i].codeOf = map[string]uint32{}
		l.names[i].code("")
	}
	return l
}

// Locate makes each column of out that is not nil the field of that position in Fields, for a
// text column of addresses. The columns get a Dict, and their strings stay valid.
// It fails only where a place file is damaged.
func (l *Locator) Locate(addresses *batch.Column, out [fieldCount]*batch.Column) error {
	if err := l.findSpots(addresses.Text); err != nil {
		return err
	}
	for field, column := range out {
		if column == nil {
			continue
		}
		column.Type = batch.Text
		column.Resize(len(l.spots))
		column.Dict, column.Codes = &l.names[field].Dict, batch.Resized(column.Codes, len(l.spots))
		known, names, codes, null, text := l.known, column.Dict.Values, column.Codes, column.Null, column.Text
		for row, spot := range l.spots {
			code := known[spot][field]
			codes[row], null[row], text[row] = code, code == 0, names[code]
		}
	}
	return nil
}

// findSpots sets the spot of each row. It looks up the addresses that the cache lacks together,
// so that their waits for memory overlap.
func (l *Locator) findSpots(addresses []string) error {
	l.spots, l.misses = batch.Resized(l.spots, len(addresses)), l.misses[:0]
	l.keys, l.hashes = batch.Resized(l.keys, len(addresses)), batch.Resized(l.hashes, len(addresses))
	keys, hashes := l.keys, l.hashes[:len(l.keys)]
	for row, text := range addresses[:len(keys)] {
		if bytes := batch.Bytes(text); len(bytes) >= 8 {
			head, tail := binary.LittleEndian.Uint64(bytes), binary.LittleEndian.Uint64(bytes[len(bytes)-8:])
			high, low := bits.Mul64(head^0x9e3779b97f4a7c15, tail^0xc2b2ae3d27d4eb4f)
			keys[row], hashes[row] = ends{head, tail}, (high^low)*0x9e3779b97f4a7c15
		}
	}
	vector.PrefetchSlots(l.recent[:], hashes)
	for row, text := range addresses[:len(keys)] {
		if len(text) < 8 || len(text) > 16 {
			l.spots[row] = l.addMiss(text, nil)
			continue
		}
		seen := &l.recent[hashes[row]>>(64-recentBits)]
		if seen.ends != keys[row] || seen.length != uint32(len(text)) {
			*seen = recent{keys[row], uint32(len(text)), l.addMiss(text, seen)}
		}
		l.spots[row] = seen.spot
	}
	for i := range l.places.databases {
		if err := l.lookUp(i); err != nil {
			clear(l.recent[:])
			return damaged(l.places.files[i], err)
		}
	}
	for i := range l.misses {
		if m := &l.misses[i]; m.cached != nil && m.cached.spot == pending|uint32(i) {
			m.cached.spot = m.spot
		}
	}
	for row, spot := range l.spots {
		if spot&pending != 0 {
			l.spots[row] = l.misses[spot&^pending].spot
		}
	}
	return nil
}

// addMiss returns a pending spot, or nowhere for text that is no public address.
func (l *Locator) addMiss(text string, cached *recent) (spot uint32) {
	addr, ok := address.Parse(text)
	if !ok || addr.IsPrivate() || !addr.IsGlobalUnicast() {
		return 0
	}
	l.misses = append(l.misses, miss{addr: addr, cached: cached})
	return pending | uint32(len(l.misses)-1)
}

// lookUp merges what one database knows into the spot of each miss.
func (l *Locator) lookUp(database int) (err error) {
	db, spotOf := l.places.databases[database], l.spotOfRecord[database]
	for i := range l.misses {
		if l.misses[i].record, err = db.find(l.misses[i].addr); err != nil {
			return err
		}
	}
	for i := range l.misses {
		m := &l.misses[i]
		spot, seen := spotOf[m.record]
		if !seen {
			if spot, err = l.learn(db, m.record); err != nil {
				return err
			}
			spotOf[m.record] = spot
		}
		m.spot = l.merge(m.spot, spot)
	}
	return nil
}

func (l *Locator) learn(db database, record uint32) (spot uint32, err error) {
	p, err := db.place(record)
	var c codes
	for field, name := range [...]string{p.CountryCode, p.Country, p.Province, p.City, p.ISP} {
		c[field] = l.names[field].code(name)
	}
	l.known = append(l.known, c)
	return uint32(len(l.known) - 1), err
}

// merge adds to the first place what the second knows, as far as the two agree.
func (l *Locator) merge(first, second uint32) uint32 {
	if first == 0 || second == 0 {
		return first + second
	}
	merged, more := l.known[first], l.known[second]
	for field := countryCode; field <= city && (merged[field] == 0 || merged[field] == more[field]); field++ {
		merged[field] = more[field]
	}
	merged[isp] = cmp.Or(merged[isp], more[isp])
	spot, ok := l.spotOfMerge[merged]
	if !ok {
		spot = uint32(len(l.known))
		l.known, l.spotOfMerge[merged] = append(l.known, merged), spot
	}
	return spot
}
