package spark

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"logkiln/internal/storage"
	"logkiln/internal/testenv"
)

// user runs a static logkiln in a folder of logs, beside a real cluster.
type user struct {
	*testing.T
	dir, binary, master string
	// mark is in the environment of this test's own executors and workers.
	mark string
}

type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (u user) start(args ...string) *process {
	p := &process{Cmd: exec.CommandContext(u.Context(), u.binary, args...)}
	p.Dir, p.Stdout, p.Stderr, p.Env = u.dir, &p.stdout, &p.stderr, append(os.Environ(), "LC_ALL=C", "TMPDIR="+filepath.Join(u.dir, "tmp"))
	check(p.Start())
	return p
}

func (u user) finish(p *process, code int) string {
	u.Helper()
	if _ = p.Wait(); p.ProcessState.ExitCode() != code {
		u.Fatalf("%q: %v, want exit code %d\n%s", p.Args, p.ProcessState, code, &p.stderr)
	}
	return p.stdout.String()
}

func (u user) run(args ...string) string {
	u.Helper()
	return u.finish(u.start(args...), 0)
}

func (u user) onSpark(split string, args ...string) []string {
	if args = append(args, "--on", "spark", "--spark-master", u.master, "--spark-conf", "spark.executorEnv."+u.mark); split != "" {
		args = append(args, "--spark-split", split)
	}
	return args
}

func (u user) sameOnSpark(split string, args ...string) {
	u.Helper()
	same(u.T, args[0], u.run(u.onSpark(split, args...)...), u.run(args...))
}

func (u user) failsOnSpark(want string, args ...string) {
	u.Helper()
	p := u.start(u.onSpark("", args...)...)
	if u.finish(p, 1); !strings.Contains(p.stderr.String(), want) || strings.Count(p.stderr.String(), "\n") != 1 {
		u.Errorf("got %q; want one line with %q", &p.stderr, want)
	}
}

func (u user) matches(pattern string) []string {
	return must(filepath.Glob(filepath.Join(u.dir, pattern)))
}

// marked returns the parent of each of this test's processes that has the name, by its id.
func (u user) marked(name string) map[int]int {
	parents := map[int]int{}
	for _, folder := range must(filepath.Glob("/proc/[0-9]*")) {
		status, _ := os.ReadFile(folder + "/stat")
		_, rest, found := strings.Cut(string(status), "("+name+") ")
		if !found {
			continue
		}
		if variables, _ := os.ReadFile(folder + "/environ"); bytes.Contains(variables, []byte(u.mark)) {
			parents[must(strconv.Atoi(filepath.Base(folder)))] = must(strconv.Atoi(strings.Fields(rest)[1]))
		}
	}
	return parents
}

func (u user) await(what string, holds func() bool) {
	u.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("never saw %s", what)
		}
	}
}

// startLoad returns once some tasks have staged their files, and many have not.
func (u user) startLoad(table string) *process {
	p := u.start(u.onSpark("200KB", "load", "logs", "--into", table, "--rejects", "-", "--summary", "-")...)
	u.await("staged files", func() bool { return len(u.matches(table+"/_staging/*/part-*")) > 4 })
	return p
}

func (u user) awaitNoExecutors() {
	u.await("the executors end", func() bool { return len(u.marked("java"))+len(u.marked(workerFile)) == 0 })
}

func TestLauncherThatFailsOrIsMissing(t *testing.T) {
	home := t.TempDir()
	t.Setenv("SPARK_HOME", home)
	t.Setenv("PATH", home)
	fails(t, Options{}.Check(), "set SPARK_HOME")
	check(os.WriteFile(filepath.Join(home, "spark-submit"), []byte("#!/bin/sh\necho \"Error: no $3 $4\" >&2; exit 1\n"), 0o755))
	_, err := Prepare(t.Context(), Options{Master: "foo"}, "SELECT 1", nil, time.UTC)
	fails(t, err, "Spark failed: no --master foo")
}

func TestOnARealCluster(t *testing.T) {
	u := user{master: testenv.Require(t, "LOGKILN_TEST_SPARK"), dir: t.TempDir()}
	u.binary = filepath.Join(u.dir, "logkiln")
	build := exec.Command("go", "build", "-o", u.binary, "logkiln/cmd/logkiln")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if printed, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	check(os.Mkdir(filepath.Join(u.dir, "tmp"), 0o755))
	writeLogs(filepath.Join(u.dir, "logs"), "course", 200_000)
	u.T = t
	loadLedger := u.run("load", "logs", "--into", "local", "--rejects", "-", "--summary", "-")
	loadedRows := u.run("clean", "local")
	test := func(name string, run func(u user)) {
		t.Run(name, func(t *testing.T) {
			u.T, u.mark = t, "LOGKILN_TEST_MARK="+rand.Text()
			run(u)
		})
	}

	test("report", func(u user) {
		u.sameOnSpark("3MB", "report", "logs", "--as", "json", "--per", "date", "--rejects", "-")
		if left := u.matches("tmp/*"); left != nil {
			u.Errorf("left %q", left)
		}
	})
	test("rows too many for the manifests", func(u user) {
		check(os.WriteFile(filepath.Join(u.dir, "wide.log"), logOf("combined-timed", 1, 200_000), 0o644))
		u.sameOnSpark("30MB", "top", "wide.log", "--by", "ip,time,url,user_agent", "--avg", "duration", "-n", "0")
	})
	test("from HDFS to HDFS", func(u user) {
		remote := testenv.Require(u, "LOGKILN_TEST_HDFS") + "/spark-" + rand.Text()
		defer func() { check(storage.RemoveAll(u.Context(), remote)) }()
		check(storage.CreateNew(u.Context(), remote+"/a.log", logOf("track", 1, 5000)))
		u.run(u.onSpark("1MB", "clean", remote+"/a.log", "-o", remote+"/out/", "--as", "parquet", "--fields", "id,time,url:page,province")...)
		same(u.T, "the rows", u.run("clean", remote+"/out", "--fields", "id,time,page,province"), u.run("clean", remote+"/a.log", "--fields", "id,time,url:page,province"))
		if entries := must(storage.List(u.Context(), remote+"/out")); len(entries) < 3 || storage.Base(entries[0].Location) != "_SUCCESS" {
			u.Errorf("the folder has %v", entries)
		}
	})
	test("an executor is killed", func(u user) {
		p := u.startLoad("killed")
		u.await("a worker", func() bool {
			for _, executor := range u.marked(workerFile) {
				// A worker that is being started is a copy of its parent, whose own parent is not this test's.
				if _, isExecutor := u.marked("java")[executor]; isExecutor {
					return syscall.Kill(executor, syscall.SIGKILL) == nil
				}
			}
			return false
		})
		same(u.T, "the rejects and the summary", u.finish(p, 0), loadLedger)
		same(u.T, "the table", u.run("clean", "killed"), loadedRows)
		same(u.T, "the folder", fmt.Sprint(strings.Count(u.run("clean", "killed/date=*/*.parquet"), "\n"), u.matches("killed/_staging")), fmt.Sprint(strings.Count(loadedRows, "\n"), []string{}))
	})
	test("the client is interrupted, and then killed", func(u user) {
		p := u.startLoad("stopped")
		check(p.Process.Signal(os.Interrupt))
		u.finish(p, 130)
		u.awaitNoExecutors()
		if left := append(u.matches("stopped/*"), u.matches("tmp/*")...); left != nil {
			u.Errorf("left %q", left)
		}
		p = u.startLoad("stopped")
		check(p.Process.Kill())
		u.finish(p, -1)
		u.awaitNoExecutors()
		u.run("load", "logs", "--into", "stopped")
		same(u.T, "the table", fmt.Sprint(u.run("clean", "stopped"), u.matches("stopped/_staging")), fmt.Sprint(loadedRows, []string{}))
	})
	test("failures are one line", func(u user) {
		packed := must(os.ReadFile(filepath.Join(u.dir, "logs", "b.gz")))
		check(os.WriteFile(filepath.Join(u.dir, "cut.gz"), packed[:len(packed)-100], 0o644))
		if u.failsOnSpark("on a Spark executor: cut.gz", "clean", "cut.gz", "-o", "never/"); u.matches("never") != nil {
			u.Error("the folder was made")
		}
		foreign := must(os.ReadFile(u.binary))
		foreign[18] = 2 // the processor, in an ELF header: SPARC
		check(os.WriteFile(filepath.Join(u.dir, "foreign"), foreign, 0o755))
		u.failsOnSpark("cannot run on the executors", "top", "logs", "--worker-binary", "foreign")
		u.failsOnSpark("not a Linux program", "top", "logs", "--worker-binary", "cut.gz")
		u.failsOnSpark("`nothing`", "sql", "SELECT nothing FROM logs", "local")
	})
	test("sql", func(u user) {
		const query = "SELECT city, -- it's; a comment\ncount(*) AS count, min(time) AS min_time, max(date) AS max_date, avg(day) AS avg_day\n" +
			"FROM logs WHERE province = '广东省' GROUP BY city ORDER BY count DESC, city NULLS LAST;\n"
		same(u.T, "the result", u.run(u.onSpark("", "sql", query, "local")...),
			u.run("top", "local", "--where", "province = '广东省'", "--by", "city", "--min", "time", "--max", "date", "--avg", "day", "--sort", "count", "-n", "0"))
	})
}
