package aggregate_test

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
)

// row holds nil, a string, an int64 or a float64 for each column.
type row = []any

// answer is a Result in a form that can be compared.
type answer struct {
	rows   []row
	groups int64
	total  float64
}

func rowsOf(b *batch.Batch) []row {
	rows := make([]row, b.Rows)
	for i := range rows {
		for _, column := range b.Columns {
			var value any
			switch {
			case column.Null[i]:
			case column.Type == batch.Text:
				value = column.Text[i]
			case column.Type == batch.Float:
				value = column.Float[i]
			default:
				value = column.Int[i]
			}
			rows[i] = append(rows[i], value)
		}
	}
	return rows
}

// ascending puts NaN after the numbers, and NULL last.
func ascending(a, b any) int {
	if a == nil || b == nil {
		return compareBools(a == nil, b == nil)
	}
	switch a := a.(type) {
	case string:
		return strings.Compare(a, b.(string))
	case float64:
		return cmp.Or(compareBools(math.IsNaN(a), math.IsNaN(b.(float64))), cmp.Compare(a, b.(float64)))
	}
	return cmp.Compare(a.(int64), b.(int64))
}

func compareBools(a, b bool) int {
	return cmp.Compare(map[bool]int{true: 1}[a], map[bool]int{true: 1}[b])
}

func descending(a, b any) int {
	if a == nil || b == nil {
		return ascending(a, b)
	}
	return ascending(b, a)
}

func compareRows(a, b row) int { return slices.CompareFunc(a, b, ascending) }

// reference answers a query the plain way, given the rows that pass its Where.
func reference(q aggregate.Query, input batch.Schema, rows []row) answer {
	names := input.Names()
	pick := func(r row, fields ...string) (values row) {
		for _, field := range fields {
			values = append(values, r[slices.Index(names, field)])
		}
		return values
	}
	keys := slices.Concat(q.Per, q.By)
	groups := map[string][]row{}
	if len(keys) == 0 {
		groups[fmt.Sprintf("%#v", row(nil))] = nil
	}
	for _, r := range rows {
		// Minus zero is zero.
		key := strings.NewReplacer("-0,", "0,", "-0}", "0}").Replace(fmt.Sprintf("%#v", pick(r, keys...)))
		groups[key] = append(groups[key], r)
	}
	measure := func(m aggregate.Measure, rows []row) any {
		var values row
		for _, r := range rows {
			if value := pick(r, m.Field)[0]; value != nil {
				values = append(values, value)
			}
		}
		return measureOf(m.Kind, input.Fields[slices.Index(names, m.Field)].Type, values)
	}
	var all []row
	for _, members := range groups {
		var out row
		if len(keys) > 0 {
			out = pick(members[0], keys...)
		}
		out = append(out, int64(len(members)))
		for _, m := range q.Measures {
			out = append(out, measure(m, members))
		}
		all = append(all, out)
	}

	schema, _ := q.Schema(input)
	rank, per := slices.Index(schema.Names(), q.RankedBy()), len(q.Per)
	slices.SortFunc(all, func(a, b row) int {
		order := compareRows(a[:per], b[:per])
		if order == 0 && !q.ByKey {
			order = descending(a[rank], b[rank])
		}
		return cmp.Or(order, compareRows(a[:len(keys)], b[:len(keys)]))
	})
	result := answer{groups: int64(len(all))}
	for i, r := range all {
		if q.Limit == 0 || i < q.Limit || compareRows(all[i-q.Limit][:per], r[:per]) != 0 {
			result.rows = append(result.rows, r)
		}
	}
	if rank == len(keys) {
		result.total = float64(len(rows))
	} else if i := rank - len(keys) - 1; i >= 0 && q.Measures[i].Kind == aggregate.Sum {
		switch total := measure(q.Measures[i], rows).(type) {
		case int64:
			result.total = float64(total)
		case float64:
			result.total = total
		}
	}
	return result
}

func measureOf(kind aggregate.Kind, input batch.Type, values row) any {
	slices.SortFunc(values, ascending)
	switch {
	case kind == aggregate.Distinct:
		return int64(len(slices.CompactFunc(values, func(a, b any) bool { return ascending(a, b) == 0 })))
	case len(values) == 0:
		return nil
	case kind == aggregate.Min:
		return values[0]
	case kind == aggregate.Max:
		return values[len(values)-1]
	}
	exact, notFinite := new(big.Float).SetPrec(4000), 0.0
	for _, value := range values {
		if n, ok := value.(int64); ok {
			exact.Add(exact, new(big.Float).SetInt64(n))
		} else if f := value.(float64); math.IsNaN(f) || math.IsInf(f, 0) {
			notFinite += f
		} else {
			exact.Add(exact, big.NewFloat(f))
		}
	}
	sum, _ := exact.Float64()
	whole, _ := exact.Int64()
	switch n := float64(len(values)); {
	case kind == aggregate.Sum && input == batch.Float:
		return sum + notFinite
	case kind == aggregate.Sum && input == batch.Duration:
		return sum / 1e9
	case kind == aggregate.Sum:
		return whole
	case input == batch.Duration:
		return int64(math.Round(sum / n))
	default:
		return (sum + notFinite) / n
	}
}
