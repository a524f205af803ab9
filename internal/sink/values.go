package sink

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"sync"
	"unsafe"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

const (
	// The room that one value's text has. The longest time is "-290308-12-21T19:59:05.224192+08:00".
	numberSlot = 32
	timeSlot   = 64

	// knownDays is over a year, since times may come in no order.
	knownDays = 512

	zeroDigits = 0x3030303030303030
)

// speller writes the values of one column, of any type but text. Each value goes in a slot of its
// own, so that no row waits for the length of the one before.
type speller struct {
	kind       batch.Type
	clock      *clock.Clock
	json       bool
	withOffset bool
	slots      []byte
	days       *[knownDays]dayTemplate
}

// spell sets a cell for each row from start on. The cells are valid until the next call.
func (s *speller) spell(cells []string, column *batch.Column, start int) {
	s.slots = batch.Resized(s.slots, len(cells)*timeSlot)
	switch s.kind {
	case batch.Int:
		spellInts(cells, column.Int[start:], s.slots)
	case batch.Time:
		s.spellTimes(cells, column.Int[start:], column.Null[start:])
	default:
		for i := range cells {
			cells[i] = batch.View(s.appendValue(s.slots[i*numberSlot:][:0:numberSlot], column, start+i))
		}
	}
}

// appendValue appends one value, whether or not it is NULL.
func (s *speller) appendValue(dst []byte, column *batch.Column, row int) []byte {
	if s.kind == batch.Float {
		return appendFloat(dst, column.Float[row], s.json)
	}
	value := column.Int[row]
	switch s.kind {
	case batch.Bool:
		return strconv.AppendBool(dst, value != 0)
	case batch.Duration:
		return clock.AppendSeconds(dst, value)
	case batch.Time:
		return s.appendTime(dst, value)
	case batch.Date:
		if s.json {
			return append(s.clock.AppendDay(append(dst, '"'), value), '"')
		}
		return s.clock.AppendDay(dst, value)
	default:
		return strconv.AppendInt(dst, value, 10)
	}
}

func (s *speller) appendTime(dst []byte, instant int64) []byte {
	if s.json {
		return append(s.clock.AppendRFC3339(append(dst, '"'), instant), '"')
	}
	return s.clock.AppendTime(dst, instant, s.withOffset)
}

// appendFloat appends the fewest digits that read back as x, with an exponent only at the extremes.
func appendFloat(dst []byte, x float64, json bool) []byte {
	switch size := math.Abs(x); {
	case json && (math.IsNaN(x) || math.IsInf(x, 0)):
		return append(dst, "null"...)
	case size != 0 && size < 1e-6 || size >= 1e21:
		return strconv.AppendFloat(dst, x, 'g', -1, 64)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, 64)
}

func spellInts(cells []string, values []int64, slots []byte) {
	table := digitTable()
	for i, value := range values[:len(cells)] {
		if uint64(value) >= 1e8 {
			cells[i] = batch.View(strconv.AppendInt(slots[i*numberSlot:][:0:numberSlot], value, 10))
			continue
		}
		digits := table.eight(uint32(value))
		leadingZeros := uint(bits.TrailingZeros64(digits|1<<56)) / 8
		slot := (*[8]byte)(slots[i*numberSlot:])
		binary.LittleEndian.PutUint64(slot[:], digits|zeroDigits)
		cells[i] = batch.View(slot[leadingZeros&7:])
	}
}

// fourDigits holds the decimal digits of each number below 10^4, one a byte, the first lowest.
type fourDigits [1e4]uint32

var digitTable = sync.OnceValue(func() *fourDigits {
	table := new(fourDigits)
	for n := range uint32(len(table)) {
		table[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24
	}
	return table
})

// eight returns the digits of a number below 10^8.
func (t *fourDigits) eight(n uint32) uint64 { return uint64(t[n/1e4]) | uint64(t[n%1e4])<<32 }

// dayTemplate is the text around the time of day, for all instants of one day with one offset.
type dayTemplate struct {
	midnight, offset int64 // the first is a wall time
	before, after    [16]byte
	// The lengths are 0 until the template is first set.
	beforeLength, afterLength uint8
}

func (s *speller) spellTimes(cells []string, instants []int64, nulls []bool) {
	if s.days == nil {
		s.days = new([knownDays]dayTemplate)
	}
	days, table := s.days, digitTable()
	for i, instant := range instants[:len(cells)] {
		if nulls[i] {
			continue
		}
		slot := (*[timeSlot]byte)(s.slots[i*timeSlot:])
		offset := s.clock.Offset(instant)
		day := &days[uint64(instant+offset)/uint64(clock.Day)%uint64(len(days))]
		micros := uint64(instant + offset - day.midnight)
		if micros >= uint64(clock.Day) || offset != day.offset || day.beforeLength == 0 {
			text := s.appendTime(slot[:0], instant)
			cells[i] = batch.View(text)
			day.set(text, instant+offset, offset)
			continue
		}
		seconds := micros / 1e6
		*(*[16]byte)(slot[:]) = day.before
		end := uint(day.beforeLength & 15)
		binary.LittleEndian.PutUint64(slot[end:], timeOfDay(seconds))
		end += 8
		if micros -= seconds * 1e6; micros != 0 {
			// Six digits leave the first byte 0, for the point.
			digits := table.eight(uint32(micros)) >> 8
			binary.LittleEndian.PutUint64(slot[end:], digits|zeroDigits&^0xff|'.')
			end += uint(bits.Len64(digits)+7) / 8
		}
		*(*[16]byte)(slot[end&31:]) = day.after
		cells[i] = unsafe.String(&slot[0], end+uint(day.afterLength))
	}
}

// set takes the template from a time's text.
func (d *dayTemplate) set(text []byte, wall, offset int64) {
	start := 0
	for text[start+len("hh")] != ':' {
		start++
	}
	end := start + len("hh:mm:ss")
	for end < len(text) && (text[end] == '.' || text[end]-'0' < 10) {
		end++
	}
	d.midnight, d.offset = clock.FloorDiv(wall, clock.Day)*clock.Day, offset
	d.beforeLength, d.afterLength = uint8(copy(d.before[:], text[:start])), uint8(copy(d.after[:], text[end:]))
}

// timeOfDay returns the text hh:mm:ss, the first byte lowest.
func timeOfDay(seconds uint64) uint64 {
	minutes := seconds * 139811 >> 23
	hours := minutes * 1093 >> 16
	twos := hours | (minutes-hours*60)<<24 | (seconds-minutes*60)<<48
	tens := twos * 103 >> 10 & 0x000f00000f00000f
	return tens | (twos-tens*10)<<8 | 0x30303a30303a3030
}
