// Package report turns a format's panels into aggregate queries that share one scan.
package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/format"
	"logkiln/internal/sink"
	"logkiln/internal/suggest"
	"logkiln/internal/usage"
)

// Options are the command line's choices.
type Options struct {
	// Panels chooses and orders the panels. If empty, all whose fields are available are shown.
	Panels []string
	// Per lists fields that are added to every panel.
	Per []string
	// Limit is how many rows a ranking shows, or 0 for all.
	Limit int
	// Chinese takes the panels' Chinese titles.
	Chinese bool
	// Span fixes the timeline's ends, which otherwise follow the rows.
	Span Span
}

// Report is a planned report. It never changes, so it may be run by several goroutines at once.
type Report struct {
	tables []sink.Table
	// queries has one query for each table, and then any that a timeline needs besides.
	queries []aggregate.Query
	per     []string
	span    Span
}

// New plans the report of a format whose scan offers the available fields.
func New(definition format.Report, roles format.Roles, available batch.Schema, options Options) (*Report, error) {
	options.Per = distinct(options.Per)
	for _, field := range options.Per {
		if _, err := available.Index(field); err != nil {
			return nil, fmt.Errorf("--per: %w", err)
		}
	}
	panels, err := choose(append(sharedPanels(definition, roles, available), definition.Panels...), options.Panels)
	if err != nil {
		return nil, err
	}
	r := &Report{per: options.Per, span: options.Span}
	for _, panel := range panels {
		query, table, err := plan(panel, available, options)
		if errors.As(err, new(*suggest.UnknownError)) && len(options.Panels) == 0 && lacksField(query, available) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("panel %s: %w", panel.Name, err)
		}
		table.Name, table.Title = panel.Name, cmp.Or(panel.Title, panel.Name)
		if options.Chinese {
			table.Title = cmp.Or(panel.TitleZH, table.Title)
		}
		r.queries, r.tables = append(r.queries, query), append(r.tables, table)
	}
	if len(r.per) > 0 && r.timelineAt() >= 0 {
		r.queries = append(r.queries, aggregate.Query{By: []string{minuteField}, ByKey: true})
	}
	return r, nil
}

func choose(panels []format.Panel, names []string) ([]format.Panel, error) {
	var known []string
	for _, panel := range panels {
		if slices.Contains(known, panel.Name) {
			return nil, usage.Errorf("the report has two panels named %q; rename the one in the format", panel.Name)
		}
		known = append(known, panel.Name)
	}
	if len(names) == 0 {
		return panels, nil
	}
	var chosen []format.Panel
	for _, name := range distinct(names) {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, &suggest.UnknownError{Kind: "panel", Name: name, Known: known}
		}
		chosen = append(chosen, panels[i])
	}
	return chosen, nil
}

// Tables describes the panels, in order.
func (r *Report) Tables() []sink.Table { return r.tables }

// Queries returns what Finish needs computed. The first are those of the tables, in their order.
func (r *Report) Queries() []aggregate.Query { return r.queries }

// RowFilter says which of the log's rows a row of table i counts: those that have its values in
// the key fields and meet the condition. It has no keys where that cannot be said.
func (r *Report) RowFilter(i int) (keys []string, condition string) {
	if i == r.timelineAt() {
		return nil, ""
	}
	return slices.Concat(r.queries[i].Per, r.queries[i].By), r.queries[i].Where.String()
}

// Fields returns the fields that the scan must give.
func (r *Report) Fields() []string {
	var fields []string
	for _, query := range r.queries {
		fields = append(fields, query.Fields()...)
	}
	return distinct(fields)
}

// Run computes the panels from rows, which have the fields of Fields. The results are valid until
// release is called.
func (r *Report) Run(ctx context.Context, rows batch.Stream, options aggregate.Options) (results []sink.Result, release func() error, err error) {
	set, err := aggregate.New(rows.Schema(), r.queries, options)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, set.Close())
		}
	}()
	if err = rows.Run(ctx, set); err != nil {
		return nil, nil, err
	}
	computed, err := set.Results(ctx)
	if err != nil {
		return nil, nil, err
	}
	if results, err = r.Finish(ctx, computed); err != nil {
		return nil, nil, err
	}
	return results, set.Close, nil
}

// Finish turns the results of Queries, wherever they were computed, into those of Tables.
func (r *Report) Finish(ctx context.Context, computed []aggregate.Result) ([]sink.Result, error) {
	results := make([]sink.Result, len(r.tables))
	for i := range results {
		results[i] = sink.Result{Rows: computed[i].Rows, Groups: computed[i].Groups, Total: computed[i].Total}
	}
	at := r.timelineAt()
	if at < 0 {
		return results, nil
	}
	// The step comes from all rows together, so that every value of --per has the same one.
	overall := computed[at].Rows
	if len(r.per) > 0 {
		overall = computed[len(computed)-1].Rows
	}
	minutes, err := batch.Collect(ctx, overall)
	if err != nil {
		return nil, err
	}
	source := computed[at].Rows
	if len(r.per) == 0 {
		source = batch.Of(source.Schema(), minutes)
	}
	timeline := newTimeline(source, r.per, minutes, r.span)
	results[at] = sink.Result{Rows: timeline, Total: float64(timeline.rows)}
	return results, nil
}

func (r *Report) timelineAt() int {
	return slices.IndexFunc(r.tables, func(table sink.Table) bool { return table.Name == TimelinePanel })
}

// distinct returns the names without repeats, in the order of their first mention.
func distinct(names []string) []string {
	var once []string
	for _, name := range names {
		if !slices.Contains(once, name) {
			once = append(once, name)
		}
	}
	return once
}
