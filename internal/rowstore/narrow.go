package rowstore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
)

// Aggregate answers queries of the rows for which where is true, exactly as package aggregate does.
//
// Where an array can rank a query's groups but not compute all its measures, such as the visitors
// of the top videos, it is ranked first. The measures then need only the rows of the winners.
func (s Snapshot) Aggregate(ctx context.Context, where *filter.Expr, queries []aggregate.Query, options aggregate.Options) (*Answers, error) {
	everything, err := s.Select(s.Schema().Names(), where, 1)
	if err != nil {
		return nil, err
	}
	first := slices.Clone(queries)
	var ranked []int
	for i, query := range queries {
		if _, err := query.Schema(s.Schema()); err != nil {
			return nil, err
		}
		ranking := query
		ranking.Sort = query.RankedBy()
		ranking.Measures = slices.DeleteFunc(slices.Clone(query.Measures), func(m aggregate.Measure) bool { return m.Name() != ranking.Sort })
		if query.Limit > 0 && len(query.By) > 0 && len(query.Per) == 0 && planArray(query, everything) == nil && planArray(ranking, everything) != nil {
			first[i], ranked = ranking, append(ranked, i)
		}
	}
	if ranked == nil {
		return s.aggregateOnce(ctx, where, queries, options)
	}
	options.Memory /= 2
	answers, err := s.aggregateOnce(ctx, where, first, options)
	if err != nil {
		return nil, err
	}
	var second []aggregate.Query
	var ofAny []string
	for _, i := range ranked {
		winners, err := batch.Collect(ctx, answers.Results[i].Rows)
		if err != nil {
			return nil, errors.Join(err, answers.Release())
		}
		// Of several keys the first will do: more groups than the winners rank the same.
		query := queries[i]
		query.Where = filter.And(query.Where, among(query.By[0], winners.Columns[0]))
		second, ofAny = append(second, query), append(ofAny, cmp.Or(query.Where.String(), "TRUE"))
	}
	if narrowed, err := filter.Parse(strings.Join(ofAny, " OR ")); err == nil {
		where = filter.And(where, narrowed)
	}
	measured, err := s.aggregateOnce(ctx, where, second, options)
	if err != nil {
		return nil, errors.Join(err, answers.Release())
	}
	for j, i := range ranked {
		answers.Results[i].Rows = measured.Results[j].Rows
	}
	releaseFirst := answers.Release
	answers.Release = func() error { return errors.Join(releaseFirst(), measured.Release()) }
	return answers, nil
}

// among returns a condition that holds where a field has one of a column's values. It is nil, and so
// keeps every row, for values that a condition cannot list.
func among(field string, values *batch.Column) *filter.Expr {
	list := []string{"NULL"}
	for row := range values.Null {
		switch values.Type {
		case batch.Text:
			list = append(list, "'"+strings.ReplaceAll(values.Text[row], "'", "''")+"'")
		case batch.Int:
			list = append(list, strconv.FormatInt(values.Int[row], 10))
		default:
			return nil
		}
	}
	name := filter.Name(field)
	text := name + " IN (" + strings.Join(list, ", ") + ")"
	if values.AnyNull() {
		text += " OR " + name + " IS NULL"
	}
	condition, err := filter.Parse(text)
	if err != nil {
		return nil
	}
	return condition
}
