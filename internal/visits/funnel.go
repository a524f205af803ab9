package visits

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/format"
	"logkiln/internal/usage"
)

// MaxSteps is how many steps a funnel may have: a row's steps are the bits of one integer.
const MaxSteps = 32

// Visitors is the column of a funnel that has how many reached a step.
const Visitors = "visitors"

var funnelColumns = []batch.Field{
	{Name: "step", Type: batch.Int},
	{Name: "condition", Type: batch.Text},
	{Name: Visitors, Type: batch.Int},
	{Name: "conversion", Type: batch.Float, Fraction: true},
	{Name: "step_conversion", Type: batch.Float, Fraction: true},
}

// FunnelOptions describe a funnel.
type FunnelOptions struct {
	Subject
	Steps []*filter.Expr
	// Within is the longest time from the first step to any later one, or 0 for no limit.
	Within time.Duration
	// By splits the visitors by fields of their first row that is a first step.
	By []string
	// Limit is how many values of By are shown, those with most visitors first, or 0 for all.
	Limit int
}

// Funnel counts the visitors that took some steps in order.
type Funnel struct {
	options FunnelOptions
	where   *filter.Expr
	by      []batch.Field
	schema  batch.Schema
}

// NewFunnel plans a funnel over a log whose scan offers the available fields.
func NewFunnel(available batch.Schema, roles format.Roles, options FunnelOptions) (*Funnel, error) {
	switch {
	case len(options.Steps) < 2 || len(options.Steps) > MaxSteps:
		return nil, usage.Errorf(`a funnel has from 2 to %d steps; give each as a condition, such as --step "path = '/cart'"`, MaxSteps)
	case options.Within < 0:
		return nil, usage.Errorf("--within cannot be negative; give a time such as 1h, or 0 for no limit")
	case options.Limit < 0:
		return nil, usage.Errorf("-n cannot be negative; give a number of funnels, or 0 for all")
	}
	where, err := options.resolve(available, roles)
	if err != nil {
		return nil, err
	}
	for i, step := range options.Steps {
		if _, err := step.Bind(available); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	f := &Funnel{options: options, where: where}
	for _, name := range options.By {
		at, err := available.Index(name)
		if err != nil {
			return nil, fmt.Errorf("--by: %w", err)
		}
		if slices.Contains(available.With(slices.Concat(f.by, funnelColumns)).Names(), name) {
			return nil, usage.Errorf("--by: the funnel would have two columns named %s", name)
		}
		f.by = append(f.by, available.Fields[at])
	}
	f.schema = available.With(slices.Concat(f.by, funnelColumns))
	return f, nil
}

// Where returns the condition that every row of the log must meet.
func (f *Funnel) Where() *filter.Expr { return f.where }

// Fields returns the fields that the log must have.
func (f *Funnel) Fields() []string {
	return aggregate.Query{By: f.carried(), Where: filter.And(f.options.Steps...)}.Fields()
}

func (f *Funnel) carried() []string {
	return append([]string{f.options.Visitor, f.options.Time}, f.options.By...)
}

// Schema describes the result: a row for each step, for each value of By.
func (f *Funnel) Schema() batch.Schema { return f.schema }

// Run returns the funnel of a log. It is valid until release is called.
func (f *Funnel) Run(ctx context.Context, log batch.Stream, options aggregate.Options) (rows batch.Stream, release func() error, err error) {
	marked, err := f.mark(log)
	if err != nil {
		return nil, nil, err
	}
	// A visitor's row has the values of By, and for each step whether they reached it.
	fields := slices.Clone(marked.schema.Fields[firstByColumn:][:len(f.by)])
	tally := aggregate.Query{By: batch.Schema{Fields: fields}.Names(), Limit: f.options.Limit}
	for i := range f.options.Steps {
		name := fmt.Sprint("step", i)
		fields = append(fields, batch.Field{Name: name, Type: batch.Bool})
		tally.Measures = append(tally.Measures, aggregate.Measure{Kind: aggregate.Sum, Field: name})
	}
	within := int64(math.MaxInt64)
	if f.options.Within > 0 {
		within = f.options.Within.Microseconds()
	}
	query := aggregate.Query{By: marked.schema.Names(), Sequences: true}
	return twoStages(ctx, marked, query, options, func(sequences batch.Stream, options aggregate.Options) (batch.Stream, func() error, error) {
		visitors := walk{sequences: sequences, schema: log.Schema().With(fields), newWalker: func(out *batch.Batch) walker {
			return newFollower(out, len(f.by), within)
		}}
		tallied, release, err := aggregate.Run(ctx, visitors, []aggregate.Query{tally}, options)
		produce := func(ctx context.Context, yield func(*batch.Batch) error) error {
			return batch.Each(ctx, tallied[0].Rows, func(b *batch.Batch) error { return yield(f.rowsOfSteps(b)) })
		}
		return batch.Serial{Columns: log.Schema().With(f.schema.Fields), Produce: produce}, release, err
	})
}

// rowsOfSteps takes rows that have the values of By, a count, and the visitors of each step.
func (f *Funnel) rowsOfSteps(tallied *batch.Batch) *batch.Batch {
	out := batch.New(f.schema.Fields)
	own, reached := out.Columns[len(f.by):], tallied.Columns[len(f.by)+1:]
	for i := range tallied.Rows {
		for step, condition := range f.options.Steps {
			for column := range f.by {
				row{tallied, i}.appendTo(out.Columns[column], column)
			}
			visitors := reached[step].Int[i]
			appendInt(own[0], int64(step+1))
			own[1].Null, own[1].Text = append(own[1].Null, false), append(own[1].Text, condition.String())
			appendInt(own[2], visitors)
			appendRate(own[3], visitors, reached[0].Int[i])
			appendRate(own[4], visitors, reached[max(step-1, 0)].Int[i])
			out.Rows++
		}
	}
	return out
}

// appendRate keeps four significant digits, for people to read. Of nobody, a rate is NULL.
func appendRate(to *batch.Column, part, whole int64) {
	rate, _ := strconv.ParseFloat(strconv.FormatFloat(float64(part)/float64(max(whole, 1)), 'g', 4, 64), 64)
	to.Null, to.Float = append(to.Null, whole == 0), append(to.Float, rate)
}
