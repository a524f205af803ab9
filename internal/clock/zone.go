// Package clock reads, converts and writes times, fast enough to do so for every line.
//
// An instant is microseconds since 1970 UTC. A wall time is the same count for what a clock in
// some zone shows. A day is days since 1970.
package clock

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for machines that have no zone files

	"logkiln/internal/usage"
)

// Lengths of time, in microseconds.
const (
	Second = int64(time.Second / time.Microsecond)
	Minute = 60 * Second
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

var offsetName = regexp.MustCompile(`^(?i:UTC|GMT)?([+-])(\d\d?)(?::?([0-5]\d))?$`)

// LoadZone reads a zone's name (Asia/Shanghai, UTC) or offset (+08:00, +0800, UTC+8).
// The result's String method returns a name that LoadZone reads.
func LoadZone(name string) (*time.Location, error) {
	if match := offsetName.FindStringSubmatch(name); match != nil {
		hours, _ := strconv.Atoi(match[2])
		minutes, _ := strconv.Atoi(match[3])
		if seconds := hours*3600 + minutes*60; hours < 24 {
			if match[1] == "-" {
				seconds = -seconds
			}
			return FixedZone(seconds), nil
		}
	}
	if strings.EqualFold(name, "utc") || name == "Z" {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, usage.Errorf("unknown time zone %q; give a name such as Asia/Shanghai or UTC, or an offset such as +08:00", name)
	}
	return zone, nil
}

// FixedZone returns the zone that is always so many seconds east of UTC, named by its offset.
func FixedZone(seconds int) *time.Location {
	if seconds == 0 {
		return time.UTC
	}
	return time.FixedZone(string(appendOffset(nil, int64(seconds)*Second)), seconds)
}

// Clock converts between instants and one zone's wall times. It remembers the last answers,
// so it serves one goroutine at a time.
type Clock struct {
	zone *time.Location

	from, to, offset int64 // instants in [from, to) have this offset

	day     int64
	dayText [len("2006-01-02")]byte
}

// New returns a clock for the zone.
func New(zone *time.Location) *Clock {
	return &Clock{zone: zone, day: math.MinInt64}
}

// Offset returns how far the zone is ahead of UTC at an instant.
func (c *Clock) Offset(instant int64) int64 {
	if instant < c.from || instant >= c.to {
		c.lookUp(instant)
	}
	return c.offset
}

func (c *Clock) lookUp(instant int64) {
	t := time.UnixMicro(instant).In(c.zone)
	_, seconds := t.Zone()
	c.from, c.to, c.offset = math.MinInt64, math.MaxInt64, int64(seconds)*Second
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		c.from = start.UnixMicro()
	}
	if !end.IsZero() {
		c.to = end.UnixMicro()
	}
}

// Wall returns the wall time of an instant.
func (c *Clock) Wall(instant int64) int64 { return instant + c.Offset(instant) }

// Instant returns the instant of a wall time. A repeated wall time is the earlier instant, and a
// skipped one moves forward by the length of the gap.
func (c *Clock) Instant(wall int64) int64 {
	if wall-Day >= c.from && wall+Day < c.to {
		return wall - c.offset
	}
	before, after := c.Offset(wall-Day), c.Offset(wall+Day)
	if c.Offset(wall-before) != before && c.Offset(wall-after) == after {
		return wall - after
	}
	return wall - before
}

// DayOf returns the day on which an instant falls.
func (c *Clock) DayOf(instant int64) int64 { return FloorDiv(c.Wall(instant), Day) }

// StartOf returns the first instant of a day.
func (c *Clock) StartOf(day int64) int64 { return c.Instant(day * Day) }

// FloorDiv divides by a positive number and rounds down, for times before 1970 too.
func FloorDiv(n, by int64) int64 {
	if n < 0 {
		return (n - by + 1) / by
	}
	return n / by
}
