package visits

import (
	"math"

	"logkiln/internal/batch"
)

const never = math.MinInt64

// follower is the walker that finds how far each visitor got in a funnel.
type follower struct {
	out    *batch.Batch
	by     []int
	within int64

	// began has, for each step, the latest time at which an attempt began that reached it. A later
	// beginning has more time left, so no other attempt matters.
	began   []int64
	opening row // the visitor's first row that is a first step
	now     int64
	moment  moment
}

func newFollower(out *batch.Batch, by int, within int64) *follower {
	f := &follower{out: out, within: within, began: make([]int64, len(out.Columns)-by)}
	for i := range by {
		f.by = append(f.by, firstByColumn+i)
	}
	return f
}

func (f *follower) step(r row, first bool) {
	if first {
		f.opening = row{}
		for step := range f.began {
			f.began[step] = never
		}
	} else if r.time() != f.now {
		f.endMoment()
	}
	f.now = r.time()
	steps := r.batch.Columns[firstByColumn+len(f.by)].Int[r.index]
	f.moment.add(steps, r.count())
	if steps&1 != 0 && (f.opening.batch == nil || f.now == f.opening.time() && r.compare(f.opening, f.by) < 0) {
		f.opening = r
	}
}

// endMoment carries each attempt as far as the rows of one time allow.
func (f *follower) endMoment() {
	// From the last step back, so that no attempt goes on from where these same rows brought it.
	for next := len(f.began) - 1; next >= 0; next-- {
		began := f.now
		if next > 0 {
			began = f.began[next-1]
		}
		if began == never || f.now-began > f.within {
			continue
		}
		for step := range f.moment.reach(next) {
			f.began[next+step] = max(f.began[next+step], began)
		}
	}
	f.moment.kinds = f.moment.kinds[:0]
}

func (f *follower) end() {
	if f.endMoment(); f.opening.batch == nil {
		return
	}
	for i, column := range f.by {
		f.opening.appendTo(f.out.Columns[i], column)
	}
	for step, began := range f.began {
		appendInt(f.out.Columns[len(f.by)+step], boolValue(began != never))
	}
	f.out.Rows++
}

func (f *follower) kept() []*row { return []*row{&f.opening} }

// moment is a visitor's rows of one time. Logs seldom say more than the second, so their order is
// unknown, and is taken to be the one that gets furthest. A row still serves as one step only.
type moment struct {
	kinds []rowKind
	// kindOf has, for each step that was given a row, one more than the index of that row's kind.
	kindOf [MaxSteps]int
}

// rowKind is the rows that could be the same steps.
type rowKind struct {
	steps      int64
	rows, used int64
}

func (m *moment) add(steps, rows int64) {
	for i := range m.kinds {
		if m.kinds[i].steps == steps {
			m.kinds[i].rows += rows
			return
		}
	}
	m.kinds = append(m.kinds, rowKind{steps: steps, rows: rows})
}

// reach returns how many steps in a row, from first, can each be given a row.
func (m *moment) reach(first int) (steps int) {
	if len(m.kinds) == 1 && m.kinds[0].rows == 1 {
		return int(m.kinds[0].steps >> first & 1)
	}
	for i := range m.kinds {
		m.kinds[i].used = 0
	}
	clear(m.kindOf[:])
	for first+steps < MaxSteps && m.assign(first+steps, new(int64)) {
		steps++
	}
	return steps
}

// assign finds a row for a step, if need be by moving other steps, none twice, to other rows.
func (m *moment) assign(step int, moved *int64) bool {
	*moved |= 1 << step
	for i := range m.kinds {
		kind := &m.kinds[i]
		if kind.steps>>step&1 == 0 || m.kindOf[step] == i+1 {
			continue
		}
		if kind.used < kind.rows {
			kind.used++
			m.kindOf[step] = i + 1
			return true
		}
		for other := range m.kindOf {
			if m.kindOf[other] == i+1 && *moved>>other&1 == 0 && m.assign(other, moved) {
				m.kindOf[step] = i + 1
				return true
			}
		}
	}
	return false
}
