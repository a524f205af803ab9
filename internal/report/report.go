// Package report turns a format's panels into aggregate queries that share one scan.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/format"
	"logkiln/internal/sink"
	"logkiln/internal/suggest"
	"logkiln/internal/usage"
	"logkiln/internal/visits"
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
	// Visits adds the panels of visits, which otherwise show only when named: they cost far more.
	Visits bool
	// Span fixes the timeline's ends, which otherwise follow the rows.
	Span Span
}

// Report is a planned report. It never changes, so it may be run by several goroutines at once.
type Report struct {
	tables  []sink.Table
	sources []source // one for each table
	// queries are asked of the log, and visitQueries of its visits.
	queries, visitQueries []aggregate.Query
	visits                *visits.Plan
	// Among the queries, these give the rows of each minute, whatever --per, and those of the visits.
	minutesAt, visitsAt int
	per                 []string
	span                Span
}

// source is the query behind a table.
type source struct {
	ofVisits bool
	at       int
}

// New plans the report of a format whose scan offers the available fields.
func New(definition format.Report, roles format.Roles, available batch.Schema, options Options) (*Report, error) {
	options.Per = distinct(options.Per)
	for _, field := range options.Per {
		if _, err := available.Index(field); err != nil {
			return nil, fmt.Errorf("--per: %w", err)
		}
	}
	ofVisits := visitPanels(definition)
	panels, err := choose(slices.Concat(sharedPanels(definition, roles, available), definition.Panels, ofVisits), options.Panels)
	if err != nil {
		return nil, err
	}
	r := &Report{per: options.Per, span: options.Span}
	for _, panel := range panels {
		isOfVisits := slices.ContainsFunc(ofVisits, func(p format.Panel) bool { return p.Name == panel.Name })
		if isOfVisits && !options.Visits && len(options.Panels) == 0 {
			continue
		}
		if isOfVisits && r.visits == nil {
			if r.visits, err = visits.NewPlan(available, roles, visits.Options{Gap: visits.DefaultGap, Details: options.Per}); err != nil {
				return nil, err
			}
			r.visitsAt, r.queries = len(r.queries), append(r.queries, r.visits.Query())
		}
		if err := r.add(panel, isOfVisits, available, options); err != nil {
			return nil, fmt.Errorf("panel %s: %w", panel.Name, err)
		}
	}
	if at := r.timelineAt(); at >= 0 {
		if r.minutesAt = r.sources[at].at; len(r.per) > 0 {
			r.minutesAt, r.queries = len(r.queries), append(r.queries, aggregate.Query{By: []string{minuteField}, ByKey: true})
		}
	}
	return r, nil
}

// add plans a panel, unless the input lacks its fields and nobody named it.
func (r *Report) add(panel format.Panel, ofVisits bool, available batch.Schema, options Options) error {
	queries := &r.queries
	if ofVisits {
		queries, available = &r.visitQueries, r.visits.Schema()
	}
	query, table, err := plan(panel, available, options)
	if errors.As(err, new(*suggest.UnknownError)) && len(options.Panels) == 0 && lacksField(query, available) {
		return nil
	}
	if err != nil {
		return err
	}
	table.Name, table.Title = panel.Name, cmp.Or(panel.Title, panel.Name)
	if options.Chinese {
		table.Title = cmp.Or(panel.TitleZH, table.Title)
	}
	r.tables, r.sources = append(r.tables, table), append(r.sources, source{ofVisits, len(*queries)})
	*queries = append(*queries, query)
	return nil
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

// Queries returns what Finish needs computed.
func (r *Report) Queries() []aggregate.Query { return r.queries }

// RowFilter says which of the log's rows a row of table i counts: those that have its values in
// the key fields and meet the condition. It has no keys where that cannot be said.
func (r *Report) RowFilter(i int) (keys []string, condition string) {
	if i == r.timelineAt() || r.sources[i].ofVisits {
		return nil, ""
	}
	query := r.queries[r.sources[i].at]
	return slices.Concat(query.Per, query.By), query.Where.String()
}

// Fields returns the fields that the scan must give.
func (r *Report) Fields() []string {
	var fields []string
	for _, query := range r.queries {
		fields = append(fields, query.Fields()...)
	}
	return distinct(fields)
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
