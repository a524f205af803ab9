package load_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"logkiln/internal/cli"
	"logkiln/internal/loggen"
	"logkiln/internal/storage"
	"logkiln/internal/testenv"
)

// asCommand makes the test binary act as logkiln, so that it can be killed.
const asCommand = "LOGKILN_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	}
	os.Exit(m.Run())
}

func logkiln(t *testing.T, args ...string) string {
	t.Helper()
	var out, messages bytes.Buffer
	if code := cli.Run(t.Context(), args, cli.Streams{In: strings.NewReader(""), Out: &out, Err: &messages}); code != 0 {
		t.Errorf("%v: exit %d: %s", args, code, &messages)
	}
	return out.String()
}

func generate(t *testing.T, name string, options loggen.Options) []byte {
	var log bytes.Buffer
	if err := loggen.Write(&log, name, options); err != nil {
		t.Fatal(err)
	}
	return log.Bytes()
}

func put(t *testing.T, location string, content []byte) string {
	pending, err := storage.Create(t.Context(), location)
	if err == nil {
		_, _ = pending.Write(content) // Commit returns its error
		err = pending.Commit()
	}
	if err != nil {
		t.Fatal(err)
	}
	return location
}

func wantSame(t *testing.T, what, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s, line %d:\n got %s\nwant %s", what, i+1, gotLines[i], wantLines[i])
		}
	}
	if len(gotLines) != len(wantLines) {
		t.Fatalf("%s: %d lines, want %d", what, len(gotLines), len(wantLines))
	}
}

// wantRows compares a table's rows with those of logs, which it holds by day and then in their order.
func wantRows(t *testing.T, table, fields string, logs ...string) {
	t.Helper()
	args := []string{"clean", "--no-header", "--fields", "date," + fields}
	want := slices.Collect(strings.Lines(logkiln(t, append(args, logs...)...)))
	slices.SortStableFunc(want, func(a, b string) int {
		dayA, _, _ := strings.Cut(a, "\t")
		dayB, _, _ := strings.Cut(b, "\t")
		return strings.Compare(dayA, dayB)
	})
	wantSame(t, "rows", logkiln(t, append(args, table)...), strings.Join(want, ""))
}

func panels(t *testing.T, input string) map[string]json.RawMessage {
	var report struct{ Panels map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(logkiln(t, "report", input, "--as", "json")), &report); err != nil || len(report.Panels) < 2 {
		t.Fatalf("%d panels: %v", len(report.Panels), err)
	}
	return report.Panels
}

func TestALogThatIsLoadedAsItGrowsGivesTheSameAnswers(t *testing.T) {
	for seed, name := range loggen.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, random := t.TempDir(), rand.New(rand.NewPCG(uint64(seed), 0))
			log, table := filepath.Join(dir, "log"), filepath.Join(dir, "table")
			content := generate(t, name, loggen.Options{Seed: 1, Lines: 600, Days: 8, Shuffled: seed%3 == 0, NonASCII: true})
			// The cuts fall anywhere, so most leave half a line.
			for _, end := range []int{len(content)/2 + random.IntN(300), len(content)*3/4 + random.IntN(300), len(content) - 1, len(content)} {
				logkiln(t, "load", put(t, log, content[:end]), "--into", table, "--threads", "2")
			}
			header, _, _ := strings.Cut(logkiln(t, "clean", log), "\n")
			fields := strings.ReplaceAll(header, "\t", ",") + ",extra,file,hour"
			for range 2 {
				wantRows(t, table, fields, log)
				fromTable := panels(t, table)
				for panel, want := range panels(t, log) {
					// A sample chooses the panels of a format whose fields are inferred.
					if got, found := fromTable[panel]; found || !slices.Contains([]string{"jsonl", "logfmt", "csv"}, name) {
						wantSame(t, panel, string(got), string(want))
					}
				}
				tableHeader, _, _ := strings.Cut(logkiln(t, "clean", table), "\n")
				wantSame(t, "columns", tableHeader, header)
				logkiln(t, "compact", table)
			}
			if rejects, _ := filepath.Glob(filepath.Join(table, "_rejects", "*")); len(rejects) > 0 {
				t.Errorf("half a line is still among the rejects: %v", rejects)
			}
		})
	}
}

const courseFields = "ip,time,traffic,type,id,city"

func TestLogsAndTablesOnHDFSAndS3(t *testing.T) {
	for _, store := range []string{"HDFS", "S3"} {
		t.Run(store, func(t *testing.T) {
			dir := storage.Join(testenv.Require(t, "LOGKILN_TEST_"+store), fmt.Sprint("load-", rand.Uint64()))
			t.Cleanup(func() { _ = storage.RemoveAll(context.WithoutCancel(t.Context()), dir) })
			logs, table, local := storage.Join(dir, "logs"), storage.Join(dir, "table"), t.TempDir()
			content := generate(t, "course", loggen.Options{Seed: 1, Lines: 5000})
			put(t, storage.Join(logs, "_SUCCESS"), nil)
			put(t, storage.Join(logs, "_temporary", "0", "part-00000"), content[:999])
			for _, end := range []int{100_001, len(content), len(content)} {
				put(t, storage.Join(logs, "part-00000"), content[:end])
				logkiln(t, "load", logs, "--into", table)
			}
			whole := put(t, filepath.Join(local, "log"), content)
			wantRows(t, table, courseFields, whole)
			logkiln(t, "compact", table, "--drop-before", "2025-03-11")
			logkiln(t, "load", whole, "--into", table, "--reload")
			wantRows(t, table, courseFields, logs+"/part-*", "--since", "2025-03-11")

			logkiln(t, "clean", table, "-o", storage.Join(dir, "rows.parquet"))
			logkiln(t, "load", storage.Join(dir, "rows.parquet"), "--into", filepath.Join(local, "table"))
			wantRows(t, filepath.Join(local, "table"), courseFields, table)
		})
	}
}

func TestLoadsAndCompactionsAtOnce(t *testing.T) {
	dir := t.TempDir()
	table, shared := filepath.Join(dir, "table"), put(t, filepath.Join(dir, "logs", "shared"), generate(t, "course", loggen.Options{Seed: 9, Lines: 2000}))
	var runs sync.WaitGroup
	for seed := range uint64(5) {
		own := put(t, filepath.Join(dir, "logs", fmt.Sprint(seed)), generate(t, "course", loggen.Options{Seed: seed, Lines: 1000}))
		runs.Go(func() {
			logkiln(t, "load", shared, own, "--into", table)
			logkiln(t, "compact", table)
			if got := logkiln(t, "top", table, "--no-header", "--where", "file = '"+own+"'"); got != "1000\n" {
				t.Errorf("%s has %q rows", own, got)
			}
		})
	}
	runs.Wait()
	top := []string{"top", "--by", "file,id", "-n", "0"}
	wantSame(t, "counts", logkiln(t, append(top, table)...), logkiln(t, append(top, filepath.Join(dir, "logs"))...))
}

// The warehouse's own tests stop at every step. This one shows the same of a real process.
func TestAKilledLoadLeavesBeforeOrAfter(t *testing.T) {
	dir := t.TempDir()
	content := generate(t, "course", loggen.Options{Seed: 1, Lines: 20_000, Days: 60})
	for i, sign := range []string{"_staging/2-*/begun", "_staging/2-*/part-*", "_logkiln/*2.json", "date=2025-04-*"} {
		log, table := filepath.Join(dir, "log"), filepath.Join(dir, fmt.Sprint(i))
		logkiln(t, "load", put(t, log, content[:len(content)/10]), "--into", table)
		before := logkiln(t, "top", table)
		process := exec.Command(os.Args[0], "load", put(t, log, content), "--into", table)
		process.Env = append(os.Environ(), asCommand+"=1")
		if err := process.Start(); err != nil {
			t.Fatal(err)
		}
		ended := make(chan error, 1)
		go func() { ended <- process.Wait() }()
		for len(ended) == 0 {
			if found, _ := filepath.Glob(filepath.Join(table, sign)); len(found) > 0 {
				_ = process.Process.Kill()
			}
			time.Sleep(100 * time.Microsecond)
		}
		if got := logkiln(t, "top", table); got != before && got != "count\n20000\n" {
			t.Errorf("killed at %s, the table has %q", sign, got)
		}
		logkiln(t, "load", log, "--into", table)
		wantRows(t, table, courseFields, log)
		wantSame(t, "rows for outside readers", logkiln(t, "top", table+"/date=*/*.parquet"), "count\n20000\n")
		if _, err := os.Stat(filepath.Join(table, "_staging")); err == nil {
			t.Errorf("killed at %s, staging is left after the next load", sign)
		}
	}
}

func TestConditionsOnDaysAndTimesGiveTheSameRows(t *testing.T) {
	dir := t.TempDir()
	odd := "1.2.3.4,,10,54,video,1\n1.2.3.4,0000-01-01 00:00:00,10,54,video,2\n1.2.3.4,9999-12-31T23:59:59-12:00,10,54,video,3\n"
	log := put(t, filepath.Join(dir, "log"), append(generate(t, "course", loggen.Options{Seed: 1, Lines: 300, Days: 5}), odd...))
	table := filepath.Join(dir, "table")
	logkiln(t, "load", log, "--into", table)
	for _, flags := range []string{
		"--date|2025-03-11", "--since|2025-03-12", "--until|2025-03-12", "--since|2025-03-11 12:00|--until|2025-03-13",
		"--where|date = '2025-03-11' AND type = 'video'", "--where|date <> '2025-03-11'", "--where|date > '2025-03-11'", "--where|date <= '2025-03-11'",
		"--where|date BETWEEN '2025-03-11' AND '2025-03-12' AND time < '2025-03-12'", "--where|date = '2025-03-11' OR id = 1",
		"--where|date IN ('2025-03-10', '2025-03-12')", "--where|date IS NULL", "--where|time IS NOT NULL", "--where|date > '2025-03-12' AND date < '2025-03-11'",
		"--where|NOT date = '2025-03-11'", "--where|date = '9999-12-31'", "--until|0001-01-01", "--date|2030-01-01",
	} {
		for _, zone := range []string{"Asia/Shanghai", "UTC"} {
			top := append([]string{"top", "--by", "id", "-n", "0", "--tz", zone}, strings.Split(flags, "|")...)
			wantSame(t, flags+" in "+zone, logkiln(t, append(top, table)...), logkiln(t, append(top, log)...))
		}
	}
}
