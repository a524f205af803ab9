package load

import (
	"fmt"
	"slices"

	"logkiln/internal/resume"
	"logkiln/internal/scan"
)

// maxNamedCopies is how many copies get a note of their own. The summary's file lists all.
const maxNamedCopies = 5

func (a *attempt) summarize(input *scan.Input, job *Job, result Result) error {
	rows, err := input.Select(scan.Request{Fields: job.fields(), Where: job.Where})
	if err != nil {
		return err
	}
	s := rows.Summarize(result.Tallies)
	s.Kept, s.Filtered, s.Notes = s.Kept-result.Staged.TooOld, s.Filtered+result.Staged.TooOld, append(s.Notes, a.notes...)
	note := func(holds bool, text string, args ...any) {
		if holds {
			s.Notes = append(s.Notes, fmt.Sprintf(text, args...))
		}
	}
	note(result.Staged.TooOld > 0, "Rows before %s count as filtered (%d), since those days have been dropped.", a.change.FirstDay, result.Staged.TooOld)
	for i, passed := range a.plan.Copies {
		s.Copies = append(s.Copies, passed.File)
		note(i < maxNamedCopies, "Passed over %s as a copy of %s.", passed.File, passed.Of)
	}
	note(len(s.Copies) > maxNamedCopies, "Passed over %d more copies, which --summary FILE lists.", len(s.Copies)-maxNamedCopies)
	note(len(s.Copies) > 0, "An equal log of another host loads with --source NAME.")
	note(slices.ContainsFunc(a.plan.Steps, func(step resume.Step[scan.State]) bool { return step.ReplacesUnfinished }),
		"A last line that had no newline was read again, and replaces what was loaded of it.")
	s.Unchanged = a.plan.Unchanged
	a.summary = s
	return nil
}
