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
