package report

import (
	"time"

	"logkiln/internal/clock"
)

// Step is the width of a timeline's buckets, which follow the clock and calendar of the zone shown.
type Step struct {
	Count int    `json:"count"`
	Unit  string `json:"unit"` // minute, hour, day, week, month or year
	// length is exact up to an hour, and typical above that.
	length int64
}

// maxBuckets keeps a day's log at quarter-hours and three months' at days.
const maxBuckets = 100

var steps = [...]Step{
	{1, "minute", clock.Minute},
	{5, "minute", 5 * clock.Minute},
	{15, "minute", 15 * clock.Minute},
	{1, "hour", clock.Hour},
	{3, "hour", 3 * clock.Hour},
	{6, "hour", 6 * clock.Hour},
	{1, "day", clock.Day},
	{1, "week", 7 * clock.Day},
	{1, "month", 30 * clock.Day},
	{1, "year", 365 * clock.Day},
}

func stepFor(span int64) Step {
	for _, step := range steps {
		if span < maxBuckets*step.length {
			return step
		}
	}
	return steps[len(steps)-1]
}

// Floor returns the start of the bucket that holds an instant.
func (s Step) Floor(c *clock.Clock, instant int64) int64 {
	wall := c.Wall(instant)
	start := clock.FloorDiv(wall, s.length) * s.length
	switch s.Unit {
	case "week":
		const firstMonday = 4 * clock.Day
		start = clock.FloorDiv(wall-firstMonday, s.length)*s.length + firstMonday
	case "month", "year":
		year, month, _ := time.UnixMicro(wall).UTC().Date()
		if s.Unit == "year" {
			month = time.January
		}
		start = time.Date(year, month, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	}
	// An hour that the clock repeats has buckets of its own; a longer bucket takes both passes.
	if offset := wall - instant; s.length <= clock.Hour && c.Offset(start-offset) == offset {
		return start - offset
	}
	return c.Instant(start)
}

// Next returns the start of the bucket after the one that begins at start.
func (s Step) Next(c *clock.Clock, start int64) int64 {
	// Months and changes of the clock make buckets uneven, but none is under a quarter of the length.
	for probe := start; ; probe += s.length / 4 {
		if next := s.Floor(c, probe); next > start {
			return next
		}
	}
}
