package builtin

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"logkiln/internal/geo/place"
)

// Start is where a range begins: an IPv4 address, or the high 64 bits of an IPv6 address.
type Start struct {
	At    uint64
	Place place.Place
}

// Pack returns the table's files by name. Each list ascends from 0, and IPv6 ranges begin on a /56.
func Pack(v4, v6 []Start) (map[string][]byte, error) {
	files := map[string][]byte{}
	put := func(name string, n int) { files[name] = binary.LittleEndian.AppendUint32(files[name], uint32(n)) }

	records := map[place.Place]int{}
	for _, family := range []struct {
		starts []Start
		bits   int
	}{{[]Start{{}}, 0}, {v6, V6RecordBits}, {v4, v4RecordBits}} {
		lines := map[place.Place]string{}
		for _, start := range family.starts {
			if _, known := records[start.Place]; !known && lines[start.Place] == "" {
				p := start.Place
				lines[p] = strings.Join([]string{p.CountryCode, p.Country, p.Province, p.City, p.ISP}, "\t") + "\n"
			}
		}
		for _, p := range slices.SortedFunc(maps.Keys(lines), func(a, b place.Place) int { return cmp.Compare(lines[a], lines[b]) }) {
			records[p] = len(records)
			put("places.index", len(files["places.tsv"]))
			files["places.tsv"] = append(files["places.tsv"], lines[p]...)
		}
		if len(records) > 1<<family.bits {
			return nil, fmt.Errorf("%d places do not fit in %d bits", len(records), family.bits)
		}
	}
	put("places.index", len(files["places.tsv"]))

	for _, start := range v4 {
		put("ipv4.ranges", int(start.At)<<v4RecordBits|records[start.Place])
	}
	for block := range uint64(1<<v4RecordBits + 1) {
		before, _ := slices.BinarySearchFunc(v4, block<<v4LowBits, func(s Start, at uint64) int { return cmp.Compare(s.At, at) })
		put("ipv4.index", before)
	}
	for _, start := range v6 {
		files["ipv6.ranges"] = binary.LittleEndian.AppendUint64(files["ipv6.ranges"], start.At|uint64(records[start.Place]))
	}
	return files, nil
}
