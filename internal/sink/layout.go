package sink

import (
	"logkiln/internal/batch"
	"logkiln/internal/display"
)

const (
	gap        = "  "
	shareWidth = len("100.0%")

	widestBar, narrowestBar = 24, 8
	// roomyText is the width below which a ranking would rather lose its bars than more text.
	roomyText = 32
	// narrowestText holds an IPv4 address.
	narrowestText = 15
)

// layout is how a grid shares out the width of the screen.
type layout struct {
	widths   []int
	gap      string
	shares   bool
	barWidth int
	// spare is the width that columns may still grow by.
	spare int
	// peak is the value of a full bar.
	peak float64
	// spaced puts a blank line between groups.
	spaced bool
	// records writes a line a field.
	records bool
}

// newLayout gives up, in this order: long bars, the ends of long text, bars, more text, shares, wide
// gaps, columns.
func (g *grid) newLayout() *layout {
	l := &layout{gap: gap, widths: make([]int, len(g.columns)), shares: g.ranked >= 0 && g.table.Total > 0}
	for i, column := range g.columns {
		l.widths[i] = display.Width(column.Name)
	}
	for n, row := range g.held {
		for i, cell := range row.cells {
			l.widths[i] = max(l.widths[i], display.Width(cell))
		}
		if row.value > l.peak {
			l.peak = row.value
		}
		l.spaced = l.spaced || n > 0 && g.per > 0 && g.sameGroup(g.held[n-1], row)
	}
	l.spare = g.room() + len(gap)
	for _, width := range l.widths {
		l.spare -= width + len(gap)
	}
	if l.shares {
		l.spare -= shareWidth + len(gap)
	}
	const leastForBars = narrowestBar + len(gap)
	if l.peak > 0 && l.spare+g.cuttable(l, roomyText) >= leastForBars {
		g.cutText(l, leastForBars)
		l.barWidth = min(l.spare-len(gap), widestBar)
		l.spare -= l.barWidth + len(gap)
	}
	if l.shares && l.spare+g.cuttable(l, narrowestText) < 0 {
		l.shares, l.spare = false, l.spare+shareWidth+len(gap)
	}
	if l.spare+g.cuttable(l, narrowestText) < 0 {
		l.gap, l.spare = " ", l.spare+len(l.widths)-1
	}
	if l.records = l.spare+g.cuttable(l, narrowestText) < 0; !l.records {
		g.cutText(l, 0)
	}
	return l
}

// cuttable returns what would be gained by narrowing every text column to a width.
func (g *grid) cuttable(l *layout, width int) (gain int) {
	for i, column := range g.columns {
		if column.Type == batch.Text {
			gain += max(l.widths[i]-width, 0)
		}
	}
	return gain
}

// cutText narrows the widest text columns until so much is spare, which must be within reach.
func (g *grid) cutText(l *layout, spare int) {
	for ; l.spare < spare; l.spare++ {
		widest := -1
		for i, column := range g.columns {
			if column.Type == batch.Text && (widest < 0 || l.widths[i] > l.widths[widest]) {
				widest = i
			}
		}
		l.widths[widest]--
	}
}
