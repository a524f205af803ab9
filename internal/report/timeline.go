package report

import (
	"cmp"
	"context"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

const (
	timeColumn  = "time"
	countColumn = "count"
	// timelineBatchRows is about how many rows a timeline hands on at once.
	timelineBatchRows = 2048
)

// Timeline is the rows of the panel `timeline`: any --per fields, time, count and the totals that
// add up. Every row of the log is counted: stray times have buckets outside [From, To), where
// gaps are not filled, and rows without a time come last, under NULL.
type Timeline struct {
	batch.Serial
	Step     Step
	From, To int64

	// byMinute has the keys, in ascending order, and then the figures.
	byMinute     batch.Stream
	keys, minute int // how many columns are keys, and which of them is the minute
	per          int // how many of the keys are --per fields; the minute may be one
	rows         int64
}

func timelineSchema(byMinute batch.Schema, per []string) batch.Schema {
	figures := byMinute.Fields[len(distinct(append(slices.Clone(per), minuteField))):]
	return byMinute.With(slices.Concat(byMinute.Fields[:len(per)], []batch.Field{{Name: timeColumn, Type: batch.Time}}, figures))
}

// newTimeline takes overall, whose first columns are minute and count, to choose the step.
func newTimeline(byMinute batch.Stream, per []string, overall *batch.Batch, span Span) *Timeline {
	keys := distinct(append(slices.Clone(per), minuteField))
	t := &Timeline{Step: steps[0], byMinute: byMinute, keys: len(keys), minute: slices.Index(keys, minuteField), per: len(per)}
	t.Serial = batch.Serial{Columns: timelineSchema(byMinute.Schema(), per), Produce: t.produce}
	minutes, counts := overall.Columns[0].Int, overall.Columns[1].Int
	t.rows = sum(counts)
	if last := overall.Rows - 1; last >= 0 && overall.Columns[0].Null[last] {
		minutes, counts = minutes[:last], counts[:last]
	}
	if span.empty() && len(minutes) > 0 {
		first, last := mainSpan(minutes, counts)
		span = Span{first, last + 1}
	}
	if !span.empty() {
		c := clock.New(t.Columns.Zone)
		t.Step = stepFor(span.Until - 1 - span.Since)
		t.From, t.To = t.Step.Floor(c, span.Since), t.Step.Next(c, t.Step.Floor(c, span.Until-1))
	}
	return t
}

// mainSpan returns the first and last minute, leaving out strays: the outermost hundredth of the
// rows at either end, as far as a long silence parts them from the rest.
func mainSpan(minutes, counts []int64) (first, last int64) {
	rows := sum(counts)
	// Even a small log may have one stray line, but of two lines neither is the stray.
	spare := min(max(rows/100, 1), (rows-1)/2)
	low, high := 0, len(minutes)-1
	for passed := counts[low]; passed <= spare; passed += counts[low] {
		low++
	}
	for passed := counts[high]; passed <= spare; passed += counts[high] {
		high--
	}
	// A few quiet days are no long silence, however short the burst of traffic next to them.
	silence := max(2*(minutes[high]-minutes[low]), 7*clock.Day)
	for low > 0 && minutes[low]-minutes[low-1] <= silence {
		low--
	}
	for high < len(minutes)-1 && minutes[high+1]-minutes[high] <= silence {
		high++
	}
	return minutes[low], minutes[high]
}

func sum(values []int64) (total int64) {
	for _, value := range values {
		total += value
	}
	return total
}

func (t *Timeline) produce(ctx context.Context, yield func(*batch.Batch) error) error {
	b := bucketer{Timeline: t, clock: clock.New(t.Columns.Zone), out: batch.New(t.Columns.Fields)}
	err := batch.Each(ctx, t.byMinute, func(minutes *batch.Batch) error {
		for row := range minutes.Rows {
			if !b.inLastBucket(minutes, row) {
				if b.out.Rows >= timelineBatchRows && !b.inLastSeries(minutes, row) {
					if err := yield(b.out); err != nil {
						return err
					}
					b.out = batch.New(t.Columns.Fields)
				}
				b.advanceTo(minutes, row)
			}
			b.add(minutes, row)
		}
		return nil
	})
	if err != nil || b.out.Rows == 0 {
		return err
	}
	return yield(b.out)
}

// bucketer adds minutes, which come in order, to the last row of out. The buckets of one value of
// --per are a series.
type bucketer struct {
	*Timeline
	clock *clock.Clock
	out   *batch.Batch
	end   int64 // of the last bucket
	key   batch.Column
}

func (b *bucketer) inLastSeries(minutes *batch.Batch, row int) bool {
	last := b.out.Rows - 1
	if last < 0 {
		return false
	}
	for i, key := range minutes.Columns[:b.per] {
		if !sameValue(key, row, b.out.Columns[i], last) {
			return false
		}
	}
	return true
}

func (b *bucketer) inLastBucket(minutes *batch.Batch, row int) bool {
	minute := minutes.Columns[b.minute]
	return b.inLastSeries(minutes, row) && !minute.Null[row] && minute.Int[row] < b.end
}

// advanceTo appends the row's bucket, after the empty ones that lie before it in its series.
func (b *bucketer) advanceTo(minutes *batch.Batch, row int) {
	minute := minutes.Columns[b.minute]
	if minute.Null[row] {
		b.appendBucket(minutes, row, 0)
		b.out.Columns[b.per].SetNull(b.out.Rows - 1)
		return
	}
	start := b.Step.Floor(b.clock, minute.Int[row])
	if b.inLastSeries(minutes, row) && b.end > b.From && start < b.To {
		for b.end < start {
			b.appendBucket(minutes, row, b.end)
		}
	}
	b.appendBucket(minutes, row, start)
}

func (b *bucketer) appendBucket(minutes *batch.Batch, row int, start int64) {
	for i, column := range b.out.Columns {
		switch {
		case i < b.per:
			b.key.Gather(minutes.Columns[i], []int32{int32(row)})
			column.Append(&b.key)
		case column.Type == batch.Float:
			column.Null, column.Float = append(column.Null, false), append(column.Float, 0)
		default:
			column.Null, column.Int = append(column.Null, false), append(column.Int, 0)
		}
	}
	b.out.Columns[b.per].Int[b.out.Rows] = start
	b.out.Rows++
	b.end = b.Step.Next(b.clock, start)
}

func (b *bucketer) add(minutes *batch.Batch, row int) {
	last := b.out.Rows - 1
	for i, figure := range minutes.Columns[b.keys:] {
		if total := b.out.Columns[b.per+1+i]; total.Type == batch.Float {
			total.Float[last] += figure.Float[row]
		} else {
			total.Int[last] += figure.Int[row]
		}
	}
}

func sameValue(a *batch.Column, i int, b *batch.Column, j int) bool {
	switch {
	case a.Null[i] || b.Null[j]:
		return a.Null[i] == b.Null[j]
	case a.Type == batch.Text:
		return a.Text[i] == b.Text[j]
	case a.Type == batch.Float:
		return cmp.Compare(a.Float[i], b.Float[j]) == 0
	default:
		return a.Int[i] == b.Int[j]
	}
}
