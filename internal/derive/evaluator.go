package derive

import (
	"fmt"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/filter"
)

// File is what rows take from the file that they are in.
type File struct {
	Name string
	// YearsEnd is the wall time that ends the twelve months of its times without a year.
	YearsEnd int64
}

// BadValue is text that does not fit its field's type, and became NULL.
type BadValue struct {
	// Row is its row in the batch that was evaluated, before any was filtered out.
	Row         int
	Field, Text string
	// Why completes a sentence that begins with the text.
	Why error
	// IsTime marks a value of the format's time.
	IsTime bool
}

// maxQuotedBytes is how much of a bad value a reason shows.
const maxQuotedBytes = 80

// Reason says what is wrong with the value.
func (b BadValue) Reason() string {
	return fmt.Sprintf("%s %q %v", b.Field, b.Text[:min(len(b.Text), maxQuotedBytes)], b.Why)
}

// Evaluator runs a plan on one goroutine.
type Evaluator struct {
	// File is for the caller to set.
	File File
	// BadValues are those of the last batch. They are valid until the next.
	BadValues []BadValue
	// AnyTime says that the last batch had a value that was read as the format's time.
	AnyTime bool
	// Times is what reads the format's time, or nil if the plan does not.
	Times *clock.Reader

	plan        *Plan
	early, late []boundStep
	filter      *filter.Filter
	// own has a column for each of the plan's; current has those that hold this batch's values.
	own, current, gathered []*batch.Column
	tested, out            batch.Batch
	kept                   []int32
	filtered               bool
	arena                  batch.Arena
}

type boundStep struct {
	run     step
	inputs  []int
	in, out []*batch.Column
}

// NewEvaluator returns an evaluator with buffers of its own.
func (p *Plan) NewEvaluator() (*Evaluator, error) {
	e := &Evaluator{plan: p, current: make([]*batch.Column, len(p.columns))}
	for _, n := range p.columns {
		e.own, e.gathered = append(e.own, &batch.Column{Type: n.Type}), append(e.gathered, new(batch.Column))
	}
	e.early, e.late = e.bind(p.early), e.bind(p.late)
	var err error
	if p.where != nil {
		e.filter, err = p.where.Bind(p.whereSchema)
	}
	return e, err
}

func (e *Evaluator) bind(recipes []*recipe) []boundStep {
	var steps []boundStep
	for _, r := range recipes {
		s := boundStep{run: r.newStep(e), out: make([]*batch.Column, len(r.outputs))}
		for _, n := range r.inputs {
			s.inputs = append(s.inputs, e.plan.column(n))
		}
		for i, n := range r.outputs {
			if column := e.plan.column(n); column >= 0 {
				s.out[i] = e.own[column]
			}
		}
		steps = append(steps, s)
	}
	return steps
}

// Evaluate returns the plan's fields for a batch of its inputs, which it does not change.
// The result is valid until the next call.
func (e *Evaluator) Evaluate(in *batch.Batch) (*batch.Batch, error) {
	e.arena.Reset()
	e.BadValues, e.AnyTime, e.filtered = e.BadValues[:0], false, false
	copy(e.current, e.own)
	for i, column := range e.plan.inputColumns {
		e.current[column] = in.Columns[i]
	}
	rows := in.Rows
	if err := e.run(e.early, rows); err != nil {
		return nil, err
	}
	if e.filter != nil {
		e.tested.Rows, e.tested.Columns = rows, e.pick(e.tested.Columns, e.plan.whereColumns)
		if e.kept = e.filter.Rows(&e.tested, e.kept); len(e.kept) < rows {
			rows, e.filtered = len(e.kept), true
			for _, column := range e.plan.carried {
				e.gathered[column].Gather(e.current[column], e.kept)
				e.current[column] = e.gathered[column]
			}
		}
	}
	err := e.run(e.late, rows)
	e.out.Rows, e.out.Columns, e.out.Origin = rows, e.pick(e.out.Columns, e.plan.outputColumns), in.Origin
	return &e.out, err
}

func (e *Evaluator) run(steps []boundStep, rows int) error {
	for i := range steps {
		s := &steps[i]
		s.in = e.pick(s.in, s.inputs)
		if err := s.run(s.in, s.out, rows); err != nil {
			return err
		}
	}
	return nil
}

func (e *Evaluator) pick(into []*batch.Column, columns []int) []*batch.Column {
	into = into[:0]
	for _, column := range columns {
		into = append(into, e.current[column])
	}
	return into
}

// originalRow returns where a row of the step that is running was in the batch.
func (e *Evaluator) originalRow(row int) int {
	if e.filtered {
		return int(e.kept[row])
	}
	return row
}
