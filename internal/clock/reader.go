package clock

import (
	"errors"
	"math"
	"strings"
	"time"
)

var errNoYear = errors.New("has no year, and falls on no day of the twelve months that the log can span; --year sets them")

// Reader reads the times of a log. Lines mostly share their date and offset with the line before,
// so it remembers those and reads only the time of day. It serves one goroutine.
type Reader struct {
	clock  *Clock
	layout string // for package time, or ""
	unit   int64  // nanoseconds in one of an epoch number, or 0 to go by its size

	// yearsEnd is the wall time that ends the twelve months in which times without a year lie.
	yearsEnd int64

	day *knownDay // the last time's
	// days has earlier ones by their text before the time of day, for logs that are out of order.
	days map[string]*knownDay

	// First is the first time that was read as text, if HasFirst.
	First    Stamp
	HasFirst bool
}

// knownDay is a time's text around its time of day, and the midnight that the text stands for.
type knownDay struct {
	before, after string
	midnight      Stamp
	frame         frame
}

var noDay = &knownDay{frame: frame{length: -1}}

// maxKnownDays is over ten years.
const maxKnownDays = 4096

// NewReader reads times that carry no offset in the zone. Layout comes from Layout, or is "" for
// all that ReadStamp reads and for epoch numbers, whose unit may be left 0.
func NewReader(zone *time.Location, layout string, unit time.Duration) *Reader {
	return &Reader{clock: New(zone), layout: layout, unit: int64(unit), day: noDay, days: map[string]*knownDay{}}
}

// EndYearsAt puts times without a year in the twelve months that end at a wall time.
func (r *Reader) EndYearsAt(wall int64) {
	if wall != r.yearsEnd {
		r.yearsEnd, r.day = wall, noDay
		clear(r.days)
	}
}

// Read returns the instant that text stands for.
func (r *Reader) Read(text string) (int64, error) {
	if at := len(r.day.before); at > 0 && len(text) >= at+clockFaceBytes && (text[:at] == r.day.before || r.recall(text[:at])) {
		sinceMidnight, ok := readClockFace(wordAt(text, at))
		day, rest := r.day, text[at+clockFaceBytes:]
		if len(rest) != len(day.after) {
			fraction, length := readFraction(rest)
			sinceMidnight, rest = sinceMidnight+fraction, rest[length:]
		}
		if ok && rest == day.after {
			stamp := day.midnight
			stamp.Wall += sinceMidnight
			return r.clock.Resolve(stamp), nil
		}
	}
	if r.layout == "" {
		if instant, ok := readEpoch(text, r.unit); ok {
			return instant, nil
		}
	}
	return r.readAfresh(text)
}

func (r *Reader) recall(before string) bool {
	day, known := r.days[before]
	if known {
		r.day = day
	}
	return known
}

func (r *Reader) readAfresh(text string) (int64, error) {
	stamp, err := readWithLayout(text, r.layout)
	if err != nil {
		return 0, err
	}
	if !r.HasFirst {
		r.First, r.HasFirst = stamp, true
	}
	if stamp.NoYear {
		if stamp.Wall, err = r.giveYear(stamp.Wall); err != nil {
			return 0, err
		}
	}
	if at := stamp.timeAt; at > 0 {
		if sinceMidnight, ok := readClockFace(wordAt(text, at)); ok {
			rest := text[at+clockFaceBytes:]
			fraction, length := readFraction(rest)
			r.day = &knownDay{strings.Clone(text[:at]), strings.Clone(rest[length:]), stamp, newFrame(text, at, len(rest)-length)}
			r.day.midnight.Wall -= sinceMidnight + fraction
			if len(r.days) == maxKnownDays {
				clear(r.days)
			}
			r.days[r.day.before] = r.day
		}
	}
	return r.clock.Resolve(stamp), nil
}

// giveYear decides by the day alone, so that all times of one day get the same year.
func (r *Reader) giveYear(wall int64) (int64, error) {
	t, end := time.UnixMicro(wall).UTC(), time.UnixMicro(r.yearsEnd).UTC()
	year := end.Year()
	if t.Month() > end.Month() || t.Month() == end.Month() && t.Day() > end.Day() {
		year--
	}
	moved := t.AddDate(year-t.Year(), 0, 0)
	if moved.Day() != t.Day() {
		return 0, errNoYear
	}
	return moved.UnixMicro(), nil
}

// readClockFace reads the word hh:mm:ss.
func readClockFace(word uint64) (sinceMidnight int64, ok bool) {
	digits := word ^ 0x30303a30303a3030
	// Adding 0x76 to a byte sets its top bit unless it is at most 9; the colons must be 0.
	ok = (digits|(digits+0x76767f76767f7676))&0x8080808080808080 == 0
	pairs := digits*10 + digits>>8
	hour, minute, second := int64(pairs&0xff), int64(pairs>>24&0xff), int64(pairs>>48&0xff)
	return (hour*3600 + minute*60 + second) * Second, ok && hour < 24 && minute < 60 && second < 60
}

// readEpoch reads a count since 1970. Without a unit, it is the one that puts the time between
// 1973 and 5138, which no two units do; smaller numbers, such as 20161110, are not guessed at.
func readEpoch(text string, unit int64) (instant int64, ok bool) {
	var whole uint64
	digits := 0
	for ; digits < len(text) && text[digits]-'0' < 10; digits++ {
		whole = whole*10 + uint64(text[digits]-'0')
	}
	fraction, length := readFraction(text[digits:])
	if digits == 0 || digits > 19 || digits+length != len(text) {
		return 0, false
	}
	if unit == 0 {
		switch {
		case digits == len("20161110000102") && text[0] == '2', whole < 1e8:
			return 0, false
		case whole < 1e11:
			unit = 1e9
		case whole < 1e14:
			unit = 1e6
		case whole < 1e17:
			unit = 1e3
		default:
			unit = 1
		}
	}
	if unit < 1000 {
		return int64(whole / 1000), true
	}
	// The last instant of the year 9999.
	const latest = 253402300799999999
	each := unit / 1000
	return int64(whole)*each + fraction*each/Second, whole <= math.MaxInt64 && int64(whole) <= latest/each
}
