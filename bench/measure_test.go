package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// scripted is a contender that reports these times in turn, and counts its runs.
func scripted(name, answer string, runs *int, walls ...float64) contender {
	return contender{
		name:   name,
		answer: func(*trial) (string, error) { return answer, nil },
		run: func(*trial) (cost, error) {
			*runs++
			return cost{Wall: walls[min(*runs, len(walls))-1]}, nil
		},
	}
}

func measureJob(t *testing.T, ours contender, rivals ...contender) (*result, error) {
	t.Helper()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "log"), []byte("line\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	b := &bench{ctx: t.Context(), options: options{data: folder, out: folder, scale: 1}}
	return b.measure(&job{name: "job", input: input{name: "log"}, logkiln: ours, rivals: rivals}, time.Hour)
}

func TestTheLeadersAreRepeatedAndTheirBestRunsKept(t *testing.T) {
	var ours, near, far, shown int
	r, err := measureJob(t, scripted("logkiln", "7", &ours, 2, 1, 3),
		scripted("far", "7", &far, 9), scripted("shown", "", &shown, 0.1).aside(), scripted("near", "7", &near, 5, 4, 6))
	if err != nil {
		t.Fatal(err)
	}
	if r.rivals[0].name != "near" || r.speedUp() != 4 {
		t.Errorf("the speed-up is %g over %s, want 4 over near", r.speedUp(), r.rivals[0].name)
	}
	if ours != maxRuns || near != maxRuns || far != 1 || shown != 1 {
		t.Errorf("they ran %d, %d, %d and %d times", ours, near, far, shown)
	}
}

func TestAJobWhoseAnswersDifferHasNoResult(t *testing.T) {
	_, err := measureJob(t, scripted("logkiln", "7", new(int), 1), scripted("rival", "8", new(int), 1))
	if err == nil || !strings.Contains(err.Error(), "answers differ") {
		t.Errorf("got %v", err)
	}
}
