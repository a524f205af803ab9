package filter

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"logkiln/internal/clock"
	"logkiln/internal/usage"
)

var (
	daysFromToday = map[string]int64{"yesterday": -1, "today": 0, "tomorrow": 1}
	ageUnits      = map[byte]int64{'s': clock.Second, 'm': clock.Minute, 'h': clock.Hour, 'd': clock.Day, 'w': 7 * clock.Day}
)

// maxAge keeps the instant of an age within the years that a time can be written in.
const maxAge = 1000 * 366 * clock.Day

// ParseMoment reads a date, a time, now, today, yesterday, tomorrow or an age such as 7d or 1h30m.
// A day stands for its first instant in the zone.
func ParseMoment(text string, now time.Time, zone *time.Location) (instant int64, err error) {
	c := clock.New(zone)
	word := strings.ToLower(strings.TrimSpace(text))
	if word == "now" {
		return now.UnixMicro(), nil
	}
	if days, ok := daysFromToday[word]; ok {
		return c.StartOf(c.DayOf(now.UnixMicro()) + days), nil
	}
	// An age keeps its case, so that 3M is not taken for minutes.
	if age, ok := ParseAge(strings.TrimSpace(text)); ok {
		return now.UnixMicro() - age, nil
	}
	stamp, err := readStamp(text)
	switch {
	case errors.Is(err, clock.ErrAmbiguous):
		return 0, usage.Errorf("%q could be day/month or month/day; write the year first, as in 2016-11-10", text)
	case err != nil || stamp.NoYear:
		return 0, usage.Errorf("%q is not a time; give a date (2016-11-10), a time ('2016-11-10 08:30'), today, yesterday or an age (30m, 12h, 7d, 2w)", text)
	}
	return c.Resolve(stamp), nil
}

// ParseAge reads a length of time such as 7d or 1h30m, in microseconds.
func ParseAge(text string) (age int64, ok bool) {
	for text != "" {
		rest := strings.TrimLeft(text, "0123456789.")
		amount, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
		if err != nil || rest == "" {
			return 0, false
		}
		unit, ok := ageUnits[rest[0]]
		if !ok || amount*float64(unit) > float64(maxAge-age) {
			return 0, false
		}
		if age, text = age+int64(amount*float64(unit)), rest[1:]; text == "" {
			return age, true
		}
	}
	return 0, false
}

// readStamp also reads 20161110, as scripts and Hive partitions write a day.
func readStamp(text string) (clock.Stamp, error) {
	text = strings.TrimSpace(text)
	if day, err := time.Parse("20060102", text); err == nil {
		text = day.Format(time.DateOnly)
	}
	return clock.ReadStamp(text)
}
