//go:build cgo && linux

// Command duckdb runs two SQL scripts, SETUP and QUERY, and prints what the second cost, as JSON.
package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"syscall"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"
)

func main() {
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(setup, query string) error {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if _, err := db.Exec("SET preserve_insertion_order = false; SET TimeZone = 'UTC';" + setup); err != nil {
		return err
	}
	// The peak starts again from what the set-up has kept.
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return err
	}
	cpuBefore, idleKiB := usage()
	start := time.Now()
	if _, err := db.Exec(query); err != nil {
		return err
	}
	wall := time.Since(start)
	cpuAfter, peakKiB := usage()
	return json.NewEncoder(os.Stdout).Encode(map[string]any{
		"wall": wall.Seconds(), "cpu": cpuAfter - cpuBefore, "peak": (peakKiB - idleKiB) << 10,
	})
}

func usage() (cpuSeconds float64, peakKiB int64) {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // fails only for a wrong argument
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()).Seconds(), used.Maxrss
}
