package main

import (
	"bytes"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"logkiln/internal/cli"
	"logkiln/internal/testenv"
)

// The rules of an export are tested in internal/database. This is about what the commands tell it.
func TestReportToADatabaseAfterRotation(t *testing.T) {
	url, table := testenv.Require(t, "LOGKILN_TEST_MYSQL"), "t"+rand.Text()
	empty, full := filepath.Join(t.TempDir(), "empty.log"), "../../examples/course.txt"
	if err := os.WriteFile(empty, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{empty}, 0, "No table was made"},
		{[]string{full}, 0, "1,500 kept"},
		{[]string{full, "--panel", "video", "--fields", "id:video"}, 1, `no column "video"`},
		{[]string{empty, "--panel", "video"}, 1, "_video was left as it was"},
		{[]string{empty, "--format", "course"}, 1, "--allow-empty"},
		{[]string{empty, "--allow-empty"}, 0, "0 read"},
		{[]string{empty, "--format", "course"}, 0, "0 read"},
	} {
		var said bytes.Buffer
		code := cli.Run(t.Context(), append([]string{"report", "-o", url, "--table", table}, step.args...), cli.Streams{Out: &said, Err: &said})
		if code != step.code || !strings.Contains(said.String(), step.says) || strings.Contains(said.String(), "secret") {
			t.Fatalf("%q: exit code %d and %q; want %d and %q", step.args, code, &said, step.code, step.says)
		}
	}
}
