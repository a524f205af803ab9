package derive

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"
)

var (
	errNotInt      = errors.New("is not a whole number of 64 bits")
	errNotFloat    = errors.New("is not a number")
	errNotBool     = errors.New("is not true or false")
	errNotDuration = errors.New("is not a duration")
)

// smallestPage is the least unit in which any system maps memory.
const smallestPage = 4096

// readShortDigits reads one to eight digits at once, with no branch on how many there are.
// It loads eight bytes whatever the length, which is safe where they are in one page.
//
//go:norace
//go:nocheckptr
func readShortDigits(text string) (value int64, ok bool) {
	start := unsafe.Pointer(unsafe.StringData(text))
	if uint(len(text)-1) >= 8 || uintptr(start)%smallestPage > smallestPage-8 {
		return 0, false
	}
	digits := (binary.LittleEndian.Uint64((*[8]byte)(start)[:]) ^ 0x3030303030303030) << ((64 - 8*len(text)) & 63)
	ok = (digits|(digits+0x7676767676767676))&0x8080808080808080 == 0
	digits = (digits*10 + digits>>8) & 0x00ff00ff00ff00ff
	digits = (digits*100 + digits>>16) & 0x0000ffff0000ffff
	return int64((digits*10000 + digits>>32) & 0xffffffff), ok
}

// thousands matches digits in groups. One point before three digits could be either kind.
var thousands = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^-?[1-9]\d{0,2}(?:(?:[,' \x{a0}\x{202f}]\d{3})+|(?:\.\d{3}){2,})$`)
})

// readInt reads a whole number, which a spreadsheet may have saved as 54.0 or 1,234.
func readInt(text string) (int64, error) {
	value, digits := int64(0), 0
	for ; digits < len(text) && digits < 18 && text[digits]-'0' < 10; digits++ {
		value = value*10 + int64(text[digits]-'0')
	}
	if digits == len(text) && digits > 0 {
		return value, nil
	}
	if thousands().MatchString(text) {
		text = strings.Map(func(r rune) rune {
			if r == '-' || r >= '0' && r <= '9' {
				return r
			}
			return -1
		}, text)
	} else if whole, fraction, found := strings.Cut(text, "."); found && len(fraction) != 3 && strings.Trim(fraction, "0") == "" {
		text = whole
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errNotInt
	}
	return value, nil
}

// ReadFloat reads a finite decimal number.
func ReadFloat(text string) (float64, error) {
	if text == "" || text[0] > '9' {
		return 0, errNotFloat
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(value, 0) || math.IsNaN(value) || len(text) > 2 && (text[1]|0x20 == 'x' || text[2]|0x20 == 'x') {
		return 0, errNotFloat
	}
	return value, nil
}

func readBool(text string) (int64, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "1":
		return 1, nil
	case "false", "f", "no", "0":
		return 0, nil
	}
	return 0, errNotBool
}

// readDuration reads a number of units, seconds by default, or a duration such as 1.5ms.
// It adds up a list, in which nginx gives a time for each upstream that it tried.
func readDuration(text string, unit time.Duration) (int64, error) {
	unit = cmp.Or(unit, time.Second)
	if nanoseconds, ok := readDecimal(text, int64(unit)); ok {
		return nanoseconds, nil
	}
	if text == "" {
		return 0, errNotDuration
	}
	if number, err := ReadFloat(text); err == nil && math.Abs(number*float64(unit)) < math.MaxInt64 {
		return int64(math.Round(number * float64(unit))), nil
	}
	if duration, err := time.ParseDuration(text); err == nil {
		return int64(duration), nil
	}
	if !strings.Contains(text, ", ") && !strings.Contains(text, " : ") {
		return 0, errNotDuration
	}
	var total int64
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ':' || r == ' ' }) {
		nanoseconds, ok := readDecimal(item, int64(unit))
		if total += nanoseconds; !ok && item != "-" || total < 0 {
			return 0, errNotDuration
		}
	}
	return total, nil
}

// readDecimal reads digits with an optional fraction exactly, down to the nanosecond.
func readDecimal(text string, unit int64) (nanoseconds int64, ok bool) {
	at := 0
	for ; at < len(text) && at < 9 && text[at]-'0' < 10; at++ {
		nanoseconds = nanoseconds*10 + int64(text[at]-'0')
	}
	if nanoseconds *= unit; at == 0 {
		return 0, false
	}
	if at < len(text) && text[at] == '.' {
		for at++; at < len(text) && text[at]-'0' < 10; at++ {
			unit /= 10
			nanoseconds += unit * int64(text[at]-'0')
		}
	}
	return nanoseconds, at == len(text)
}
