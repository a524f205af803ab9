package geo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sort"
	"time"
	"unicode/utf8"

	"logkiln/internal/account"
	"logkiln/internal/geo/place"
)

// An ip2region .xdb file has a header, a jump table that is not used here, the records' text, and
// an index. An index entry is a first and a last address, then the text's length (uint16) and
// offset (uint32). Numbers and IPv4 addresses are little-endian.
const (
	xdbTextStart   = 256 + 256*256*8
	xdbPointerSize = 6
	xdbEntryV4     = 2*4 + xdbPointerSize
	xdbEntryV6     = 2*16 + xdbPointerSize
)

type xdbHeader struct {
	Version, IndexPolicy           uint16
	Created, FirstEntry, LastEntry uint32
	Family                         uint16 // 4 or 6, from version 3
}

// xdb numbers a record by the offset of its text.
type xdb struct {
	content []byte
	header  xdbHeader
	lengths map[uint32]uint16
	v4      *v4Ranges
	v6      []byte // the index
}

func readXDB(content []byte) (database, error) {
	db := &xdb{content: content, lengths: map[uint32]uint16{}}
	h := &db.header
	if _, err := binary.Decode(content, binary.LittleEndian, h); err != nil {
		return nil, errCutShort
	}
	size, add := xdbEntryV4, db.addV4
	switch {
	case h.Version == 3 && h.Family == 6:
		size, add = xdbEntryV6, db.addV6
	case h.Version == 2 || h.Version == 3 && h.Family == 4:
		db.v4 = new(v4Ranges)
	default:
		return nil, errors.New("it has no xdb header of version 2 or 3")
	}
	first, end := int(h.FirstEntry), int(h.LastEntry)+size
	switch {
	case first < xdbTextStart || end <= first || (end-first)%size != 0:
		return nil, errors.New("its header points at no index")
	case end > len(content):
		return nil, errCutShort
	}
	db.v6 = content[first:first]
	for entry := range slices.Chunk(content[first:end], size) {
		offset, length := xdbPointer(entry)
		if offset < xdbTextStart || int(offset)+int(length) > first {
			return nil, errors.New("its index points outside its records")
		}
		if length == 0 {
			offset = 0
		}
		db.lengths[offset] = length
		if err := add(entry, offset); err != nil {
			return nil, err
		}
	}
	if db.v4 != nil {
		db.v4.finish()
	}
	return db, nil
}

func xdbPointer(entry []byte) (offset uint32, length uint16) {
	pointer := entry[len(entry)-xdbPointerSize:]
	return binary.LittleEndian.Uint32(pointer[2:]), binary.LittleEndian.Uint16(pointer)
}

func (db *xdb) addV4(entry []byte, record uint32) error {
	return db.v4.add(binary.LittleEndian.Uint32(entry), binary.LittleEndian.Uint32(entry[4:]), record)
}

func (db *xdb) addV6(entry []byte, _ uint32) error {
	n := len(db.v6)
	if bytes.Compare(entry[:16], entry[16:32]) > 0 || n > 0 && bytes.Compare(db.v6[n-xdbEntryV6+16:][:16], entry[:16]) >= 0 {
		return errDisorder
	}
	db.v6 = db.v6[:n+xdbEntryV6]
	return nil
}

func (db *xdb) find(addr netip.Addr) (uint32, error) {
	if db.v4 != nil {
		return db.v4.find(addr)
	}
	ip, entries := addr.As16(), len(db.v6)/xdbEntryV6
	entry := func(i int) []byte { return db.v6[i*xdbEntryV6:][:xdbEntryV6] }
	i := sort.Search(entries, func(i int) bool { return bytes.Compare(entry(i)[16:32], ip[:]) >= 0 })
	if addr.Is4() || i == entries || bytes.Compare(entry(i)[:16], ip[:]) > 0 {
		return 0, nil
	}
	if offset, length := xdbPointer(entry(i)); length > 0 {
		return offset, nil
	}
	return 0, nil
}

func (db *xdb) place(record uint32) (place.Place, error) {
	text := db.content[record:][:db.lengths[record]]
	p, ok := place.FromIP2Region(string(text))
	if !ok || !utf8.Valid(text) {
		return p, fmt.Errorf("the record %.60q is not country|province|city|ISP or a known variant", text)
	}
	return p, nil
}

func (db *xdb) describe() account.PlaceData {
	return account.PlaceData{Date: time.Unix(int64(db.header.Created), 0).UTC().Format(time.DateOnly)}
}
