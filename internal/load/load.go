// Package load adds what is new in some logs to a table, each line exactly once.
//
// It joins three packages: resume says what is new, scan reads it, and warehouse commits the rows
// together with the record of what was read.
package load

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"logkiln/internal/account"
	"logkiln/internal/filter"
	"logkiln/internal/resume"
	"logkiln/internal/scan"
	"logkiln/internal/warehouse"
)

// maxRotations is how often a load starts again because a file changed under it.
const maxRotations = 3

// Options are the choices for a load.
type Options struct {
	Inputs []string
	Table  string
	Scan   scan.Options
	// Where returns which rows to keep, once the format and the zone are known. It may be nil.
	Where func(*scan.Input) (*filter.Expr, error)
	// Source and Reload are --source and --reload.
	Source string
	Reload bool
	// OnAttempt, if set, is told the files before they are read, and again whenever the load starts
	// over. It returns what is to be given that attempt's rejects, or nil.
	OnAttempt func(files []string) (onReject func(account.Reject) error, err error)
	// Watch, if set, is called as each scan in this process begins, and what it returns as that ends.
	Watch func(*scan.Scan) (stop func())
	// Stage reads a job's ranges and stages their rows. If nil, StageHere does.
	Stage func(ctx context.Context, job *Job, onReject func(account.Reject) error) (Result, error)
}

// Outcome is what a load did.
type Outcome struct {
	// Table is the version after the load.
	Table *warehouse.Table
	// Summary counts only the new lines. It is also set after an error about an unreadable file.
	Summary account.Summary
}

// attempt is one try at a load, on top of one version of the table.
type attempt struct {
	*Options
	change  *warehouse.Change
	sources *scan.Sources
	ledger  resume.Ledger[scan.State]
	plan    *resume.Plan[scan.State]
	summary account.Summary
	notes   []string
}

// Run does a load.
func Run(ctx context.Context, options Options) (outcome Outcome, err error) {
	inputs := &inputs{names: options.Inputs, table: options.Table, stdin: options.Scan.Stdin}
	defer inputs.close()
	for rotations := 1; ; rotations++ {
		outcome.Table, err = warehouse.Update(ctx, options.Table, warehouse.OpenOrNew, func(change *warehouse.Change) (err error) {
			a := &attempt{Options: &options, change: change}
			if a.sources, err = inputs.find(ctx); err == nil {
				err = a.run(ctx)
			}
			outcome.Summary = a.summary
			return err
		})
		if !errors.Is(err, resume.ErrChanged) || rotations == maxRotations {
			return outcome, err
		}
	}
}

func (a *attempt) run(ctx context.Context) (err error) {
	var onReject func(account.Reject) error
	if a.OnAttempt != nil {
		if onReject, err = a.OnAttempt(locations(a.sources)); err != nil {
			return err
		}
	}
	if len(a.change.Logs) > 0 {
		if err := json.Unmarshal(a.change.Logs, &a.ledger); err != nil {
			return fmt.Errorf("the table's record of its logs is damaged: %w", err)
		}
	}
	if a.plan, err = a.findNew(ctx); err != nil {
		return err
	}
	input, job, err := a.prepare(ctx)
	if err != nil {
		return err
	}
	var result Result
	if len(job.Ranges) > 0 {
		result, err = a.stage(ctx, job, onReject)
		// A file that was rotated meanwhile explains any failure, and spoils any success.
		if changed := a.plan.Verify(ctx); errors.Is(changed, resume.ErrChanged) || err == nil {
			err = changed
		}
		if err != nil {
			return err
		}
	}
	if err := a.summarize(input, job, result); err != nil {
		return err
	}
	if err := input.Judge(a.judged(result.Tallies)); err != nil {
		return err
	}
	if len(a.plan.Steps) == 0 || job.Plan.Empty {
		// Even without rows a first load makes the table, so that the next command finds one.
		if a.change.Base.Version == 0 {
			return a.change.Begin(ctx)
		}
		return nil
	}
	return a.record(ctx, result)
}

// judged leaves out a new log of a table whose only row is still being written.
func (a *attempt) judged(tallies []scan.Tally) []scan.Tally {
	return slices.DeleteFunc(slices.Clone(tallies), func(tally scan.Tally) bool {
		return len(a.ledger) > 0 && tally.State.Read == tally.State.Skipped && tally.Unfinished.Read == 1
	})
}

func (a *attempt) stage(ctx context.Context, job *Job, onReject func(account.Reject) error) (Result, error) {
	if !job.Plan.Empty {
		if err := a.change.Begin(ctx); err != nil {
			return Result{}, err
		}
	}
	rejects := job.Staging.NewRejectWriter(ctx)
	defer rejects.Close()
	stage := a.Stage
	if stage == nil {
		stage = StageHere
	}
	result, err := stage(ctx, job, func(reject account.Reject) error {
		if doubt, found := job.doubts[reject.Field]; found && !reject.Origin.Unfinished {
			return fmt.Errorf("%s:%d: %s", reject.File, reject.Line, doubt)
		}
		if onReject != nil {
			if err := onReject(reject); err != nil {
				return err
			}
		}
		return rejects.Write(job.origin(reject.Origin), reject)
	})
	if err == nil {
		result.Staged.Rejects, err = rejects.Finish()
	}
	return result, err
}

// record makes the staged rows, and the lines that they came from, part of the change.
func (a *attempt) record(ctx context.Context, result Result) (err error) {
	replaced := map[warehouse.Origin]bool{}
	for _, step := range a.plan.Steps {
		replaced[warehouse.Origin(step.Log)] = step.ReplacesAll
		replaced[warehouse.Origin(-step.Log)] = step.ReplacesAll || step.ReplacesUnfinished
	}
	if err := a.change.Remove(ctx, replaced, a.Scan.Threads); err != nil {
		return err
	}
	a.change.Add(result.Staged)
	a.change.Logs, err = json.Marshal(a.plan.Done(func(i int) (int64, scan.State) {
		if isStored(a.sources) {
			return 0, scan.State{}
		}
		return result.Tallies[i].End, result.Tallies[i].State
	}))
	return err
}
