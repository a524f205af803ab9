package main

import (
	"context"
	"strings"
	"time"
)

// A suite is a list of jobs, and one table of the performance page.
type suite struct {
	name   string
	budget time.Duration // for the repeats of each job
	jobs   []job
}

// A job is one task that logkiln and its rivals each do, to the same answer.
//
// Commands and queries name files by placeholders: {in} is the input, {out} is where the answer goes, {NAME} is the
// input of that name in also, and {logkiln} is the binary.
type job struct {
	name, title string
	input       input
	also        []input
	piped       bool   // the input comes on standard input
	output      string // the ending of {out}: one of outputKinds
	logkiln     contender
	rivals      []contender
	distant     []string // rivals that were so far behind when tried that they run only under --all
	goals       []goal

	// start readies what every contender needs, such as a server. It may add placeholders to values.
	start func(b *bench, values map[string]string) (stop func(), err error)
}

// A contender is one way to do a job.
type contender struct {
	name string
	run  func(t *trial) (cost, error)
	// answer gives what must equal the other contenders' answers, or "" for nothing. Nil stands for the rows in {out}.
	answer func(t *trial) (string, error)
	// isAside is set for a rival that is shown, but that targets do not go by.
	isAside bool
}

// cost is what one run took.
type cost struct {
	Wall    float64 `json:"wall"` // seconds
	CPU     float64 `json:"cpu"`  // seconds, user and system
	Peak    int64   `json:"peak"` // resident bytes
	Written int64   `json:"-"`
}

// A trial is one contender at one job.
type trial struct {
	*bench
	job    *job
	out    string
	values map[string]string
}

// bench is one run of the command.
type bench struct {
	ctx context.Context
	options
	root   string          // the project's folder
	binary string          // logkiln
	ready  map[string]bool // the peers that are installed, and the perishable inputs that are made
}

// expand fills in the placeholders.
func (t *trial) expand(text string) string {
	pairs := []string{"{out}", t.out, "{logkiln}", t.binary}
	for name, value := range t.values {
		pairs = append(pairs, "{"+name+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// shell is a contender that runs a shell command, and is charged for all of it.
func shell(name, command string) contender {
	return contender{name: name, run: func(t *trial) (cost, error) {
		spent, _, err := t.execute("sh", "-c", t.expand(command))
		return spent, err
	}}
}

// logkiln is the contender that runs logkiln with these arguments, as a shell splits them, and writes to {out}.
func logkiln(arguments string) contender {
	return shell("logkiln", "exec {logkiln} "+arguments+" -o {out}")
}

func (c contender) called(name string) contender {
	c.name = name
	return c
}

// unchecked marks a yardstick, such as reading the file, that gives no answer.
func (c contender) unchecked() contender {
	c.answer = func(*trial) (string, error) { return "", nil }
	return c
}

func (c contender) aside() contender {
	c.isAside = true
	return c
}

// beside puts a serial stage first, as the yardstick, and the engines aside.
func (c contender) beside(engines []contender) []contender {
	rivals := []contender{c}
	for _, engine := range engines {
		rivals = append(rivals, engine.aside())
	}
	return rivals
}
