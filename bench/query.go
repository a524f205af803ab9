package main

import (
	"fmt"
	"strings"
)

// A query is the same rows in each engine's language: SELECT statements, and a Polars LazyFrame.
// An engine that cannot give them has "".
type query struct{ duckDB, polars, clickHouse string }

// rivals are the engines, each writing the query's rows to {out}.
func (q query) rivals() []contender { return q.after(query{}) }

// after is rivals with a set-up script for each engine.
func (q query) after(setup query) []contender {
	var rivals []contender
	add := func(engine, setup, text string, write func(outputKind) string) {
		if text != "" {
			rivals = append(rivals, contender{name: engine, run: func(t *trial) (cost, error) {
				return script(engine, setup, fmt.Sprintf(write(outputKinds[t.job.output]), text)).run(t)
			}})
		}
	}
	add(duckDB, setup.duckDB, q.duckDB, func(kind outputKind) string { return kind.write.duckDB })
	add(polars, setup.polars, q.polars, func(kind outputKind) string { return kind.write.polars })
	add(clickHouse, setup.clickHouse, q.clickHouse, func(kind outputKind) string { return kind.write.clickHouse })
	return rivals
}

// then feeds the query's rows to another, in which ROWS stands for them. An engine must be able to do both.
func (q query) then(next query) query {
	nest := func(inner, outer string) string {
		if inner == "" || outer == "" {
			return ""
		}
		return strings.ReplaceAll(outer, "ROWS", "("+inner+")")
	}
	return query{nest(q.duckDB, next.duckDB), nest(q.polars, next.polars), nest(q.clickHouse, next.clickHouse)}
}

// thenBoth is then for a step whose SQL both engines share.
func (q query) thenBoth(sql, frame string) query { return q.then(query{sql, frame, sql}) }

// top ranks the ten commonest values of the columns, as logkiln's top does.
func (q query) top(columns ...string) query {
	keys, names := strings.Join(columns, ", "), "'"+strings.Join(columns, "', '")+"'"
	return q.thenBoth(
		fmt.Sprintf("SELECT %s, count(*) AS n FROM ROWS GROUP BY %[1]s ORDER BY n DESC, %[1]s LIMIT 10", keys),
		fmt.Sprintf("ROWS.group_by(%s).len().sort('len', %[1]s, descending=[True] + [False] * %d, nulls_last=True).head(10)", names, len(columns)))
}

// replace changes a word in every engine's text.
func (q query) replace(word, with string) query {
	change := strings.NewReplacer(word, with).Replace
	return query{change(q.duckDB), change(q.polars), change(q.clickHouse)}
}

// inFolder reads every file of the folder {in}.
func (q query) inFolder() query { return q.replace("{in}", "{in}/*") }

// columns is the step that keeps these columns.
func columns(names ...string) query {
	sql := "SELECT " + strings.Join(names, ", ") + " FROM ROWS"
	return query{sql, "ROWS.select('" + strings.Join(names, "', '") + "')", sql}
}

// where keeps the rows that meet a condition, given in SQL and as a Polars expression.
func (q query) where(sql, expression string) query {
	return q.thenBoth("SELECT * FROM ROWS WHERE "+sql, "ROWS.filter("+expression+")")
}
