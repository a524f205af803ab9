package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func outcome(ours, theirs float64) *result {
	return &result{
		inputSize: 500 * megabyte,
		logkiln:   &entry{cost: cost{Wall: ours, CPU: 2 * ours, Peak: 20 * megabyte}},
		rivals:    []*entry{{contender: contender{name: "Rival"}, cost: cost{Wall: theirs}}},
	}
}

func TestARerunReplacesOnlyItsOwnRow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	const other = "<!-- bench other -->\nkept\n<!-- end -->\n"
	if err := os.WriteFile(path, []byte("intro\n<!-- bench s -->\n<!-- end -->\n"+other), 0o644); err != nil {
		t.Fatal(err)
	}
	goals := []goal{faster(2)}
	s := &suite{name: "s", jobs: []job{{name: "a", title: "first", goals: goals}, {name: "b", title: "second", goals: goals}}}
	for _, line := range []string{row(&s.jobs[1], outcome(0.5, 4.5)), row(&s.jobs[0], outcome(1, 7)), row(&s.jobs[0], outcome(2, 2))} {
		if err := record(path, s, line); err != nil {
			t.Fatal(err)
		}
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows := "intro\n<!-- bench s -->\n" + tableHead +
		"| `a`: first | 500 MB | 2.00 s | 4.00 s CPU, 20 MB peak | Rival 2.00 s |  | 1.00x |  | 2x **missed** |\n" +
		"| `b`: second | 500 MB | 500 ms | 1.00 s CPU, 20 MB peak | Rival 4.50 s |  | 9.00x |  | 2x met |\n\n"
	if !strings.HasPrefix(string(page), rows) || !strings.HasSuffix(string(page), "is **3.0x**.\n<!-- end -->\n"+other) {
		t.Errorf("the page is\n%s", page)
	}
}

func TestEverySuiteHasATableAndEveryJobItsOwnName(t *testing.T) {
	page, err := os.ReadFile("../docs/performance.md")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, s := range suites() {
		if !strings.Contains(string(page), "<!-- bench "+s.name+" -->\n") {
			t.Errorf("the performance page has no table for %s", s.name)
		}
		for _, j := range s.jobs {
			if seen[j.name] {
				t.Errorf("two jobs are called %s", j.name)
			}
			seen[j.name] = true
		}
	}
}
