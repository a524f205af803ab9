package sink

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/display"
)

const (
	timelinePanel = "timeline"
	chartHeight   = 5
	widestChart   = 100
	// widestBucket keeps a chart of few buckets from becoming a wall.
	widestBucket = 6
	// mostSeries is how many values of --per get a line.
	mostSeries = 40
)

// series is the timeline of one value of --per.
type series struct {
	label  string
	counts map[int64]float64 // by the start of the bucket
	total  float64
}

// writeTimeline draws the counts as a chart, or as a line for each value of --per.
func (p *page) writeTimeline(ctx context.Context, table filledTable) error {
	schema, per := table.Rows.Schema(), len(table.Per)
	if len(schema.Fields) < per+2 || schema.Fields[per].Type != batch.Time || schema.Fields[per+1].Name != table.RankedBy {
		return p.writeGrid(ctx, table) // --fields has changed it
	}
	all, err := readSeries(ctx, table)
	if err != nil {
		return err
	}
	starts, step := mainRun(all)
	if len(starts) == 0 {
		p.heading(table.Table, "")
		p.note("no rows with a time")
		return nil
	}
	var omitted int
	if p.IsTerminal() && len(all) > mostSeries {
		all, omitted = all[:mostSeries], len(all)-mostSeries
	}
	c := chart{page: p, starts: starts, step: step, zone: schema.Zone}
	drawn := c.draw(table.Table, all)
	for _, s := range all {
		drawn -= s.total
	}
	if drawn < 0 {
		p.note(fmt.Sprintf("%s more with no time, or far from the rest; --panel timeline shows all", display.Count(int64(-drawn))))
	}
	if omitted > 0 {
		p.note(fmt.Sprintf("and %s more lines; --panel timeline shows all", display.Count(int64(omitted))))
	}
	return nil
}

func readSeries(ctx context.Context, table filledTable) (all []*series, err error) {
	columns, per := shownColumns(table), len(table.Per)
	err = batch.Each(ctx, table.Rows, func(b *batch.Batch) error {
		for row := range b.Rows {
			words := make([]string, per)
			for i := range words {
				words[i] = columns[i].word(b.Columns[i], row)
			}
			if label := strings.Join(words, gap); len(all) == 0 || all[len(all)-1].label != label {
				all = append(all, &series{label: label, counts: map[int64]float64{}})
			}
			s, count := all[len(all)-1], numberAt(b.Columns[per+1], row)
			if s.total += count; !b.Columns[per].Null[row] {
				s.counts[b.Columns[per].Int[row]] += count
			}
		}
		return nil
	})
	return all, err
}

// mainRun returns the buckets to draw and their length. A timeline has no gaps within one series
// but those that part it from stray times, so this is the run of buckets that holds the most.
func mainRun(all []*series) (starts []int64, step int64) {
	counts := map[int64]float64{}
	for _, s := range all {
		for start, count := range s.counts {
			counts[start] += count
		}
	}
	var sorted, gaps []int64
	for start := range counts {
		sorted = append(sorted, start)
	}
	if slices.Sort(sorted); len(sorted) < 2 {
		return sorted, 0
	}
	for i := range sorted[1:] {
		gaps = append(gaps, sorted[i+1]-sorted[i])
	}
	slices.Sort(gaps)
	step = gaps[(len(gaps)-1)/2]
	// Several series can have quiet spells between them, which are drawn if they are not too long.
	longestGap := step * 3 / 2
	if len(all) > 1 {
		longestGap = step * widestChart
	}
	var run []int64
	var sum, best float64
	for i, start := range sorted {
		if i > 0 && start-sorted[i-1] > longestGap {
			run, sum = nil, 0
		}
		for len(run) > 0 && start-run[len(run)-1] > step*3/2 {
			run = append(run, run[len(run)-1]+step)
		}
		if run, sum = append(run, start), sum+counts[start]; sum >= best {
			starts, best = run, sum
		}
	}
	return starts, step
}

type chart struct {
	*page
	starts []int64
	step   int64
	zone   *time.Location
}

// draw returns the sum of what it drew.
func (c chart) draw(table Table, all []*series) (drawn float64) {
	labelWidth, figureWidth := 0, 0
	for _, s := range all {
		labelWidth = min(max(labelWidth, display.Width(s.label)), roomyText, c.room()/3)
		figureWidth = max(figureWidth, len(display.Count(int64(s.total))))
	}
	margin := figureWidth + len(gap)
	if labelWidth > 0 {
		margin += labelWidth + len(gap)
	}
	room := max(min(c.room()-margin, widestChart), 1)
	merged := (len(c.starts) + room - 1) / room
	barWidth := min(max(room/len(c.starts), 1), widestBucket)

	bars, peak := make([][]float64, len(all)), 0.0
	for i, s := range all {
		for starts := range slices.Chunk(c.starts, merged) {
			var sum float64
			for _, start := range starts {
				sum += s.counts[start]
			}
			bars[i], peak, drawn = append(bars[i], sum), max(peak, sum), drawn+sum
		}
	}
	var remark string
	if c.step > 0 {
		remark = table.RankedBy + " " + perStep(c.step, merged)
	}
	c.heading(table, remark)
	switch {
	case labelWidth == 0 && len(c.starts) == 1:
		c.line(c.axis(0, room) + gap + display.Count(int64(peak)))
		return drawn
	case labelWidth == 0:
		for level := chartHeight - 1; level >= 0; level-- {
			scale := map[int]string{0: "0", chartHeight - 1: display.Count(int64(peak))}[level]
			c.line(c.Paint(display.Faint, display.PadLeft(scale, figureWidth)) + gap + c.slice(bars[0], peak, barWidth, level, chartHeight))
		}
	default:
		for i, s := range all {
			c.line(display.PadRight(display.Cut(s.label, labelWidth), labelWidth) + gap +
				display.PadLeft(display.Count(int64(s.total)), figureWidth) + gap + c.slice(bars[i], peak, barWidth, 0, 1))
		}
	}
	c.line(display.Spaces(margin) + c.Paint(display.Faint, c.axis(len(bars[0])*barWidth, room)))
	return drawn
}

// slice returns one line of upright bars that are height lines high at the peak.
func (c chart) slice(bars []float64, peak float64, barWidth, level, height int) string {
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	var line strings.Builder
	for _, value := range bars {
		eighths := 0
		if value > 0 {
			eighths = max(int(value/peak*float64(8*height)+0.5), 1)
		}
		block := string(blocks[min(max(eighths-8*level, 0), 8)])
		if barWidth > 2 {
			line.WriteString(strings.Repeat(block, barWidth-1) + " ")
		} else {
			line.WriteString(strings.Repeat(block, barWidth))
		}
	}
	return c.Paint(display.Accent, strings.TrimRight(line.String(), " "))
}

// axis names the first and last bucket, under the ends of a chart of some width.
func (c chart) axis(width, room int) string {
	format := "2006-01-02 15:04"
	if c.step >= 23*clock.Hour {
		format = time.DateOnly
	}
	first := time.UnixMicro(c.starts[0]).In(c.zone).Format(format)
	last := time.UnixMicro(c.starts[len(c.starts)-1]).In(c.zone).Format(format)
	if len(c.starts) == 1 {
		return first
	}
	last = strings.TrimPrefix(last, first[:len(time.DateOnly)]+" ")
	if between := width - len(first) - len(last); between >= len(" to ") {
		return first + display.Spaces(between) + last
	}
	return display.Cut(first+" to "+last, room)
}

// perStep words the length of a bar of so many buckets. Days and months vary in length, so it rounds.
func perStep(step int64, buckets int) string {
	for _, unit := range []struct {
		name   string
		length int64
	}{{"year", 365 * clock.Day}, {"month", 30 * clock.Day}, {"day", clock.Day}, {"hour", clock.Hour}, {"minute", clock.Minute}} {
		if step*10 < unit.length*9 {
			continue
		}
		if n := (step + unit.length/2) / unit.length * int64(buckets); n > 1 {
			return fmt.Sprintf("per %d %ss", n, unit.name)
		}
		return "per " + unit.name
	}
	return ""
}
