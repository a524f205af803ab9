// Package builtin is the place table inside the program. It is searched where it lies, with
// nothing to unpack, so a run pays only for the pages that its addresses touch.
//
// Numbers are little-endian, and a record is a line of places.tsv, counted from 0:
//
//	places.tsv      code, country, province, city, ISP. Record 0 is "unknown"; those that IPv6
//	                uses come next, so that they fit in a byte
//	places.index    uint32: where each line begins, and where the last one ends
//	ipv4.ranges     uint32, by address: the low 14 bits of a range's first address, then its record in 18
//	ipv4.index      uint32: how many ranges begin before each /18, and how many there are
//	ipv6.ranges     uint64, by address: the high 56 bits of a range's first address, then its record in 8
//
// A range ends where the next begins, and the first begins at address 0.
package builtin

//go:generate go run ../generate data

import (
	_ "embed"
	"encoding/binary"
	"iter"
	"math"
	"sort"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/geo/place"
)

// The widths of the fields of a range.
const (
	v4RecordBits = 18
	v4LowBits    = 32 - v4RecordBits
	V6RecordBits = 8
)

var (
	//go:embed data/places.tsv
	places string
	//go:embed data/places.index
	placesIndex string
	//go:embed data/ipv4.ranges
	v4Ranges string
	//go:embed data/ipv4.index
	v4Index string
	//go:embed data/ipv6.ranges
	v6Ranges string

	// Notice credits the table's sources and gives their terms.
	//go:embed NOTICE
	Notice string
)

func at(numbers string, i uint32) uint32 {
	return binary.LittleEndian.Uint32(batch.Bytes(numbers)[4*i:])
}

// FindV4 returns the record of an IPv4 address.
func FindV4(ip uint32) (record uint32) {
	block := ip >> v4LowBits
	first := at(v4Index, block)
	// The search ends on the last range that begins at or before ip, which may be in an earlier block.
	found, key := first-1, int64(ip<<v4RecordBits|(1<<v4RecordBits-1))
	for left := at(v4Index, block+1) - found; left > 1; left -= left / 2 {
		after := (key - int64(at(v4Ranges, found+left/2))) >> 63
		found += left / 2 &^ uint32(after)
	}
	return at(v4Ranges, found) & (1<<v4RecordBits - 1)
}

// FindV6 returns the record of the IPv6 addresses that begin with the given 64 bits.
func FindV6(high uint64) (record uint32) {
	entry := func(i int) uint64 { return binary.LittleEndian.Uint64(batch.Bytes(v6Ranges)[8*i:]) }
	const mask = 1<<V6RecordBits - 1
	next := sort.Search(len(v6Ranges)/8, func(i int) bool { return entry(i) > high|mask })
	return uint32(entry(next-1) & mask)
}

// Place returns the place of a record. Its strings are the program's own and stay valid.
func Place(record uint32) (p place.Place) {
	line := places[at(placesIndex, record) : at(placesIndex, record+1)-1]
	for _, field := range []*string{&p.CountryCode, &p.Country, &p.Province, &p.City, &p.ISP} {
		*field, line, _ = strings.Cut(line, "\t")
	}
	return p
}

// Range is the IPv4 addresses from First to Last, both included.
type Range struct {
	First, Last uint32
	place.Place
}

// RangesV4 lists ranges that cover every IPv4 address once, in order. Some have the zero Place.
func RangesV4() iter.Seq[Range] {
	return func(yield func(Range) bool) {
		var current Range
		for block := range uint32(1 << v4RecordBits) {
			for i := at(v4Index, block); i < at(v4Index, block+1); i++ {
				entry := at(v4Ranges, i)
				first := block<<v4LowBits | entry>>v4RecordBits
				if current.Last = first - 1; i > 0 && !yield(current) {
					return
				}
				current = Range{first, math.MaxUint32, Place(entry & (1<<v4RecordBits - 1))}
			}
		}
		yield(current)
	}
}
