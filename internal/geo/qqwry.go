package geo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/simplifiedchinese"

	"logkiln/internal/account"
	"logkiln/internal/geo/place"
)

// qqwry.dat begins with the offsets of its first and last index entry. An entry is a first address
// and the 3-byte offset of a last address, which two GBK texts follow, each ended by NUL. Where a
// text would begin there may be a redirect instead: a mark and a 3-byte offset.
const (
	qqwryEntry    = 7
	qqwryRedirect = 4
	redirectBoth  = 1
	redirectOne   = 2
)

var errBadOffset = errors.New("a record points outside the file")

// qqwry numbers a record by the offset of its texts.
type qqwry struct {
	v4Ranges
	content []byte
	version uint32 // the last record, which gives the file's date
}

func readQQWry(content []byte) (database, error) {
	if len(content) < 8 {
		return nil, errCutShort
	}
	first, end := int(binary.LittleEndian.Uint32(content)), int(binary.LittleEndian.Uint32(content[4:]))+qqwryEntry
	switch {
	case first < 8 || end <= first || (end-first)%qqwryEntry != 0:
		return nil, errors.New("it has no qqwry header")
	case end > len(content):
		return nil, errCutShort
	}
	db := &qqwry{content: content}
	for entry := range slices.Chunk(content[first:end], qqwryEntry) {
		at := uint24(entry[4:])
		if int(at)+4 >= len(content) {
			return nil, errBadOffset
		}
		record := at + 4
		if to, ok := db.redirect(record); ok && content[record] == redirectBoth {
			record = to
		}
		if err := db.add(binary.LittleEndian.Uint32(entry), binary.LittleEndian.Uint32(content[at:]), record); err != nil {
			return nil, err
		}
		db.version = record
	}
	db.finish()
	return db, nil
}

func uint24(b []byte) uint32 { return uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 }

func (db *qqwry) redirect(at uint32) (to uint32, ok bool) {
	if int(at)+qqwryRedirect > len(db.content) || db.content[at] != redirectBoth && db.content[at] != redirectOne {
		return 0, false
	}
	return uint24(db.content[at+1:]), true
}

// text reads a text, or a redirect to one, and returns the offset after it.
func (db *qqwry) text(at uint32) (text string, next uint32, err error) {
	start, redirected := db.redirect(at)
	switch {
	case !redirected:
		start = at
	case start == 0:
		return "", at + qqwryRedirect, nil
	}
	gbk, _, ended := bytes.Cut(db.content[min(int(start), len(db.content)):], []byte{0})
	if !ended {
		return "", 0, errBadOffset
	}
	if next = at + uint32(len(gbk)) + 1; redirected {
		next = at + qqwryRedirect
	}
	decoded, err := simplifiedchinese.GB18030.NewDecoder().Bytes(gbk)
	return string(decoded), next, err
}

func (db *qqwry) texts(record uint32) (where, note string, err error) {
	where, next, err := db.text(record)
	if err == nil {
		note, _, err = db.text(next)
	}
	return where, note, err
}

func (db *qqwry) place(record uint32) (place.Place, error) {
	where, note, err := db.texts(record)
	return place.FromQQWry(where, note), err
}

func (db *qqwry) describe() (data account.PlaceData) {
	_, note, _ := db.texts(db.version)
	var year, month, day int
	if _, err := fmt.Sscanf(strings.TrimSpace(note), "%d年%d月%d日", &year, &month, &day); err == nil {
		data.Date = fmt.Sprintf("%04d-%02d-%02d", year, month, day)
	}
	return data
}
