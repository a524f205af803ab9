package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"logkiln/internal/query"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"logkiln": main})
}

// TestScripts runs the commands in testdata/script. In them $EXAMPLES is the examples' folder;
// $SAMPLES is that of others' logs, which the condition [samples] says is there; [sql] says that this build has DuckDB; and
// `exits CODE PROGRAM ARGS` is exec for a command that must fail with that code.
func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	samples := filepath.Join(root, "..", "shared", "samples")
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		UpdateScripts:       os.Getenv("UPDATE_SCRIPTS") != "",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", filepath.Join(root, "examples"))
			env.Setenv("SAMPLES", samples)
			env.Setenv("XDG_CONFIG_HOME", filepath.Join(env.WorkDir, ".config"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name == "sql" {
				return query.Available() == nil, nil
			}
			if name != "samples" {
				return false, errors.New("unknown condition")
			}
			_, err := os.Stat(samples)
			return err == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

func exits(script *testscript.TestScript, _ bool, args []string) {
	var exit *exec.ExitError
	if err := script.Exec(args[1], args[2:]...); !errors.As(err, &exit) || strconv.Itoa(exit.ExitCode()) != args[0] {
		script.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
