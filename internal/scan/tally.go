package scan

import (
	"fmt"
	"slices"
	"strings"

	"logkiln/internal/account"
	"logkiln/internal/derive"
	"logkiln/internal/display"
	"logkiln/internal/parse"
)

// Tally is what became of a range's lines.
type Tally struct {
	// File is its place in the plan's files.
	File int
	// Counts and Bytes are of the range's own lines, an unfinished last one included.
	Counts account.Counts
	Bytes  int64
	// End is the offset after the last line that has its newline, and State that of the whole
	// file up to there. A later range can go on from them.
	End   int64
	State State
	// Unfinished counts the last line if it has no newline.
	Unfinished account.Counts

	FirstReject, FirstBadValue, FirstBadTime *Fault `json:",omitempty"`
	// AnyTime says that some value was read as the format's time.
	AnyTime bool
	// Undeclared lists keys that the format does not declare. Each is in one tally of a run at least.
	Undeclared []string `json:",omitempty"`
}

// Fault is why a line was rejected or one of its values is bad.
type Fault struct {
	Line   int64
	Reason string
}

// Append adds the tally of the lines that follow, which were read from an empty State.
func (t *Tally) Append(next Tally) {
	keepFirst := func(first **Fault, later *Fault) {
		if *first == nil && later != nil {
			*first = &Fault{Line: t.State.Read + later.Line, Reason: later.Reason}
		}
	}
	keepFirst(&t.FirstReject, next.FirstReject)
	keepFirst(&t.FirstBadValue, next.FirstBadValue)
	keepFirst(&t.FirstBadTime, next.FirstBadTime)
	t.Counts.Add(next.Counts)
	t.Unfinished.Add(next.Unfinished)
	if next.State.Read > 0 {
		t.State.Add(next.State.Counts)
		t.End, t.State.Header = next.End, next.State.Header
	}
	t.Bytes, t.AnyTime = t.Bytes+next.Bytes, t.AnyTime || next.AnyTime
	if len(next.Undeclared) > 0 {
		t.Undeclared = slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.Undeclared, next.Undeclared))))
	}
}

// account adds a part's pieces to the tallies. It is called for one part at a time, in order.
func (s *Scan) account(pieces []piece) error {
	for _, piece := range pieces {
		tally := &s.tallies[piece.Range]
		for _, reject := range piece.rejects {
			reject.File, reject.Line = s.input.plan.Files[tally.File].Location, tally.State.Read+reject.Line
			if err := s.request.OnReject(reject); err != nil {
				return err
			}
		}
		if piece.Origin.Unfinished {
			piece.Tally.Unfinished = piece.Counts
		} else {
			piece.State.Counts = piece.Counts
		}
		tally.Append(piece.Tally)
	}
	return nil
}

// maxNamedKeys is how many undeclared keys a note names.
const maxNamedKeys = 8

// Summarize returns the summary of tallies of this scan, wherever it was run.
func (s *Scan) Summarize(tallies []Tally) account.Summary {
	in := s.input
	summary := account.Summary{Format: in.main.Name, Zone: in.schema.Zone.String()}
	var firstReject, firstBadValue string
	var undeclared []string
	files := map[int]bool{}
	for _, tally := range tallies {
		summary.Add(tally.Counts)
		summary.Bytes += tally.Bytes
		files[tally.File] = true
		if firstReject == "" && tally.FirstReject != nil {
			firstReject = in.describe(tally.File, tally.FirstReject)
		}
		if firstBadValue == "" && tally.FirstBadValue != nil {
			firstBadValue = in.describe(tally.File, tally.FirstBadValue)
		}
		undeclared = append(undeclared, tally.Undeclared...)
	}
	summary.Files = len(files)
	if slices.ContainsFunc(s.plans, func(plan *derive.Plan) bool { return plan.UsesPlaces }) {
		summary.Places = in.places.Data()
	}
	note := func(holds bool, text string, args ...any) {
		if holds {
			summary.Notes = append(summary.Notes, fmt.Sprintf(text, args...))
		}
	}
	note(firstReject != "", "The first rejected line is %s. --rejects FILE lists all.", firstReject)
	note(firstBadValue != "", "Values that do not fit their type are NULL (%s); the first is in %s.", display.Count(summary.BadValues), firstBadValue)
	note(summary.NotUTF8 > 0, `Bytes that are not UTF-8 became the text \xNN (values: %s); --encoding reads other encodings, such as gbk.`, display.Count(summary.NotUTF8))
	if slices.Sort(undeclared); in.main.Inferred && len(undeclared) > 0 && in.main.Parse.Syntax != parse.Delimited {
		undeclared = slices.Compact(undeclared)
		named := strings.Join(undeclared[:min(len(undeclared), maxNamedKeys)], ", ")
		if len(undeclared) > maxNamedKeys {
			named += " and more"
		}
		note(true, "Keys that the sample did not have are in the field %s: %s. --format %s --columns KEY:TYPE makes a field of one.", in.ExtraField(), named, in.main.Name)
	}
	return summary
}

func (in *Input) describe(file int, fault *Fault) string {
	return fmt.Sprintf("%s:%d: %s", in.plan.Files[file].Name(), fault.Line, fault.Reason)
}
