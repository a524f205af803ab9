//go:build cgo

package query

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
)

// planNode is an operator as EXPLAIN gives it. DuckDB tells a table function nothing of the
// conditions on its rows, so they are read from there.
type planNode struct {
	Name     string     `json:"name"`
	Children []planNode `json:"children"`
	Info     struct {
		Expression any
		// Projections is one name, or a list of them.
		Projections any
	} `json:"extra_info"`
}

// findHints gives each table that the last statement scans once the limits that it puts on dates
// and times. A plan that is not as expected gives no hint, and so only costs time.
func (p *prepared) findHints(ctx context.Context) {
	if !slices.ContainsFunc(p.tables, func(t *table) bool { return t.IsStored && t.uses.Load() == 1 }) {
		return
	}
	var root planNode
	_ = p.guard(ctx, func() error {
		var result duckdb.Result
		defer duckdb.DestroyResult(&result)
		if duckdb.Query(p.connection, "EXPLAIN (FORMAT JSON) "+p.last.text, &result) == duckdb.StateError {
			return nil
		}
		chunk := duckdb.FetchChunk(result)
		defer duckdb.DestroyDataChunk(&chunk)
		return json.Unmarshal([]byte(cells[textCell](duckdb.DataChunkGetVector(chunk, 1), 1)[0].text()), &root.Children)
	})
	for _, t := range p.tables {
		if parents := root.parentsOf(t.function); t.IsStored && len(parents) == 1 && parents[0].Name == "FILTER" {
			t.hint = t.hintFrom(parents[0], p.schema)
		}
	}
}

func (n planNode) parentsOf(function string) (parents []planNode) {
	for _, child := range n.Children {
		if strings.EqualFold(child.Name, function) {
			parents = append(parents, n)
		}
		parents = append(parents, child.parentsOf(function)...)
	}
	return parents
}

// hintFrom keeps those of a filter's AND-ed parts that compare a date or a time with constants.
func (t *table) hintFrom(node planNode, schema batch.Schema) (hint *filter.Expr) {
	const constant = `'[-+:. 0-9]+'::(DATE|TIMESTAMP WITH TIME ZONE)`
	comparison := regexp.MustCompile(`^\((?:\w+|"\w+") ((?:[<>]?=|[<>]|BETWEEN ` + constant + ` AND) ` + constant + `)\)$`)
	expression, _ := node.Info.Expression.(string)
	for _, part := range conjuncts(expression) {
		match := comparison.FindStringSubmatch(part)
		if match == nil {
			continue
		}
		typ := batch.Time
		if match[3] == "DATE" {
			typ = batch.Date
		}
		// The name in the plan may be an alias, so the field is known by being the only one of its type.
		fields := slices.DeleteFunc(t.scanned(node.Children[0]), func(f batch.Field) bool { return f.Type != typ })
		if len(fields) != 1 {
			continue
		}
		condition, err := filter.Parse(quoteName(fields[0].Name) + " " + strings.ReplaceAll(match[1], "::"+match[3], ""))
		if err == nil {
			_, err = condition.Bind(schema.With(fields))
		}
		if err == nil {
			hint = filter.And(hint, condition)
		}
	}
	return hint
}

func (t *table) scanned(scan planNode) (fields []batch.Field) {
	names, isList := scan.Info.Projections.([]any)
	if !isList {
		names = []any{scan.Info.Projections}
	}
	for _, name := range names {
		i := slices.IndexFunc(t.Fields, func(f batch.Field) bool { return f.Name == name })
		if i < 0 {
			return nil
		}
		fields = append(fields, t.Fields[i])
	}
	return fields
}

// conjuncts cuts "((a) AND (b) AND c)" into its parts. Anything else is one part.
func conjuncts(expression string) (parts []string) {
	depth, start := 0, 1
	var quote byte
	for i := range len(expression) {
		switch c := expression[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 || depth == 1 && (strings.HasPrefix(expression[i:], " BETWEEN ") || strings.HasPrefix(expression[i:], "CASE ")):
			return []string{expression}
		case depth == 1 && strings.HasPrefix(expression[i:], " AND "):
			parts, start = append(parts, expression[start:i]), i+len(" AND ")
		}
	}
	if parts == nil {
		return []string{expression}
	}
	return append(parts, expression[start:len(expression)-1])
}
