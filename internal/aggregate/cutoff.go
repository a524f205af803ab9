package aggregate

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

const (
	// maxCutoffBytes bounds what a thread remembers of the values of Per.
	maxCutoffBytes = 4 << 20
	cutoffOverhead = 120
	recentBits     = 11
)

// cutoff is the last group that would be shown for some values of Per, of those seen so far.
type cutoff struct {
	key []byte
	// rank and first decide most groups without a sort key. They never descend where sort keys
	// ascend, and stand for the ranking column and the first value of By.
	rank, first uint64
}

// cutoffs finds the cutoff for a group's values of Per.
type cutoffs struct {
	byPer map[string]*cutoff // by the start of the sort key
	only  *cutoff            // without Per
	room  int
	// recent is a cache in front of byPer. Its keys are the flags and words of Per, as records have them.
	recent     []*cutoff
	recentKeys []uint64
}

func (c *cutoffs) reset(room int) {
	c.byPer, c.only, c.room = map[string]*cutoff{}, nil, room
	clear(c.recent)
}

func (c *cutoffs) add(p *plan, key []byte, perLen int) {
	if c.room < 0 {
		return
	}
	c.room -= len(key) + cutoffOverhead
	cut := &cutoff{key: bytes.Clone(key)}
	if p.ranksByNumber() {
		cut.rank = spill.Leading(key[perLen:])
	}
	if len(p.By) > 0 {
		cut.first = spill.Leading(p.skipRank(key[perLen:]))
	}
	if perLen == 0 {
		c.only = cut
	}
	c.byPer[batch.View(cut.key[:perLen])] = cut
}

func (p *plan) ranksByNumber() bool { return !p.ByKey && p.rank >= len(p.groups().keys) }

// cutoffOf returns the cutoff that a group must beat, or nil if there is none yet.
func (r *ranker) cutoffOf(record []uint64) *cutoff {
	if len(r.plan.Per) == 0 || len(r.cutoffs.byPer) == 0 {
		return r.cutoffs.only
	}
	return r.cutoffOfPer(record)
}

func (r *ranker) cutoffOfPer(record []uint64) *cutoff {
	c, s, per := &r.cutoffs, r.plan.groups(), len(r.plan.Per)
	width := s.firstKeys(per).end
	if c.recent == nil {
		c.recent, c.recentKeys = make([]*cutoff, 1<<recentBits), make([]uint64, width<<recentBits)
	}
	flags, hash := record[0]&flagBits, uint64(0)
	for _, word := range record[1:width] {
		hash = (bits.RotateLeft64(hash, 29) ^ word) * 0x9e3779b97f4a7c15
	}
	at := int(hash >> (64 - recentBits))
	known := c.recentKeys[at*width:][:width]
	if c.recent[at] == nil || known[0] != flags || flags&hasTail != 0 || !slices.Equal(known[1:], record[1:width]) {
		r.key = r.set.appendKeys(r.key[:0], s, record, 0, per)
		c.recent[at], known[0] = c.byPer[string(r.key)], flags
		copy(known[1:], record[1:])
	}
	return c.recent[at]
}

// skipRare is fallsShort for the usual ranking, by count and without Per, and for a run of groups. It
// returns the records from the first that it cannot rule out.
func (r *ranker) skipRare(records []uint64) []uint64 {
	s, cut := r.plan.groups(), r.cutoffs.only
	if cut == nil || r.plan.ByKey || r.plan.rank != len(s.keys) || len(s.keys) == 0 {
		return records
	}
	needed, first, isText := uint64(spill.IntOf(^cut.rank)), cut.first, s.keys[0].typ == batch.Text
	for ; len(records) > 0; records = records[s.size(records):] {
		if count := records[0] >> countShift; count != needed {
			if count > needed {
				break
			}
		} else if !isText && records[1] <= first || isText && (records[2] >= tagKnown || bits.ReverseBytes64(records[1]) <= first) {
			break
		}
	}
	return records
}

// fallsShort reports whether a group plainly comes after a cutoff. Some that do are not found out.
func (r *ranker) fallsShort(record []uint64, cut *cutoff) bool {
	p, s := r.plan, r.plan.groups()
	if p.ranksByNumber() {
		word, null := r.rankValue(record)
		if null {
			word = 0
		}
		if ^word != cut.rank || word == 0 {
			return ^word > cut.rank
		}
	} else if !p.ByKey {
		return false
	}
	if len(p.By) == 0 {
		return false
	}
	switch k := &s.keys[len(p.Per)]; {
	case k.isNull(record):
		return cut.first < math.MaxUint64
	case k.typ != batch.Text:
		return record[k.at] > cut.first
	case record[k.at+1] < tagKnown:
		return bits.ReverseBytes64(record[k.at]) > cut.first
	}
	return binary.BigEndian.Uint64(batch.Bytes(r.set.textOf(s, record, len(p.Per)))) > cut.first
}
