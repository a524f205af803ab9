package main

import (
	"encoding/binary"
	"net/netip"

	"logkiln/internal/geo/builtin"
	"logkiln/internal/geo/place"
)

// specialV4 are the networks that IANA keeps off the public internet, in order.
var specialV4 = []string{
	"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
	"192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15",
	"198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",
}

// specialV6 are all but global unicast, and within it Teredo, documentation and 6to4.
var specialV6 = []string{"::/3", "2001::/32", "2001:db8::/32", "2002::/16", "3fff::/20", "4000::/2", "8000::/1"}

// mergeV4 takes ip2region where it says China and DB-IP, which is newer, says China or nothing.
func mergeV4(china, world ranges) (starts []builtin.Start) {
	merged := overlay(china, world, func(china, world *place.Place) *place.Place {
		if china.Country == place.China && (world.Country == place.China || world.Country == "") {
			return china
		}
		return world
	})
	for _, s := range without(merged, specialV4) {
		starts = append(starts, builtin.Start{At: uint64(binary.BigEndian.Uint32(s.at.AsSlice())), Place: *s.place})
	}
	return starts
}

// narrowV6 fits ranges to the table's /56 steps. A /56 that spans two countries gets none.
func narrowV6(all ranges) (starts []builtin.Start) {
	all = without(all, specialV6)
	var steps ranges
	for i, s := range all {
		step, _ := s.at.Prefix(64 - builtin.V6RecordBits)
		if step.Addr() == s.at {
			steps.begin(s.at, s.place)
			continue
		}
		steps.begin(step.Addr(), unknown)
		if i+1 == len(all) || !step.Contains(all[i+1].at) {
			steps.begin(lastOf(step).Next(), s.place)
		}
	}
	for _, s := range steps {
		starts = append(starts, builtin.Start{At: binary.BigEndian.Uint64(s.at.AsSlice()), Place: *s.place})
	}
	return starts
}

// without leaves the networks with no place. The first begins at address 0.
func without(all ranges, networks []string) ranges {
	var special ranges
	marked := &place.Place{ISP: "special"}
	for _, text := range networks {
		network := netip.MustParsePrefix(text)
		special.set(network.Addr(), lastOf(network), marked)
	}
	return overlay(all, special, func(p, mark *place.Place) *place.Place {
		if mark == marked {
			return unknown
		}
		return p
	})
}

// overlay gives every address the place that choose picks from its places in a and b.
func overlay(a, b ranges, choose func(a, b *place.Place) *place.Place) (result ranges) {
	inA, inB := unknown, unknown
	for len(a) > 0 || len(b) > 0 {
		var at netip.Addr
		if len(b) == 0 || len(a) > 0 && a[0].at.Less(b[0].at) {
			at, inA, a = a[0].at, a[0].place, a[1:]
		} else {
			at, inB, b = b[0].at, b[0].place, b[1:]
		}
		result.begin(at, choose(inA, inB))
	}
	return result
}
