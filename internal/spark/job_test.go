package spark

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"logkiln/internal/account"
	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/load"
	"logkiln/internal/loggen"
	"logkiln/internal/parse"
	"logkiln/internal/report"
	"logkiln/internal/scan"
	"logkiln/internal/sink"
	"logkiln/internal/source"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func same(t *testing.T, what, got, want string) {
	t.Helper()
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	if from := max(at-100, 0); got != want || want == "" {
		t.Errorf("%s differs at byte %d\n got %.300q\nwant %.300q", what, at, got[from:], want[from:])
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want an error with %q", err, want)
	}
}

func logOf(format string, seed uint64, lines int64) []byte {
	var log bytes.Buffer
	check(loggen.Write(&log, format, loggen.Options{Seed: seed, Lines: lines, Days: 2, BadPercent: 2, NonASCII: true}))
	return log.Bytes()
}

// writeLogs makes a folder with a log that is cut into tasks and lacks its last newline, a
// compressed one, an empty one and a small one.
func writeLogs(dir, format string, lines int64) string {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	must(zipper.Write(logOf(format, 2, lines/4)))
	check(zipper.Close())
	check(os.MkdirAll(dir, 0o755))
	for name, content := range map[string][]byte{"a.log": bytes.TrimSuffix(logOf(format, 1, lines), []byte("\n")), "b.gz": packed.Bytes(), "c.log": nil, "d.log": logOf(format, 3, 20)} {
		check(os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return dir
}

func standInOptions(splitBytes int64) (Options, *standIn) {
	cluster := &standIn{dice: rand.New(rand.NewPCG(1, uint64(splitBytes)))}
	return Options{SplitBytes: splitBytes, launch: cluster.launch}, cluster
}

func textOf(ctx context.Context, results ...sink.Result) (string, error) {
	var text strings.Builder
	for _, result := range results {
		out := must(sink.Open(ctx, sink.Options{Stdout: &text}, []sink.Table{{Schema: result.Rows.Schema()}}))
		if err := out.Write(ctx, []sink.Result{result}, &account.Summary{}); err != nil {
			return "", err
		}
		fmt.Fprintln(&text, result.Groups, result.Total)
	}
	return text.String(), nil
}

// answer returns the results, rejects and summary of a scan: here if options is nil.
func answer(ctx context.Context, options *Options, input *scan.Input, request scan.Request, compute func(batch.Stream) (string, error)) (string, error) {
	var ledger bytes.Buffer
	encoder := json.NewEncoder(&ledger)
	request.OnReject = func(reject account.Reject) error { return encoder.Encode(sentReject{reject, reject.Origin}) }
	if options == nil {
		rows := must(input.Select(request))
		text, err := compute(rows)
		check(encoder.Encode(rows.Summary()))
		return text + ledger.String(), err
	}
	rows, err := options.Select(ctx, input, request, func(summary account.Summary, err error) error {
		check(encoder.Encode(summary))
		return err
	})
	if err != nil {
		return "", err
	}
	text, err := compute(rows)
	return text + ledger.String(), err
}

func TestAnswersEqualTheLocalOnes(t *testing.T) {
	ctx := t.Context()
	for _, format := range []string{"course", "track", "audit", "combined-timed", "w3c", "csv", "syslog", "jsonl"} {
		dir := writeLogs(t.TempDir(), format, 1200)
		input := must(scan.Open(ctx, []string{dir}, scan.Options{}))
		options, _ := standInOptions(must(os.Stat(filepath.Join(dir, "a.log"))).Size() / 3)
		planned := must(report.New(input.Format().Report, input.Format().Roles, input.Schema(), report.Options{Limit: 3}))
		for name, c := range map[string]struct {
			fields  []string
			compute func(batch.Stream) (string, error)
		}{
			"clean": {input.Schema().Names(), func(rows batch.Stream) (string, error) { return textOf(ctx, sink.Result{Rows: rows}) }},
			"report": {planned.Fields(), func(rows batch.Stream) (string, error) {
				results, release, err := planned.Run(ctx, rows, aggregate.Options{Memory: defaultMemory, Threads: 1})
				if err != nil {
					return "", err
				}
				defer func() { check(release()) }()
				return textOf(ctx, results...)
			}},
		} {
			request := scan.Request{Fields: c.fields}
			same(t, format+" "+name, must(answer(ctx, &options, input, request, c.compute)), must(answer(ctx, nil, input, request, c.compute)))
		}
	}
}

func TestTasksKeepBytesThatAreNotUTF8(t *testing.T) {
	const gbk = "\xb5\xd8\xd6\xb7"
	path := filepath.Join(t.TempDir(), planFile)
	file := scan.File{File: &source.File{Location: gbk + ".log"}, Layout: parse.Layout{Skip: []string{gbk}}}
	check(writePlan(path, &plan{}, []task{{Logs: []int64{1}}, {Files: []scan.File{file}}}))
	var got task
	check(readTask(path, 1, &got))
	same(t, "the name and the header", got.Files[0].Location+got.Files[0].Layout.Skip[0], gbk+".log"+gbk)
}

func TestLoadEqualsTheLocalOneAsLogsGrow(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	logs := writeLogs(filepath.Join(dir, "logs"), "course", 3000)
	options, _ := standInOptions(40_000)
	rowsOf := func(rows batch.Stream) (string, error) { return textOf(ctx, sink.Result{Rows: rows}) }
	loaded := func(table string, run load.Options) string {
		var ledger bytes.Buffer
		encoder := json.NewEncoder(&ledger)
		run.Inputs, run.Table, run.Scan.Threads = []string{logs}, filepath.Join(dir, table), 1
		run.OnAttempt = func([]string) (func(account.Reject) error, error) {
			return func(reject account.Reject) error { return encoder.Encode(reject) }, nil
		}
		outcome := must(load.Run(ctx, run))
		check(encoder.Encode([]any{outcome.Summary, outcome.Table.Logs}))
		// What retried tasks staged must not be there.
		if files := append(must(filepath.Glob(run.Table+"/date=*/*")), must(filepath.Glob(run.Table+"/_staging"))...); len(files) != len(outcome.Table.Files) {
			t.Errorf("the table lists %d files, and has %q", len(outcome.Table.Files), files)
		}
		input := must(scan.Open(ctx, []string{run.Table}, scan.Options{}))
		request := scan.Request{Fields: input.DefaultFields(), Where: must(filter.Parse("hour > 3"))}
		same(t, "a table's rows", must(answer(ctx, &options, input, request, rowsOf)), must(answer(ctx, nil, input, request, rowsOf)))
		return must(rowsOf(must(input.Select(request)))) + ledger.String()
	}
	for round := range uint64(2) {
		// The ledger stamps a file only once it is a few seconds old, which must not fall between the loads.
		for _, log := range must(filepath.Glob(filepath.Join(logs, "*"))) {
			check(os.Chtimes(log, time.Time{}, time.Now().Add(-time.Hour)))
		}
		same(t, "the load", loaded("spark", load.Options{Stage: options.Stage}), loaded("local", load.Options{}))
		log := must(os.OpenFile(filepath.Join(logs, "a.log"), os.O_APPEND|os.O_WRONLY, 0))
		must(log.Write(append([]byte("7\n"), logOf("course", 4+round, 2000)...)))
		check(log.Close())
	}
}

func TestPartFilesReplaceEarlierOnes(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	input := must(scan.Open(ctx, []string{writeLogs(filepath.Join(dir, "logs"), "course", 2000)}, scan.Options{}))
	out, request := filepath.Join(dir, "out"), scan.Request{Fields: []string{"ip", "id"}}
	want := must(textOf(ctx, sink.Result{Rows: must(input.Select(scan.Request{Fields: []string{"id"}}))}))
	check(os.MkdirAll(filepath.Join(out, stagingPrefix+"killed"), 0o755))
	for _, splitBytes := range []int64{20_000, 70_000} {
		options, _ := standInOptions(splitBytes)
		rows := must(options.Select(ctx, input, request, func(_ account.Summary, err error) error { return err }))
		check(rows.WriteFolder(ctx, sink.Options{Destination: out, NoHeader: true}, []int{1}, []batch.Field{{Name: "id", Type: batch.Int}}))
		got, entries := "id\n", must(os.ReadDir(out))
		for i, entry := range entries[1:] {
			same(t, "a name", entry.Name(), fmt.Sprintf("part-%05d.tsv", i))
			got += string(must(os.ReadFile(filepath.Join(out, entry.Name()))))
		}
		if same(t, "the parts", got+"0 0\n", want); entries[0].Name() != "_SUCCESS" || len(entries) != rows.Tasks+1 || rows.Tasks < 2 {
			t.Errorf("%d tasks left %v", rows.Tasks, entries)
		}
	}
}

func TestIncompleteJobsFail(t *testing.T) {
	ctx, dir := t.Context(), writeLogs(t.TempDir(), "course", 2000)
	input := must(scan.Open(ctx, []string{dir}, scan.Options{}))
	run := func(spoil func(string, []line) []line) error {
		options, cluster := standInOptions(30_000)
		cluster.spoil = spoil
		_, err := answer(ctx, &options, input, scan.Request{Fields: []string{"id"}}, func(rows batch.Stream) (string, error) {
			_, _, err := aggregate.Run(ctx, rows, []aggregate.Query{{By: []string{"id"}}}, aggregate.Options{Memory: defaultMemory, Threads: 1})
			return "", err
		})
		return err
	}
	for _, silent := range []string{roleMap, roleReduce} {
		fails(t, run(func(role string, printed []line) []line {
			if role == silent {
				return printed[:len(printed)-1]
			}
			return printed
		}), "ended without its results")
	}
	fails(t, run(func(_ string, printed []line) []line { return slices.Concat(printed, printed) }), "reported twice")
	fails(t, run(func(_ string, printed []line) []line {
		check(os.WriteFile(filepath.Join(dir, "a.log"), logOf("course", 9, 3000), 0o644))
		return printed
	}), "a.log is not the file that the client saw")

	piped := must(scan.Open(ctx, []string{"-"}, scan.Options{Stdin: bytes.NewReader(logOf("course", 1, 10))}))
	_, err := Options{}.Select(ctx, piped, scan.Request{}, nil)
	fails(t, err, "standard input, which is a pipe")
}

func TestLargeOutputsComeInBoundedPieces(t *testing.T) {
	_, cluster := standInOptions(1)
	o, contents := &outcome{engine: cluster}, [][]byte{}
	lines := newLineBuffer()
	for task, size := range []int{10, chunkBytes, 0, fetchBytes + 1, 2000} {
		content := make([]byte, size)
		must(rand.NewChaCha8([32]byte{byte(task)}).Read(content))
		w := &worker{plan: plan{Tasks: inlineBytes / 1000}, manifest: manifest{Task: task}, lines: &lines.lineWriter}
		check(w.send(resultChannel, func(out io.Writer) error { _, err := out.Write(content); return err }))
		o.manifests, contents = append(o.manifests, &w.manifest), append(contents, content)
	}
	check(lines.out.Flush())
	for text := range strings.Lines(lines.all.String()) {
		l, _ := parseLine([]byte(text))
		cluster.kept = append(cluster.kept, l)
	}
	var got bytes.Buffer
	take := func(content *io.SectionReader) error { _, err := got.ReadFrom(content); return err }
	check(o.eachResult(t.Context(), take))
	if !bytes.Equal(got.Bytes(), slices.Concat(contents...)) || cluster.mostFetched != fetchChunks {
		t.Errorf("got %d bytes, in up to %d chunks at once", got.Len(), cluster.mostFetched)
	}
	cluster.kept[0].data[0]++
	fails(t, o.eachResult(t.Context(), take), "run the command again")
}

func TestAHundredThousandSplitsFitThePlan(t *testing.T) {
	ctx, dir := t.Context(), writeLogs(t.TempDir(), "course", 100)
	whole := must(scan.Open(ctx, []string{filepath.Join(dir, "a.log")}, scan.Options{})).Plan()
	whole.Files[0].Size = 100_000 * DefaultSplitBytes
	rows := must(Options{}.Select(ctx, must(scan.FromPlan(whole)), scan.Request{}, nil))
	check(rows.pack(dir))
	var last task
	check(readTask(filepath.Join(dir, planFile), 99_999, &last))
	if rows.Tasks != 100_000 || last.Ranges[0].Start != 99_999*DefaultSplitBytes {
		t.Errorf("%d tasks, the last with %+v", rows.Tasks, last.Ranges)
	}
	_, err := Options{SplitBytes: 1 << 20}.Select(ctx, must(scan.FromPlan(whole)), scan.Request{}, nil)
	fails(t, err, "--spark-split")
}

func TestPlanHoldsNoSecrets(t *testing.T) {
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "MYSQL_PWD", "HIVE_PASSWORD"} {
		t.Setenv(name, "hunter2")
	}
	t.Setenv("AWS_REGION", "far-away-1")
	dir := writeLogs(t.TempDir(), "course", 100)
	rows := must(Options{Conf: []string{"key=hunter2"}}.Select(t.Context(), must(scan.Open(t.Context(), []string{dir}, scan.Options{})), scan.Request{}, nil))
	check(rows.pack(dir))
	if shipped := string(must(os.ReadFile(filepath.Join(dir, planFile)))); strings.Contains(shipped, "hunter2") || !strings.Contains(shipped, "far-away-1") {
		t.Errorf("the plan is %q", shipped)
	}
}

func TestFailuresAreOneLine(t *testing.T) {
	const lost = "27/01/04 21:48:03 WARN TaskSetManager: Lost task 0.0 in stage 7.0: org.apache.spark.SparkException: Subprocess exited with status "
	for log, want := range map[string]string{
		lost + "1. Error: " + failureMark + base64.StdEncoding.EncodeToString([]byte("b.gz: cut\nshort")) + "\n.\n\tat x\n": `on a Spark executor: b.gz: cut\nshort`,
		lost + "126. Error: /bin/bash: ./logkiln-worker: cannot execute binary file\n":                                      "this logkiln cannot run on the executors (/bin/bash: ./logkiln-worker: cannot execute binary file); " + otherBinary,
		"WARNING: x\n\n[PARSE_SYNTAX_ERROR] Syntax error at 'selec'.\n\n== SQL ==\nselec 1\nTime taken: 1 s\n":              "Spark failed: [PARSE_SYNTAX_ERROR] Syntax error at 'selec'.",
		"Exception in thread \"main\" org.apache.spark.SparkException: Master must be yarn\n\tat x\n":                       "Spark failed: Master must be yarn",
		"JAVA_HOME is not set\n": "Spark failed: JAVA_HOME is not set",
	} {
		l := new(driverLog)
		fmt.Fprint(l, "\r[Stage 0:=====>     (1 + 2) / 4]\r"+log)
		if same(t, "the message", l.failure().Error(), want); l.share() != 0.25 {
			t.Errorf("progress is %v", l.share())
		}
	}
}
