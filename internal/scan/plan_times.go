package scan

import (
	"cmp"
	"context"
	"time"

	"logkiln/internal/clock"
	"logkiln/internal/detect"
	"logkiln/internal/source"
)

// yearSlack is how far before a file's first line a later one may be dated.
const yearSlack = 7 * 24 * time.Hour

func (p *planner) firstTime(ctx context.Context, i int) (clock.Stamp, bool, error) {
	sample, err := p.sample(ctx, i, source.GlanceBytes)
	if err != nil {
		return clock.Stamp{}, false, err
	}
	return detect.FirstTime(p.Formats[p.Files[i].Format], p.Files[i].Layout, sample)
}

// settleTimes fixes the zone shown, and the year of times that have none.
func (p *planner) settleTimes(ctx context.Context) error {
	if p.Zone = cmp.Or(p.Options.Zone, p.Formats[0].Zone); p.Zone == "" && p.first < len(p.Files) {
		first, _, err := p.firstTime(ctx, p.first)
		if err != nil {
			return err
		}
		p.Zone = clock.FixedZone(int(first.Offset / clock.Second)).String()
	}
	p.Zone = cmp.Or(p.Zone, time.UTC.String())
	zone, err := p.logZone(p.Formats[0])
	if err != nil {
		return err
	}
	logClock := clock.New(zone)
	for i := range p.Files {
		p.Files[i].YearsEnd = logClock.Wall(p.Files[i].ModTime.UnixMicro()) + clock.Day
		if p.Options.Year == 0 || p.readings[i].Format == nil {
			continue
		}
		first, found, err := p.firstTime(ctx, i)
		if err != nil {
			return err
		}
		if start := time.UnixMicro(first.Wall).UTC(); found && first.NoYear {
			p.Files[i].YearsEnd = start.AddDate(p.Options.Year-start.Year(), 0, 0).Add(-yearSlack).AddDate(1, 0, -1).UnixMicro()
		}
	}
	return nil
}
