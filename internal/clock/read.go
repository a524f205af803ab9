package clock

import (
	"errors"
	"strings"
	"time"
)

// Stamp is a time as text gave it.
type Stamp struct {
	Wall      int64 // in the year 2000, a leap year, where NoYear
	Offset    int64
	HasOffset bool
	NoYear    bool
	DateOnly  bool

	// timeAt is where hh:mm:ss begins, or 0 where the text has no time of day of that width.
	timeAt int
}

// Reasons for which text is not a time.
var (
	ErrNotTime   = errors.New("is not a time")
	ErrAmbiguous = errors.New("could be day/month or month/day; give the field a layout in a format file, such as layout: \"%d/%m/%Y %H:%M:%S\"")
)

// ReadStamp reads a date, an optional time of day and an optional offset. Dates are 2016-11-10,
// 2016/11/10, 2016年11月10日, 10/Nov/2016, 10 Nov 2016, Nov 10 2016 or Nov 10, with month names in
// any case and an optional weekday first; the year may also follow the time of day.
// 10/11/2016 is never guessed at.
func ReadStamp(text string) (Stamp, error) {
	s := stampScanner{text: text}
	year, month, day, err := s.date()
	if err != nil {
		return Stamp{}, err
	}
	stamp := Stamp{DateOnly: s.rest() == ""}
	var sinceMidnight int64
	if !stamp.DateOnly {
		var ok bool
		if sinceMidnight, ok = s.timeOfDay(&stamp); !ok {
			return Stamp{}, ErrNotTime
		}
		s.offset(&stamp)
		if year < 0 && s.skipAny(" ") {
			year = s.year()
		}
	}
	if year < 0 {
		stamp.NoYear, year = true, 2000
	}
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if s.rest() != "" || month < 1 || month > 12 || midnight.Day() != day || stamp.NoYear && stamp.DateOnly {
		return Stamp{}, ErrNotTime
	}
	stamp.Wall = midnight.UnixMicro() + sinceMidnight
	return stamp, nil
}

// Resolve returns the instant of a stamp, which is in the clock's zone unless it has an offset.
func (c *Clock) Resolve(stamp Stamp) int64 {
	if stamp.HasOffset {
		return stamp.Wall - stamp.Offset
	}
	return c.Instant(stamp.Wall)
}

type stampScanner struct {
	text string
	at   int
}

func (s *stampScanner) rest() string { return s.text[s.at:] }

func (s *stampScanner) skip(prefix string) bool {
	found := len(s.rest()) >= len(prefix) && strings.EqualFold(s.rest()[:len(prefix)], prefix)
	if found {
		s.at += len(prefix)
	}
	return found
}

func (s *stampScanner) skipAny(set string) bool {
	start := s.at
	for s.at < len(s.text) && strings.IndexByte(set, s.text[s.at]) >= 0 {
		s.at++
	}
	return s.at > start
}

// number reads up to most digits.
func (s *stampScanner) number(most int) (value, digits int) {
	for ; digits < most && s.at < len(s.text) && s.text[s.at]-'0' < 10; digits++ {
		value = value*10 + int(s.text[s.at]-'0')
		s.at++
	}
	return value, digits
}

// year reads four digits, or reads nothing and returns -1.
func (s *stampScanner) year() int {
	year, digits := s.number(4)
	if digits != 4 {
		s.at -= digits
		return -1
	}
	return year
}

var (
	monthNames   = strings.Fields("January February March April May June July August September October November December")
	weekdayNames = strings.Fields("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
)

// name reads one of the names or its first three letters, and returns its place from 1, or 0.
func (s *stampScanner) name(names []string) int {
	if s.at < len(s.text) && s.text[s.at] < 'A' {
		return 0
	}
	for i, name := range names {
		if s.skip(name[:3]) {
			s.skip(name[3:])
			return i + 1
		}
	}
	return 0
}

// date returns the year -1 where the date has none.
func (s *stampScanner) date() (year, month, day int, err error) {
	const separators = "-/. "
	if s.name(weekdayNames) > 0 {
		s.skipAny(", ")
	}
	if month = s.name(monthNames); month > 0 {
		s.skipAny(separators)
		day, _ = s.number(2)
		afterDay := s.at
		s.skipAny(", ")
		if year = s.year(); year < 0 {
			s.at = afterDay
		}
		return year, month, day, nil
	}
	first, digits := s.number(4)
	if digits == 0 || digits == 3 || !s.skipAny(separators) && !s.skip("年") {
		return 0, 0, 0, ErrNotTime
	}
	named := true
	if month = s.name(monthNames); month == 0 {
		month, _ = s.number(2)
		named = false
	}
	if !s.skipAny(separators) && !s.skip("月") {
		return 0, 0, 0, ErrNotTime
	}
	if digits == 4 {
		day, _ = s.number(2)
		s.skip("日")
		return first, month, day, nil
	}
	switch year = s.year(); {
	case year < 0:
		return 0, 0, 0, ErrNotTime
	case !named:
		return 0, 0, 0, ErrAmbiguous
	}
	return year, month, first, nil
}

func (s *stampScanner) timeOfDay(stamp *Stamp) (sinceMidnight int64, ok bool) {
	s.skipAny("Tt:_ \t")
	start := s.at
	hour, hourDigits := s.number(2)
	if hourDigits == 0 || !s.skip(":") {
		return 0, false
	}
	minute, digits := s.number(2)
	second := 0
	if digits == 2 && s.skip(":") {
		second, digits = s.number(2)
	}
	if s.at-start == len("15:04:05") {
		stamp.timeAt = start
	}
	fraction, length := readFraction(s.rest())
	s.at += length
	if morning := s.skip(" AM"); morning || s.skip(" PM") {
		stamp.timeAt = 0
		if hour %= 12; !morning {
			hour += 12
		}
	}
	// A leap second is the first second of the next minute.
	valid := digits == 2 && hour < 24 && minute < 60 && second <= 60
	return int64(hour*3600+minute*60+second)*Second + fraction, valid
}

// readFraction reads .123 or ,123 from the start of text, down to the microsecond.
func readFraction(text string) (microseconds int64, length int) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' || text[1]-'0' > 9 {
		return 0, 0
	}
	unit := Second
	for length = 1; length < len(text) && text[length]-'0' < 10; length++ {
		unit /= 10
		microseconds += int64(text[length]-'0') * unit
	}
	return microseconds, length
}

func (s *stampScanner) offset(stamp *Stamp) {
	start := s.at
	s.skipAny(" ")
	stamp.HasOffset = s.skip("Z") || s.skip("UTC") || s.skip("GMT")
	if west := s.skip("-"); west || s.skip("+") {
		hours, digits := s.number(2)
		s.skip(":")
		minutes, _ := s.number(2)
		stamp.HasOffset = digits > 0 && hours < 24 && minutes < 60
		if stamp.Offset = int64(hours)*Hour + int64(minutes)*Minute; west {
			stamp.Offset = -stamp.Offset
		}
	}
	if !stamp.HasOffset {
		s.at = start
	}
}
