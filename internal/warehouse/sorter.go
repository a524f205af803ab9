package warehouse

import (
	"math"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/parquet"
)

const (
	noDay = math.MaxInt64
	// A folder's name has four digits for the year. Rows of other years keep their time, in NoDay.
	firstNamedDay, lastNamedDay = -719162, 2932896
)

// daySorter is a Stager's worker. It deals each batch's rows to an open row group for their day.
type daySorter struct {
	stager     *Stager
	clock      *clock.Clock
	timeColumn int // -1 if there is none
	firstDay   int64

	open     map[int64]*openGroup
	openSize int
	finished []rowGroup
	tooOld   int64

	touched  []*openGroup // by the current batch
	gathered *batch.Batch
}

type openGroup struct {
	day       int64
	encoder   *parquet.Encoder
	size      int
	stretches []stretch
	rows      []int32 // of the current batch
}

func newDaySorter(s *Stager) *daySorter {
	w := &daySorter{stager: s, clock: clock.New(s.schema.Zone), firstDay: math.MinInt64, open: map[int64]*openGroup{}, gathered: batch.New(s.schema.Fields)}
	w.timeColumn, _ = s.schema.Index(s.rule.TimeField)
	if first, err := time.Parse(time.DateOnly, s.rule.FirstDay); err == nil {
		w.firstDay = first.UnixMicro() / clock.Day
	}
	return w
}

func (w *daySorter) Write(b *batch.Batch) error {
	if b.Rows == 0 {
		return nil
	}
	origin := w.stager.originOf(b)
	if origin < 0 {
		if err := w.finish(); err != nil {
			return err
		}
	}
	w.deal(b)
	for _, group := range w.touched {
		if err := w.add(group, b, origin); err != nil {
			return err
		}
	}
	if origin < 0 || w.openSize > openBytes {
		return w.finish()
	}
	return nil
}

// deal lists the groups that the batch has rows for, and the rows in each.
func (w *daySorter) deal(b *batch.Batch) {
	w.touched = w.touched[:0]
	var times *batch.Column
	if w.timeColumn >= 0 {
		times = b.Columns[w.timeColumn]
	}
	var group *openGroup
	for row := range b.Rows {
		day := int64(noDay)
		if times != nil && !times.Null[row] {
			if day = w.clock.DayOf(times.Int[row]); day < firstNamedDay || day > lastNamedDay {
				day = noDay
			}
		}
		if group == nil || group.day != day {
			if group = w.open[day]; group == nil {
				group = &openGroup{day: day}
				w.open[day] = group
			}
			if len(group.rows) == 0 {
				w.touched = append(w.touched, group)
			}
		}
		group.rows = append(group.rows, int32(row))
	}
}

func (w *daySorter) add(group *openGroup, b *batch.Batch, origin Origin) error {
	rows := group.rows
	group.rows = rows[:0]
	if group.day < w.firstDay {
		w.tooOld += int64(len(rows))
		return nil
	}
	if len(rows) < b.Rows {
		w.gathered.Rows = len(rows)
		for i, column := range w.gathered.Columns {
			column.Gather(b.Columns[i], rows)
		}
		b = w.gathered
	}
	if group.encoder == nil {
		group.encoder = parquet.NewEncoder(w.stager.schema.Fields)
	}
	err := group.encoder.Write(b)
	group.stretches = extend(group.stretches, stretch{origin, int64(b.Rows)})
	size := group.encoder.Size() + chunkBytes*len(b.Columns)
	w.openSize, group.size = w.openSize+size-group.size, size
	return err
}

// finish ends all the open row groups.
func (w *daySorter) finish() error {
	for _, group := range w.open {
		if group.encoder == nil {
			continue
		}
		encoded, err := group.encoder.Finish()
		if err != nil {
			return err
		}
		day := NoDay
		if group.day != noDay {
			day = DayName(group.day)
		}
		w.finished = append(w.finished, rowGroup{day: day, encoded: encoded, stretches: group.stretches})
	}
	clear(w.open)
	w.openSize = 0
	return nil
}

func (w *daySorter) Cut() (func() error, error) {
	err := w.finish()
	groups, tooOld := w.finished, w.tooOld
	w.finished, w.tooOld = nil, 0
	return func() error { return w.stager.hold(groups, tooOld) }, err
}
