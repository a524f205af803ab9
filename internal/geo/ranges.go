package geo

import (
	"errors"
	"math"
	"net/netip"
	"slices"

	"logkiln/internal/address"
)

var (
	errCutShort = errors.New("it is cut short")
	errDisorder = errors.New("its ranges are out of order")
)

// v4Ranges is the index of an IPv4 file, laid out for fast searches.
type v4Ranges struct {
	firsts  []uint32 // ascending from 0; a range ends where the next begins
	records []uint32
	before  []uint32 // how many ranges begin before each /16
	covered uint64   // the address after the last range added
}

// add appends a range. Ranges must ascend.
func (r *v4Ranges) add(first, last, record uint32) error {
	if uint64(first) < r.covered || last < first {
		return errDisorder
	}
	if uint64(first) > r.covered {
		r.begin(uint32(r.covered), 0)
	}
	r.begin(first, record)
	r.covered = uint64(last) + 1
	return nil
}

func (r *v4Ranges) begin(first, record uint32) {
	for len(r.before) <= int(first>>16) {
		r.before = append(r.before, uint32(len(r.firsts)))
	}
	r.firsts, r.records = append(r.firsts, first), append(r.records, record)
}

// finish is called after the last add.
func (r *v4Ranges) finish() {
	if r.covered <= math.MaxUint32 {
		r.begin(uint32(r.covered), 0)
	}
	for len(r.before) <= 1<<16 {
		r.before = append(r.before, uint32(len(r.firsts)))
	}
}

func (r *v4Ranges) find(addr netip.Addr) (uint32, error) {
	if !addr.Is4() {
		return 0, nil
	}
	ip := address.Number(addr)
	from := r.before[ip>>16]
	at, exact := slices.BinarySearch(r.firsts[from:r.before[ip>>16+1]], ip)
	if !exact {
		at--
	}
	return r.records[int(from)+at], nil
}
