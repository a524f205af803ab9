package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

const (
	duckDB     = "DuckDB"
	polars     = "Polars"
	clickHouse = "ClickHouse"

	polarsPackage = "polars=1.44.2" // DuckDB is pinned in go.mod, and ClickHouse in peers/package.json
)

// peerCommand installs an engine, once, and returns the command that takes a set-up script and a query.
func (b *bench) peerCommand(engine string) ([]string, error) {
	home := filepath.Join(b.data, "peers", strings.ToLower(engine))
	sources := filepath.Join(b.root, "bench", "peers")
	var command []string
	var install [][]string
	switch engine {
	case duckDB:
		command = []string{home}
		install = [][]string{{"go", "build", "-o", home, "./bench/peers/duckdb"}}
	case polars:
		command = []string{filepath.Join(home, "bin", "python"), filepath.Join(sources, "run_polars.py")}
		if !exists(command[0]) {
			install = [][]string{{"micromamba", "create", "--yes", "--prefix", home, "--channel", "conda-forge", polarsPackage}}
		}
	case clickHouse:
		command = []string{"node", filepath.Join(home, "run_clickhouse.mjs")}
		install = [][]string{{"mkdir", "-p", home}, {"cp", filepath.Join(sources, "package.json"), filepath.Join(sources, "run_clickhouse.mjs"), home}}
		if !exists(filepath.Join(home, "node_modules", "chdb")) {
			install = append(install, []string{"npm", "install", "--prefix", home})
		}
	}
	if b.ready[engine] {
		return command, nil
	}
	log.Printf("readying %s", engine)
	for _, step := range install {
		if err := b.do(step...); err != nil {
			return nil, fmt.Errorf("cannot install %s: %w", engine, err)
		}
	}
	b.ready[engine] = true
	return command, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// script is a contender that runs a script in an engine. The engine's start and the set-up are not counted.
func script(engine, setup, text string) contender {
	return contender{name: engine, run: func(t *trial) (cost, error) {
		command, err := t.peerCommand(engine)
		if err != nil {
			return cost{}, err
		}
		_, printed, err := t.execute(append(command, t.expand(setup), t.expand(text))...)
		if err != nil {
			return cost{}, err
		}
		var spent cost
		return spent, json.Unmarshal(printed, &spent)
	}}
}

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
		if inner == "" {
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
