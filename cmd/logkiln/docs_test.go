package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"logkiln/internal/about"
)

// standIns are the logs that the docs name, and the examples that play them.
var standIns = map[string]string{
	"access.log": "access.log", "logs/access.log": "access.log", "var/log/nginx/access.log": "access.log",
	"result.txt": "course.txt", "trackinfo.data": "track.data", "audit.log": "audit.log",
}

var (
	// shownCommand matches a block of shell, or a command in a cell of its own.
	shownCommand = regexp.MustCompile("(?ms)^```(?:sh|bash)\n(.*?)^```|\\| [^|\n`]*`(logkiln [^`\n]+)` \\|")
	runsLogkiln  = regexp.MustCompile(`(^|[|;&] *|^\w+=\S+ )(logkiln|go run \./cmd/logkiln) `)
	// needsMore matches commands that need a server, a file of the user's, or a person to stop them.
	needsMore = regexp.MustCompile(`\w://|--on spark|logkiln serve|--geo |tail -|completion`)
	machine   = regexp.MustCompile(`([ '"=])/(var/log|data)\b`)
	link      = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range []string{"../../README*.md", "../../docs/*.md"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = string(text)
		}
	}
	if len(texts) == 0 {
		t.Fatal("no docs were found")
	}
	return texts
}

// TestDocs runs the logkiln commands of each page in order, in a folder of its own. Of those that
// need more than the examples, it checks the flags.
func TestDocs(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	for path, text := range pages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			dir := folderOfExamples(t)
			for _, command := range commandsIn(text) {
				script := strings.ReplaceAll(command, "go run ./cmd/logkiln", "logkiln")
				script = machine.ReplaceAllString(script, "$1./$2")
				if needsMore.MatchString(script) || strings.Contains(script, "logkiln sql") && !strings.Contains(about.Build(), "with sql") {
					script = `logkiln() { command logkiln "$@" --help >/dev/null; }; tail() { :; }; ` + script
				}
				var stderr bytes.Buffer
				shell := exec.Command("bash", "-o", "pipefail", "-c", script)
				shell.Dir, shell.Stderr = dir, &stderr
				shell.Env = append(os.Environ(), "HOME="+dir, "XDG_CONFIG_HOME="+filepath.Join(dir, ".config"))
				if err := shell.Run(); err != nil {
					t.Errorf("%s\n%v: %s", command, err, &stderr)
				}
			}
		})
	}
}

func commandsIn(page string) (commands []string) {
	for _, match := range shownCommand.FindAllStringSubmatch(page, -1) {
		var command string
		for line := range strings.Lines(match[1] + match[2]) {
			if command += line; strings.HasSuffix(line, "\\\n") || strings.Count(command, `"`)%2 == 1 {
				continue
			}
			if runsLogkiln.MatchString(command) {
				commands = append(commands, strings.TrimSpace(command))
			}
			command = ""
		}
	}
	return commands
}

func folderOfExamples(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	for name, example := range standIns {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.Link(filepath.Join(dir, "examples", example), path); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDocsLinkToFilesThatExist(t *testing.T) {
	for path, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Errorf("%s links to %s, which is missing", path, match[1])
			}
		}
	}
}
