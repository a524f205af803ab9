package report

import (
	"time"

	"logkiln/internal/clock"
)

// Span is the instants from Since up to Until.
type Span struct{ Since, Until int64 }

func (s Span) empty() bool { return s.Until <= s.Since }

// Previous returns the span of the same length that ends where s begins. Whole days and months
// are counted on the calendar, whatever the clock did in them.
func (s Span) Previous(zone *time.Location) Span {
	c := clock.New(zone)
	first, end := c.DayOf(s.Since), c.DayOf(s.Until)
	if c.StartOf(first) != s.Since || c.StartOf(end) != s.Until {
		return Span{2*s.Since - s.Until, s.Since}
	}
	from, to := time.UnixMicro(first*clock.Day).UTC(), time.UnixMicro(end*clock.Day).UTC()
	if from.Day() == 1 && to.Day() == 1 {
		months := 12*(to.Year()-from.Year()) + int(to.Month()-from.Month())
		return Span{c.Instant(from.AddDate(0, -months, 0).UnixMicro()), s.Since}
	}
	return Span{c.StartOf(2*first - end), s.Since}
}
