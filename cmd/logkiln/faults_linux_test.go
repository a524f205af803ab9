package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"logkiln/internal/loggen"
)

// scene is a folder with a log, big.log, and an earlier result, old.csv.
type scene struct {
	*testing.T
	dir string
}

func newScene(t *testing.T) scene {
	t.Parallel()
	s := scene{t, t.TempDir()}
	var log bytes.Buffer
	s.must(loggen.Write(&log, "course", loggen.Options{Seed: 1, Lines: 300_000, UniqueAddresses: true}))
	s.must(os.WriteFile(s.path("big.log"), log.Bytes(), 0o644))
	s.must(os.WriteFile(s.path("old.csv"), []byte("old"), 0o644))
	return s
}

func (s scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s scene) path(name string) string { return filepath.Join(s.dir, name) }

// shell readies a script, whose temporary files go in the scene's folder.
func (s scene) shell(script string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute) // only a hang takes so long
	s.Cleanup(cancel)
	shell := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", script)
	shell.Dir, shell.Env, shell.Stderr = s.dir, append(os.Environ(), "TMPDIR="+s.dir), new(bytes.Buffer)
	return shell
}

// ends checks a script's exit code, and that it says one line with the message, or nothing.
func (s scene) ends(shell *exec.Cmd, code int, message string) {
	s.Helper()
	if shell.Process == nil {
		s.must(shell.Start())
	}
	_ = shell.Wait()
	said := shell.Stderr.(*bytes.Buffer).String()
	if shell.ProcessState.ExitCode() != code || !strings.Contains(said, message) || strings.Count(said, "\n") != min(len(message), 1) {
		s.Errorf("%s: got %v and %q, want %d and %q", shell.Args[len(shell.Args)-1], shell.ProcessState, said, code, message)
	}
}

func (s scene) isAsItWas() {
	s.Helper()
	entries, err := os.ReadDir(s.dir)
	s.must(err)
	if old, _ := os.ReadFile(s.path("old.csv")); string(old) != "old" || len(entries) != 2 {
		s.Errorf("old.csv has %d bytes, and the folder holds %v", len(old), entries)
	}
}

// A limit on the size of files fails writes as a full disk does, and needs no privilege.
func TestFullDisk(t *testing.T) {
	s := newScene(t)
	for command, message := range map[string]string{
		"clean big.log -o old.csv":                            "cannot write old.csv: file too large",
		"clean big.log -o new/rows.parquet":                   "cannot write new/rows.parquet",
		"clean big.log -o new/":                               "cannot write new/part-00000.tsv",
		"clean big.log -o new.xlsx":                           "set TMPDIR to another folder",
		"clean big.log > /dev/full":                           "cannot write to standard output: no space left on device",
		"top big.log --by ip,time,id --memory 4MB -o old.csv": "set TMPDIR to another folder or raise --memory",
	} {
		s.ends(s.shell("ulimit -f 100; logkiln "+command), 1, message)
		s.isAsItWas()
	}
}

func TestUnreadableFileInAFolder(t *testing.T) {
	s := newScene(t)
	// Root reads any file until it gives up the capabilities for that.
	var asUser string
	if os.Getuid() == 0 {
		if asUser = "setpriv --bounding-set -dac_override,-dac_read_search "; s.shell(asUser+"true").Run() != nil {
			t.Skip("root cannot give up its capabilities here")
		}
	}
	s.ends(s.shell("mkdir logs; head big.log | tee logs/a > logs/b; chmod 0 logs/b; "+asUser+"logkiln top logs -o old.csv"), 1, "cannot read logs/b: permission denied")
	s.must(os.RemoveAll(s.path("logs")))
	s.isAsItWas()
}

// stall starts a command that cannot end until more of its output is read.
func (s scene) stall(command string) (*exec.Cmd, io.Reader) {
	shell := s.shell("exec logkiln " + command)
	pipe, err := shell.StdoutPipe()
	s.must(err)
	s.must(shell.Start())
	out := bufio.NewReader(pipe)
	_, err = out.Peek(1)
	s.must(err)
	return shell, out
}

func TestFileCutShortWhileItIsRead(t *testing.T) {
	s := newScene(t)
	shell, out := s.stall("clean big.log --threads 1 --summary old.csv")
	s.must(os.Truncate(s.path("big.log"), 1000))
	_, err := io.Copy(io.Discard, out)
	s.must(err)
	s.ends(shell, 1, "big.log: the file was cut short while it was read")
	s.isAsItWas()
}

func TestClosedPipe(t *testing.T) {
	s := newScene(t)
	run := func(command string, code int, message string) {
		t.Helper()
		reader, writer, err := os.Pipe()
		s.must(errors.Join(err, reader.Close()))
		defer writer.Close()
		shell := s.shell("logkiln " + command)
		shell.Stdout = writer
		s.ends(shell, code, message)
		s.isAsItWas()
	}
	for _, command := range []string{
		"clean big.log", "clean big.log -o /dev/stdout", "report big.log --as table", "top big.log --by ip --memory 4MB",
		"inspect big.log", "formats", "formats course",
	} {
		run(command, 0, "")
	}
	run("clean big.log <(head big.log; echo bad) --rejects - -o old.csv", 1, "standard output was closed before the run ended")
}

func TestSignals(t *testing.T) {
	s := newScene(t)
	// If the tests run under nohup, the commands must not inherit that.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	log, err := os.ReadFile(s.path("big.log"))
	s.must(err)
	for command, signal := range map[string]syscall.Signal{
		"clean - -o old.csv --rejects new.jsonl":     syscall.SIGINT,
		"clean - -o new/":                            syscall.SIGTERM,
		"clean - -o new.xlsx":                        syscall.SIGINT,
		"top - --by ip,time --memory 4MB -o old.csv": syscall.SIGHUP,
		"clean - -o old.csv":                         syscall.SIGKILL,
	} {
		shell := s.shell("exec logkiln " + command)
		in, err := shell.StdinPipe()
		s.must(err)
		s.must(shell.Start())
		// When the write returns, the run is under way; with the pipe open, it cannot end.
		_, err = in.Write(log[:len(log)/2])
		s.must(errors.Join(err, shell.Process.Signal(signal)))
		if signal == syscall.SIGKILL {
			s.ends(shell, -1, "")
		} else {
			s.ends(shell, 130, "")
		}
		s.isAsItWas()
	}
	shell, _ := s.stall("clean big.log")
	s.must(shell.Process.Signal(syscall.SIGTERM))
	s.ends(shell, 130, "")
}

func TestHangUpUnderNohup(t *testing.T) {
	s := newScene(t)
	// The signal comes while the pipe is open, after the run has read from it.
	s.ends(s.shell(`exec nohup logkiln clean - -q -o new.csv < <(cat big.log; kill -HUP $$; cat big.log)`), 0, "")
}

func TestFewOpenFiles(t *testing.T) {
	s := newScene(t)
	s.ends(s.shell(`mkdir logs && head -20000 big.log | split -l 100 - logs/ && gzip logs/a* &&
		logkiln report logs -q -o free/ && ulimit -n 24 && logkiln report logs -q --threads 64 -o limited/ && diff -r free limited`), 0, "")
	s.ends(s.shell("ulimit -n 9; logkiln report logs -o none/"), 1, "too many open files; raise the limit with ulimit -n")
}

// The command sees a made-up limit, in a mount namespace of its own.
func TestMemoryOfAContainer(t *testing.T) {
	s := newScene(t)
	const container = `unshare -rm bash -ec 'mount -t tmpfs none /sys/fs/cgroup
		for dir in /sys/fs/cgroup{,/memory,/unified}; do for group in $(cut -d: -f3 /proc/self/cgroup); do
			mkdir -p $dir$group; echo 67108864 | tee $dir$group/memory.{max,limit_in_bytes} > /dev/null
			echo hierarchical_memory_limit 67108864 > $dir$group/memory.stat
		done; done; exec "$@"' - `
	if s.shell(container+"true").Run() != nil {
		t.Skip("mount namespaces are not allowed here")
	}
	// Only a run that spills minds that it has nowhere to spill to.
	const top = "env TMPDIR=missing GOMAXPROCS=64 logkiln top big.log big.log big.log --by ip,time,id,traffic,type,date,hour -q -o top.csv"
	s.ends(s.shell(top), 0, "")
	s.ends(s.shell(container+top), 1, "cannot write what exceeds the memory")
}
