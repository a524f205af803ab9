package main

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	maxRuns = 25
	// farBehind is how many times the fastest rival's time another may take and still be repeated.
	farBehind = 1.5
)

// result is a job's outcome, with each contender's fastest run.
type result struct {
	inputSize int64
	logkiln   *entry
	rivals    []*entry // fastest first, and asides last
}

type entry struct {
	contender
	cost
	trial *trial
	// elapsed is all that its last run took, with what is not counted.
	elapsed time.Duration
}

func (e *entry) rank() float64 {
	if e.isAside {
		return math.Inf(1)
	}
	return e.Wall
}

func (r *result) speedUp() float64 { return r.rivals[0].Wall / r.logkiln.Wall }

// inputs makes a job's inputs, and returns their paths by placeholder.
func (b *bench) inputs(j *job) (map[string]string, error) {
	values := map[string]string{}
	var err error
	for _, in := range j.also {
		if values[in.name], err = b.path(in); err != nil {
			return nil, err
		}
	}
	values["in"], err = b.path(j.input)
	return values, err
}

// measure runs every contender once and compares their answers, then repeats the leaders in turn while the budget lasts.
func (b *bench) measure(j *job, budget time.Duration) (*result, error) {
	values, err := b.inputs(j)
	if err != nil {
		return nil, err
	}
	r := &result{}
	// Reading the inputs puts them in the page cache.
	if r.inputSize, err = readAll(io.Discard, values["in"]); err != nil {
		return nil, err
	}
	for _, in := range j.also {
		if _, err = readAll(io.Discard, values[in.name]); err != nil {
			return nil, err
		}
	}
	if j.start != nil {
		stop, err := j.start(b, values)
		if err != nil {
			return nil, err
		}
		defer stop()
	}
	entries := b.enter(j, values)
	r.logkiln, r.rivals = entries[0], entries[1:]

	if err := runAndCompare(entries); err != nil {
		return nil, err
	}
	for runs := 1; ; runs++ {
		for _, e := range entries {
			if err := os.RemoveAll(e.trial.out); err != nil {
				return nil, err
			}
		}
		leaders := r.leaders()
		for _, e := range leaders {
			budget -= e.elapsed
		}
		if runs == maxRuns || budget < 0 {
			return r, nil
		}
		for _, e := range leaders {
			if err := e.runOnce(); err != nil {
				return nil, err
			}
		}
	}
}

// leaders ranks the rivals, and returns logkiln and those that are worth another run.
func (r *result) leaders() []*entry {
	slices.SortFunc(r.rivals, func(a, b *entry) int { return cmp.Compare(a.rank(), b.rank()) })
	leaders := []*entry{r.logkiln}
	for _, e := range r.rivals {
		if e.rank() < r.rivals[0].Wall*farBehind {
			leaders = append(leaders, e)
		}
	}
	return leaders
}

// enter lists the contenders that will run, logkiln first.
func (b *bench) enter(j *job, values map[string]string) []*entry {
	var entries []*entry
	for i, c := range append([]contender{j.logkiln}, j.rivals...) {
		if b.all || !slices.Contains(j.distant, c.name) {
			out := filepath.Join(b.out, fmt.Sprint(j.name, "-", i, j.output))
			entries = append(entries, &entry{contender: c, trial: &trial{bench: b, job: j, out: out, values: values}})
		}
	}
	return entries
}

// runAndCompare leaves the outputs of contenders that disagree, to be looked at.
func runAndCompare(entries []*entry) error {
	var first *entry
	var expected string
	for _, e := range entries {
		if err := e.runOnce(); err != nil {
			return err
		}
		answer, err := e.trial.answer(e.contender)
		switch {
		case err != nil:
			return fmt.Errorf("cannot read the answer of %s: %w", e.name, err)
		case answer == "":
		case first == nil:
			first, expected = e, answer
		case answer != expected:
			return fmt.Errorf("answers differ: %s has %s in %s; %s has %s in %s", first.name, expected, first.trial.out, e.name, answer, e.trial.out)
		}
	}
	return nil
}

func (e *entry) runOnce() error {
	if err := os.RemoveAll(e.trial.out); err != nil {
		return err
	}
	start := time.Now()
	spent, err := e.run(e.trial)
	e.elapsed = time.Since(start)
	if err != nil {
		return fmt.Errorf("%s failed: %w", e.name, err)
	}
	if exists(e.trial.out) {
		err = eachFile(e.trial.out, func(_ string, info fs.FileInfo) error {
			spent.Written += info.Size()
			return nil
		})
	}
	if e.trial.verbose {
		log.Printf("  %s: %s (%s)", e.name, duration(spent.Wall), spent.details())
	}
	if e.Wall == 0 || spent.Wall < e.Wall {
		e.cost = spent
	}
	return err
}
