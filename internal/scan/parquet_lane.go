package scan

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/dataset"
	"logkiln/internal/derive"
	"logkiln/internal/filter"
)

// bytesPerValue turns a consumer's wish for bytes of log into a number of stored rows.
const bytesPerValue = 12

// storedScan is what the lanes of a scan's Parquet files share.
type storedScan struct {
	*Scan
	ranges []Range
	// splits has the row groups to read for each range.
	splits   map[int][]dataset.Split
	partRows int64
	readers  sync.Pool
}

// planStored finds the row groups that may hold wanted rows. It returns nil for logs alone.
func (s *Scan) planStored(ctx context.Context, ranges []Range, partBytes int) (*storedScan, error) {
	plan := &s.input.plan
	set := dataset.Set{Fields: plan.Stored}
	var places []int
	for i, r := range ranges {
		if stored := plan.Files[r.File].Stored; stored != nil {
			set.Files, places = append(set.Files, stored), append(places, i)
		}
	}
	if places == nil {
		return nil, nil
	}
	wallZone, err := plan.logZone(plan.Formats[0])
	if err != nil {
		return nil, err
	}
	splits, err := set.Splits(ctx, s.storedCondition())
	stored := &storedScan{Scan: s, ranges: ranges, splits: map[int][]dataset.Split{}}
	for _, split := range splits {
		stored.splits[places[split.File]] = append(stored.splits[places[split.File]], split)
	}
	stored.partRows = int64(1 + cmp.Or(plan.Options.SplitBytes, max(partBytes, orderedPartBytes))/bytesPerValue/max(len(s.schema.Fields), 4))
	stored.readers.New = func() any { return dataset.NewReader(s.schema.With(s.plans[0].Inputs), wallZone) }
	return stored, err
}

// storedCondition says what the scan's condition means for the stored columns.
func (s *Scan) storedCondition() dataset.Condition {
	in := s.input
	where, times := filter.And(s.request.Where, s.request.Hint), dataset.All
	stored := batch.Schema{Fields: in.plan.Stored}.Names()
	bounds := func(derived string) (low, high int64, isBounded bool) {
		low, high = where.Bounds(in.schema, derived)
		// Further out than this, a limit says nothing and would overflow.
		const farthest = 1 << 62
		unit := map[string]int64{"date": clock.Day, "minute": 1}[derived]
		isBounded = (dataset.Range{Low: low, High: high}) != dataset.All && in.main.Field(derived) == nil && !slices.Contains(stored, derived)
		return max(low, -farthest/unit), min(high, farthest/unit), isBounded
	}
	if first, last, isBounded := bounds("date"); isBounded {
		times = dataset.Days(clock.New(in.schema.Zone), first, last)
	}
	if first, last, isBounded := bounds("minute"); isBounded {
		times = times.Intersect(dataset.Range{Low: first, High: last + clock.Minute})
	}
	timeField := in.main.Roles.Time
	if own := in.main.Field(timeField); own != nil && !slices.Contains(stored, timeField) && len(own.From) == 1 {
		// The time is another name for a stored column.
		low, high := where.Bounds(in.schema, timeField)
		times, timeField = times.Intersect(dataset.Range{Low: low, High: high}), own.From[0]
	}
	wanted := dataset.Condition{Where: where, Zone: in.schema.Zone}
	if slices.Contains(in.plan.Stored, batch.Field{Name: timeField, Type: batch.Time}) {
		wanted.Within = map[string]dataset.Range{timeField: times}
	}
	if in.plan.Options.Anonymize || len(in.plan.Options.TrustedProxies) > 0 {
		// These change text between the file and the condition.
		wanted.Where = where.About(batch.Schema{Fields: slices.DeleteFunc(slices.Clone(in.plan.Stored), func(f batch.Field) bool { return f.Type == batch.Text })}.Names())
	}
	return wanted
}

// appendLanes adds a range's row groups, and counts the rows that it passes over as filtered.
func (s *storedScan) appendLanes(lanes []lane, rangeIndex int) []lane {
	file := s.input.plan.Files[s.ranges[rangeIndex].File].Stored
	passedOver := file.Rows
	var last *storedLane
	if len(lanes) > 0 {
		last, _ = lanes[len(lanes)-1].(*storedLane)
	}
	if last == nil {
		last = &storedLane{storedScan: s}
		lanes = append(lanes, last)
	}
	for _, split := range s.splits[rangeIndex] {
		split.File = rangeIndex
		last.pending = append(last.pending, split)
		passedOver -= split.Rows
		s.Total.Add(split.Bytes)
	}
	tally := &s.tallies[rangeIndex]
	tally.Counts.Read, tally.Counts.Filtered, tally.Bytes = passedOver, passedOver, file.Size
	tally.State.Add(tally.Counts)
	return lanes
}

// storedLane reads consecutive row groups. A part is whole ones, unless the output of one would be
// too much to hold: then the lane decodes a part's rows in order, and leaves the rest to its jobs.
type storedLane struct {
	*storedScan
	// pending begins with the row group being read, if there is a reader. The File of each is a
	// range's place, and its Rows are those still to read.
	pending []dataset.Split
	reader  *dataset.Reader
}

func (l *storedLane) close() {}

func (l *storedLane) next(ctx context.Context, w *worker) (func() error, error) {
	if len(l.pending) == 0 {
		return nil, nil
	}
	if left := l.pending[0].Rows; left > 2*l.partRows && !l.orderless.Load() {
		w.copies.reset()
		for l.pending[0].Rows > left-l.partRows {
			if err := l.read(ctx, w, w.copies.add); err != nil {
				return nil, err
			}
		}
		return func() error { return w.copies.each(l.deliverTo(w)) }, nil
	}
	count := 1
	for rows := l.pending[0].Rows; count < len(l.pending) && rows+l.pending[count].Rows <= l.partRows; count++ {
		rows += l.pending[count].Rows
	}
	part := storedLane{l.storedScan, l.pending[:count], l.reader}
	l.pending, l.reader = l.pending[count:], nil
	return func() error {
		for deliver := part.deliverTo(w); len(part.pending) > 0; {
			if err := part.read(ctx, w, deliver); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// read hands the next batch to use, or goes on to the next row group.
func (l *storedLane) read(ctx context.Context, w *worker, use func(*batch.Batch) error) error {
	split := l.pending[0]
	if l.reader == nil {
		l.reader = l.readers.Get().(*dataset.Reader)
		if err := l.reader.Begin(ctx, l.input.plan.Files[l.ranges[split.File].File].Stored, split.Group); err != nil {
			return err
		}
		l.Done.Add(split.Bytes)
	}
	rows, notUTF8, err := l.reader.Next()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if rows == nil {
		l.readers.Put(l.reader)
		l.pending, l.reader = l.pending[1:], nil
		return nil
	}
	rows.Origin = batch.Origin{Range: split.File}
	l.pending[0].Rows -= int64(rows.Rows)
	counts := &w.pieceOf(rows.Origin).Counts
	counts.Read, counts.NotUTF8 = counts.Read+int64(rows.Rows), counts.NotUTF8+notUTF8
	return use(rows)
}

func (s *storedScan) deliverTo(w *worker) func(*batch.Batch) error {
	return func(rows *batch.Batch) error {
		evaluator, err := w.evaluator(0)
		if err != nil {
			return err
		}
		evaluator.File = derive.File{Name: s.input.plan.Files[s.ranges[rows.Origin.Range].File].Location}
		return w.deliver(evaluator, rows)
	}
}

// storedCopies holds a part's batches, once their reader has gone on.
type storedCopies struct {
	batches []*batch.Batch
	used    int
	arena   batch.Arena
}

func (c *storedCopies) reset() {
	c.used = 0
	c.arena.Reset()
}

func (c *storedCopies) add(rows *batch.Batch) error {
	if c.used == len(c.batches) {
		c.batches = append(c.batches, batch.New(make([]batch.Field, len(rows.Columns))))
	}
	kept := c.batches[c.used]
	c.used++
	kept.Rows, kept.Origin = rows.Rows, rows.Origin
	for i, from := range rows.Columns {
		to := kept.Columns[i]
		*to = batch.Column{
			Type: from.Type, Dict: from.Dict, Null: append(to.Null[:0], from.Null...), Codes: append(to.Codes[:0], from.Codes...),
			Text: append(to.Text[:0], from.Text...), Int: append(to.Int[:0], from.Int...), Float: append(to.Float[:0], from.Float...),
		}
		if to.Dict == nil {
			for row, text := range to.Text {
				to.Text[row] = c.arena.Keep(append(c.arena.Reserve(len(text)), text...))
			}
		}
	}
	return nil
}

func (c *storedCopies) each(use func(*batch.Batch) error) error {
	for _, rows := range c.batches[:c.used] {
		if err := use(rows); err != nil {
			return err
		}
	}
	return nil
}
