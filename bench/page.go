package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/cpuid/v2"
)

const (
	tableHead = "| Job | Input | logkiln | Its cost | Fastest rival | Its cost | Speed-up | Other rivals | Targets |\n" +
		"|---|--:|--:|---|--:|---|--:|---|---|\n"
	speedUpCell, targetsCell = 6, 8
)

func duration(seconds float64) string {
	if seconds < 1 {
		return fmt.Sprintf("%.0f ms", seconds*1000)
	}
	return fmt.Sprintf("%.2f s", seconds)
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

// details leaves out what was not measured, and outputs too small to matter.
func (c cost) details() string {
	var parts []string
	if c.CPU > 0 {
		parts = append(parts, duration(c.CPU)+" CPU")
	}
	if c.Peak > 0 {
		parts = append(parts, size(c.Peak)+" peak")
	}
	if c.Written >= megabyte {
		parts = append(parts, size(c.Written)+" written")
	}
	return strings.Join(parts, ", ")
}

func rowStart(j *job) string { return "| `" + j.name + "`: " }

func row(j *job, r *result) string {
	var fastest, fastestCost, speedUp string
	var others, targets []string
	for i, rival := range r.rivals {
		if text := rival.name + " " + duration(rival.Wall); i > 0 {
			others = append(others, text)
		} else {
			fastest, fastestCost, speedUp = text, rival.details(), fmt.Sprintf("%.2fx", r.speedUp())
		}
	}
	for _, goal := range j.goals {
		if goal.met(r) {
			targets = append(targets, goal.text+" met")
		} else {
			targets = append(targets, goal.text+" **missed**")
		}
	}
	return rowStart(j) + strings.Join([]string{
		j.title, size(r.inputSize), duration(r.logkiln.Wall), r.logkiln.details(),
		fastest, fastestCost, speedUp, strings.Join(others, ", "), strings.Join(targets, ", "),
	}, " | ") + " |"
}

// table lists the suite's jobs that have a row in lines. Of two rows for a job it takes the later.
func table(s *suite, lines []string) string {
	var text strings.Builder
	text.WriteString(tableHead)
	var logSum, count float64
	for i := range s.jobs {
		var latest string
		for _, line := range lines {
			if strings.HasPrefix(line, rowStart(&s.jobs[i])) {
				latest = line
			}
		}
		if latest == "" {
			continue
		}
		text.WriteString(latest + "\n")
		cells := strings.Split(latest, " | ")
		speedUp, err := strconv.ParseFloat(strings.TrimSuffix(cells[speedUpCell], "x"), 64)
		if err == nil && strings.HasPrefix(cells[targetsCell], faster(2).text) {
			logSum, count = logSum+math.Log(speedUp), count+1
		}
	}
	fmt.Fprintf(&text, "\nMeasured on %d cores of %s.", runtime.NumCPU(), cpuid.CPU.BrandName)
	if count > 1 {
		fmt.Fprintf(&text, " The geometric mean of the %.0f speed-ups with a target of 2x is **%.1fx**.", count, math.Exp(logSum/count))
	}
	return text.String() + "\n"
}

// record puts a row in the suite's table, which lies between two comments in the page. The other rows stay.
func record(path string, s *suite, row string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	begin, end := "<!-- bench "+s.name+" -->\n", "<!-- end -->\n"
	before, rest, hasBegin := strings.Cut(string(page), begin)
	old, after, hasEnd := strings.Cut(rest, end)
	if !hasBegin || !hasEnd {
		return fmt.Errorf("%s has no place for the table; add the lines %q and %q", path, begin, end)
	}
	return os.WriteFile(path, []byte(before+begin+table(s, append(strings.Split(old, "\n"), row))+end+after), 0o644)
}
