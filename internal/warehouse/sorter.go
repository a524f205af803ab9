package warehouse

import (
	"math"
	"slices"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/parquet"
)

const (
	// openDays is how many row groups a worker has open. A batch with more days is scattered.
	openDays = 4

	noDay = math.MaxInt64
)

// These days also hold the rows beyond them, since the year in a folder's name has four digits.
const (
	FirstNamedDay = -719162
	LastNamedDay  = 2932896
)

func partitionOf(day int64) string {
	if day == noDay {
		return NoDay
	}
	return DayName(day)
}

// daySorter is a Stager's worker. It turns batches into pieces by day.
type daySorter struct {
	stager     *Stager
	clock      *clock.Clock
	timeColumn int // -1 if there is none
	firstDay   int64

	// Rows wait either in open, with the latest used last, or in pile, so that they stay in order.
	open     []*openGroup
	spare    []*parquet.Encoder
	pile     *pile
	finished []piece
	tooOld   int64

	// Of the current batch:
	days, distinct []int64
	rows           []int32
	gathered       *batch.Batch
}

type openGroup struct {
	day       int64
	encoder   *parquet.Encoder
	stretches []stretch
}

func newDaySorter(s *Stager) *daySorter {
	w := &daySorter{stager: s, clock: clock.New(s.schema.Zone), firstDay: math.MinInt64, pile: s.scratch.newPile(), gathered: batch.New(s.schema.Fields)}
	w.timeColumn, _ = s.schema.Index(s.rule.TimeField)
	if first, err := time.Parse(time.DateOnly, s.rule.FirstDay); err == nil {
		w.firstDay = first.UnixMicro() / clock.Day
	}
	return w
}

func (w *daySorter) Write(b *batch.Batch) error {
	origin := w.stager.originOf(b)
	w.findDays(b)
	// A short batch, such as the end of a chunk, does not show that the scattering is over.
	if origin > 0 && (len(w.distinct) > openDays || w.pile.rows() > 0 && len(w.distinct)*64 > b.Rows) {
		return w.scatter(b, origin)
	}
	if err := w.finishPile(); err != nil {
		return err
	}
	for _, day := range w.distinct {
		if err := w.add(day, b, origin); err != nil {
			return err
		}
	}
	return nil
}

// findDays finds each row's day, and lists the days up to one more than can be open.
func (w *daySorter) findDays(b *batch.Batch) {
	w.days, w.distinct = batch.Resized(w.days, b.Rows), w.distinct[:0]
	var times *batch.Column
	if w.timeColumn >= 0 {
		times = b.Columns[w.timeColumn]
	}
	last := int64(math.MinInt64)
	for row := range w.days {
		day := int64(noDay)
		if times != nil && !times.Null[row] {
			day = min(max(w.clock.DayOf(times.Int[row]), FirstNamedDay), LastNamedDay)
		}
		if day != last && len(w.distinct) <= openDays && !slices.Contains(w.distinct, day) {
			w.distinct = append(w.distinct, day)
		}
		w.days[row], last = day, day
	}
}

func (w *daySorter) add(day int64, b *batch.Batch, origin Origin) error {
	if len(w.distinct) > 1 {
		w.rows = w.rows[:0]
		for row, of := range w.days {
			if of == day {
				w.rows = append(w.rows, int32(row))
			}
		}
		b = gather(w.gathered, b, w.rows)
	}
	if day < w.firstDay {
		w.tooOld += int64(b.Rows)
		return nil
	}
	// An unfinished line is a row group of its own.
	if origin < 0 {
		if err := w.finishGroups(0); err != nil {
			return err
		}
	}
	group, err := w.groupOf(day)
	if err != nil {
		return err
	}
	group.stretches = extend(group.stretches, stretch{origin, int64(b.Rows)})
	if err := group.encoder.Write(b); err != nil || origin > 0 {
		return err
	}
	return w.finishGroups(0)
}

func gather(into, from *batch.Batch, rows []int32) *batch.Batch {
	into.Rows = len(rows)
	for i, column := range into.Columns {
		column.Gather(from.Columns[i], rows)
	}
	return into
}

func (w *daySorter) groupOf(day int64) (*openGroup, error) {
	if i := slices.IndexFunc(w.open, func(g *openGroup) bool { return g.day == day }); i >= 0 {
		group := w.open[i]
		w.open = append(slices.Delete(w.open, i, i+1), group)
		return group, nil
	}
	// In a log that is in order, only the day before can still get rows.
	keep := openDays - 1
	if len(w.distinct) <= 2 && len(w.open) > 0 && w.open[len(w.open)-1].day == day-1 {
		keep = 1
	}
	if err := w.finishGroups(keep); err != nil {
		return nil, err
	}
	group := &openGroup{day: day}
	if last := len(w.spare) - 1; last >= 0 {
		group.encoder, w.spare = w.spare[last], w.spare[:last]
	} else {
		group.encoder = newEncoder(w.stager.schema.Fields)
	}
	w.open = append(w.open, group)
	return group, nil
}

// finishGroups ends all but the latest used few of the open row groups.
func (w *daySorter) finishGroups(keep int) error {
	for ; len(w.open) > keep; w.open = slices.Delete(w.open, 0, 1) {
		group := w.open[0]
		encoded, err := group.encoder.Finish()
		if err != nil {
			return err
		}
		w.finished, w.spare = append(w.finished, piece{day: group.day, group: &rowGroup{encoded, group.stretches}}), append(w.spare, group.encoder)
	}
	return nil
}

func (w *daySorter) scatter(b *batch.Batch, origin Origin) error {
	if err := w.finishGroups(0); err != nil {
		return err
	}
	if w.pile.origin != origin || w.pile.size > min(pileBytes, w.stager.PartBytes()/3) {
		if err := w.finishPile(); err != nil {
			return err
		}
	}
	w.pile.add(b, origin, w.days)
	return nil
}

func (w *daySorter) finishPile() error {
	pieces, tooOld, err := w.pile.finish(w.firstDay)
	w.finished, w.tooOld = append(w.finished, pieces...), w.tooOld+tooOld
	return err
}

func (w *daySorter) Cut() (func() error, error) {
	if err := w.finishGroups(0); err != nil {
		return nil, err
	}
	err := w.finishPile()
	pieces, tooOld := w.finished, w.tooOld
	w.finished, w.tooOld = nil, 0
	return func() error { return w.stager.hold(pieces, tooOld) }, err
}
