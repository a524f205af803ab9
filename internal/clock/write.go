package clock

import (
	"strconv"
	"time"
)

// AppendTime appends an instant as 2016-11-10 00:01:02, with a fraction only where it is not
// zero, and with +08:00 after it if withOffset.
func (c *Clock) AppendTime(dst []byte, instant int64, withOffset bool) []byte {
	dst = c.appendWall(dst, c.Wall(instant), ' ')
	if withOffset {
		dst = appendOffset(dst, c.offset)
	}
	return dst
}

// AppendRFC3339 appends an instant as 2016-11-10T00:01:02+08:00.
func (c *Clock) AppendRFC3339(dst []byte, instant int64) []byte {
	dst = c.appendWall(dst, c.Wall(instant), 'T')
	if c.offset == 0 {
		return append(dst, 'Z')
	}
	return appendOffset(dst, c.offset)
}

// AppendDay appends a day as 2016-11-10.
func (c *Clock) AppendDay(dst []byte, day int64) []byte {
	if day != c.day {
		midnight := time.Unix(day*(Day/Second), 0).UTC()
		y, m, d := midnight.Date()
		if y < 0 || y > 9999 {
			return midnight.AppendFormat(dst, time.DateOnly)
		}
		digit := func(n int) byte { return '0' + byte(uint(n)%10) }
		c.day = day
		c.dayText = [...]byte{digit(y / 1000), digit(y / 100), digit(y / 10), digit(y), '-', digit(int(m) / 10), digit(int(m)), '-', digit(d / 10), digit(d)}
	}
	return append(dst, c.dayText[:]...)
}

func (c *Clock) appendWall(dst []byte, wall int64, separator byte) []byte {
	day := FloorDiv(wall, Day)
	sinceMidnight := uint64(wall - day*Day)
	seconds := uint32(sinceMidnight / uint64(Second))
	h, m, s := byte(seconds/3600), byte(seconds/60%60), byte(seconds%60)
	dst = append(c.AppendDay(dst, day), separator, '0'+h/10, '0'+h%10, ':', '0'+m/10, '0'+m%10, ':', '0'+s/10, '0'+s%10)
	return appendFraction(dst, sinceMidnight%uint64(Second), uint64(Second))
}

// AppendSeconds appends a duration in nanoseconds as an exact decimal number of seconds.
func AppendSeconds(dst []byte, nanoseconds int64) []byte {
	size := uint64(nanoseconds)
	if nanoseconds < 0 {
		dst, size = append(dst, '-'), -size
	}
	const second = uint64(time.Second)
	return appendFraction(strconv.AppendUint(dst, size/second, 10), size%second, second)
}

// appendFraction appends part/whole from its decimal point on, or nothing if it is zero.
func appendFraction(dst []byte, part, whole uint64) []byte {
	if part == 0 {
		return dst
	}
	point := len(dst)
	dst = strconv.AppendUint(dst, whole+part, 10)
	dst[point] = '.'
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func appendOffset(dst []byte, offset int64) []byte {
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	h, m := byte(offset/Hour), byte(offset/Minute%60)
	return append(dst, sign, '0'+h/10, '0'+h%10, ':', '0'+m/10, '0'+m%10)
}
