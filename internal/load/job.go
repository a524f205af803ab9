package load

import (
	"cmp"
	"context"
	"runtime"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/scan"
	"logkiln/internal/warehouse"
)

// Job is the reading and staging of a load, apart from its commit. It round-trips as JSON, so
// that other machines can each do a part.
type Job struct {
	Plan   scan.Plan
	Ranges []scan.Range
	// Logs has the number of each range's log.
	Logs  []int64
	Where *filter.Expr
	// Columns are the table's, in order.
	Columns []Column
	Staging warehouse.Staging
	Days    warehouse.DayRule

	// Watch, if set, is called as the scan begins, and what it returns as the scan ends.
	Watch func(*scan.Scan) (stop func()) `json:"-"`
	// doubts words the conflict that a bad value in one of these fields would prove.
	doubts map[string]string
}

// Column is a table's column, and what this load fills it with: a field, a text, or else NULL.
type Column struct {
	batch.Field
	From string `json:"from,omitempty"`
	Text string `json:"text,omitempty"`
}

// Result is the outcome of a Job.
type Result struct {
	Staged warehouse.Staged
	// Tallies has one for each of the job's ranges.
	Tallies []scan.Tally
}

func (j *Job) origin(of batch.Origin) warehouse.Origin {
	if of.Unfinished {
		return warehouse.Origin(-j.Logs[of.Range])
	}
	return warehouse.Origin(j.Logs[of.Range])
}

func (j *Job) fields() (names []string) {
	for _, column := range j.Columns {
		if column.From != "" {
			names = append(names, column.From)
		}
	}
	return names
}

// StageHere does a job in this process. A reject's Origin says which range it is from.
func StageHere(ctx context.Context, job *Job, onReject func(account.Reject) error) (Result, error) {
	input, err := scan.FromPlan(job.Plan)
	if err != nil {
		return Result{}, err
	}
	rows, err := input.Select(scan.Request{Fields: job.fields(), Where: job.Where, OnReject: onReject, Ranges: job.Ranges, Partial: true})
	if err != nil {
		return Result{}, err
	}
	schema := input.Schema().With(nil)
	for _, column := range job.Columns {
		schema.Fields = append(schema.Fields, column.Field)
	}
	stager := job.Staging.NewStager(ctx, schema, job.Days, cmp.Or(job.Plan.Options.Threads, runtime.GOMAXPROCS(0)), func(b *batch.Batch) warehouse.Origin { return job.origin(b.Origin) })
	defer stager.Close()
	if job.Watch != nil {
		defer job.Watch(rows)()
	}
	widened := batch.Before(stager, func(next batch.Worker) batch.Worker {
		return &widener{Worker: next, columns: job.Columns, constants: make([]batch.Column, len(job.Columns))}
	})
	if err := rows.Run(ctx, widened); err != nil {
		return Result{}, err
	}
	staged, err := stager.Finish()
	return Result{Staged: staged, Tallies: rows.Tallies()}, err
}

// widener hands on batches with all of the table's columns.
type widener struct {
	batch.Worker
	columns   []Column
	constants []batch.Column
	out       batch.Batch
}

func (w *widener) Write(b *batch.Batch) error {
	w.out.Rows, w.out.Origin, w.out.Columns = b.Rows, b.Origin, w.out.Columns[:0]
	scanned := b.Columns
	for i, column := range w.columns {
		if column.From != "" {
			w.out.Columns, scanned = append(w.out.Columns, scanned[0]), scanned[1:]
			continue
		}
		fill(&w.constants[i], column, b.Rows)
		w.out.Columns = append(w.out.Columns, &w.constants[i])
	}
	return w.Worker.Write(&w.out)
}

func fill(values *batch.Column, column Column, rows int) {
	if column.Text != "" {
		values.Repeat(column.Text, rows)
		return
	}
	values.Type = column.Type
	values.Resize(rows)
	for row := range rows {
		values.SetNull(row)
	}
}
