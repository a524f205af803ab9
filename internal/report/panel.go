package report

import (
	"slices"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/format"
	"logkiln/internal/sink"
	"logkiln/internal/usage"
	"logkiln/internal/visits"
)

// The panels that every format has.
const (
	TotalsPanel   = "totals"
	TimelinePanel = "timeline"
)

// Fields that the scan derives from a format's roles.
const (
	visitorField = "visitor"
	minuteField  = "minute"
)

// sharedPanels returns the totals and, where the format has a time, the timeline.
func sharedPanels(definition format.Report, roles format.Roles, available batch.Schema) []format.Panel {
	totals := format.Panel{Name: TotalsPanel, Title: "Totals", TitleZH: "总计"}
	timeline := format.Panel{Name: TimelinePanel, Title: "Timeline", TitleZH: "时间趋势", By: []string{minuteField}}
	for _, measure := range append([]format.Measure{{Distinct: visitorField, As: "visitors"}}, definition.Totals...) {
		if _, err := available.Index(measureOf(measure).Field); err != nil {
			continue
		}
		totals.Measures = append(totals.Measures, measure)
		if measure.Sum != "" {
			timeline.Measures = append(timeline.Measures, measure)
		}
	}
	if roles.Time == "" {
		return []format.Panel{totals}
	}
	return []format.Panel{totals, timeline}
}

// visitPanels returns the panels whose rows are visits, less any whose name the format uses.
func visitPanels(definition format.Report) []format.Panel {
	bounceRate := format.Measure{Avg: visits.Bounce, As: "bounce_rate"}
	return slices.DeleteFunc([]format.Panel{
		{Name: "visits", Title: "Visits", TitleZH: "访问", Measures: []format.Measure{
			bounceRate, {Avg: visits.Views, As: "views_per_visit"}, {Avg: visits.Duration, As: "visit_duration"},
		}},
		{Name: "entry", Title: "Entry pages", TitleZH: "入口页面", By: []string{visits.EntryPage}, Measures: []format.Measure{bounceRate}, Sort: countColumn},
		{Name: "exit", Title: "Exit pages", TitleZH: "退出页面", By: []string{visits.ExitPage}},
	}, func(panel format.Panel) bool {
		return slices.ContainsFunc(definition.Panels, func(own format.Panel) bool { return own.Name == panel.Name })
	})
}

// plan returns a panel's query and its table, which is yet to be named.
func plan(panel format.Panel, available batch.Schema, options Options) (aggregate.Query, sink.Table, error) {
	query, err := queryOf(panel, options)
	if err != nil {
		return query, sink.Table{}, err
	}
	schema, err := query.Schema(available)
	if err != nil {
		return query, sink.Table{}, err
	}
	table := sink.Table{Schema: schema, Per: query.Per}
	switch {
	case panel.Name == TimelinePanel:
		if slices.Contains(options.Per, timeColumn) {
			return query, table, usage.Errorf("it has a column `time` of its own; use --per minute, hour or date, or leave it out with --panel")
		}
		table = sink.Table{Schema: timelineSchema(schema, options.Per), Per: options.Per, RankedBy: countColumn}
	case !query.ByKey && len(query.By) > 0:
		table.RankedBy = query.RankedBy()
	}
	return query, table, nil
}

func queryOf(panel format.Panel, options Options) (aggregate.Query, error) {
	query := aggregate.Query{Per: distinct(slices.Concat(options.Per, panel.Per)), Sort: panel.Sort}
	for _, field := range panel.By {
		if !slices.Contains(query.Per, field) {
			query.By = append(query.By, field)
		}
	}
	for _, measure := range panel.Measures {
		query.Measures = append(query.Measures, measureOf(measure))
	}
	switch {
	case len(query.By) == 0 || panel.Name == TimelinePanel:
		// There is nothing to rank within a value of Per, so the rows go by their keys.
		query.By, query.Per, query.Sort = append(query.Per, query.By...), nil, ""
		query.ByKey = len(query.By) > 0
	case !panel.All:
		query.Limit = options.Limit
	}
	var err error
	if panel.Where != "" {
		query.Where, err = filter.Parse(panel.Where)
	}
	return query, err
}

func measureOf(m format.Measure) aggregate.Measure {
	measure := aggregate.Measure{Kind: aggregate.Distinct, Field: m.Distinct, As: m.As}
	switch {
	case m.Sum != "":
		measure.Kind, measure.Field = aggregate.Sum, m.Sum
	case m.Avg != "":
		measure.Kind, measure.Field = aggregate.Avg, m.Avg
	case m.Max != "":
		measure.Kind, measure.Field = aggregate.Max, m.Max
	case m.Min != "":
		measure.Kind, measure.Field = aggregate.Min, m.Min
	}
	return measure
}

func lacksField(query aggregate.Query, available batch.Schema) bool {
	names := available.Names()
	return slices.ContainsFunc(query.Fields(), func(field string) bool { return !slices.Contains(names, field) })
}
