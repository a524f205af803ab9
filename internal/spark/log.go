package spark

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"logkiln/internal/display"
)

// failureMark precedes a worker's error, in base64, which Spark quotes from its standard error.
const failureMark = "logkiln-failure:"

// pattern compiles on first use, so that other commands do not pay for it.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	progressBar   = pattern(`\[Stage (\d+):[=> ]*\((\d+) \+ -?\d+\) / (\d+)\]`)
	workerFailure = pattern(failureMark + `([A-Za-z0-9+/=]+)`)
	cannotExecute = pattern(`Subprocess exited with status \d+\. Error: (.*` + workerFile + `.*)`)
	logRecord     = pattern(`^\d[\d/-]+[ T][\d:,.]+ \[?(\w+)\]? (.*)`)
	javaNoise     = pattern(`^(?:Exception in thread "\w+" |Error in query: |Error: )?(?:(?:[\w$]+\.)+\w*(?:Exception|Error): )*`)
	// Spark's errors are named in brackets, Java's by their class; the scripts' have no form.
	errorLine = pattern(`^\[[A-Z_.]+\] |^(?:Exception in thread|Error)|^(?:[\w$]+\.)+\w*(?:Exception|Error): |^Job aborted`)
)

// driverLog reads the driver's standard error for progress, and for the one line that says why
// a statement failed.
type driverLog struct {
	tell func(format string, args ...any)

	mutex   sync.Mutex
	partial []byte
	done    float64
	waiting bool
	clues
}

// clues are in the order of their worth.
type clues struct {
	worker, binary, thrown, logged, last string
}

func (l *driverLog) Write(data []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.partial = append(l.partial, data...)
	for {
		end := bytes.IndexAny(l.partial, "\r\n")
		if end < 0 {
			return len(data), nil
		}
		l.read(string(l.partial[:end]))
		l.partial = l.partial[end+1:]
	}
}

func (l *driverLog) read(line string) {
	if match := progressBar().FindStringSubmatch(line); match != nil {
		// The first stage is the one that reads the input.
		if l.done = 1; match[1] == "0" {
			done, _ := strconv.ParseFloat(match[2], 64)
			total, _ := strconv.ParseFloat(match[3], 64)
			l.done = done / max(total, 1)
		}
		// A message may follow on the same line.
		line = progressBar().ReplaceAllString(line, "")
	}
	if !l.waiting && strings.Contains(line, "has not accepted any resources") {
		l.waiting = true
		l.tell("Waiting for Spark to find room for executors; Ctrl-C gives up.")
	}
	if strings.TrimSpace(line) == "" || line[0] == '\t' || strings.HasPrefix(line, "Time taken") {
		return
	}
	if match := workerFailure().FindStringSubmatch(line); match != nil {
		message, _ := base64.StdEncoding.DecodeString(match[1])
		l.worker = string(message)
	} else if match := cannotExecute().FindStringSubmatch(line); match != nil {
		l.binary = match[1]
	}
	if record := logRecord().FindStringSubmatch(line); record != nil {
		if record[1] == "ERROR" {
			// What was thrown before belongs to a task that Spark tried again.
			l.logged, l.thrown = record[2], ""
		}
	} else if l.last = line; l.thrown == "" && errorLine().MatchString(line) {
		l.thrown = line
	}
}

func (l *driverLog) share() float64 {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.done
}

// forget drops the clues to failures that Spark has got over.
func (l *driverLog) forget() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.clues = clues{}
}

func (l *driverLog) failure() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case l.worker != "":
		return fmt.Errorf("on a Spark executor: %s", display.Printable(l.worker))
	case l.binary != "":
		return fmt.Errorf("this logkiln cannot run on the executors (%s); %s", display.Printable(l.binary), otherBinary)
	}
	reason := javaNoise().ReplaceAllString(cmp.Or(l.thrown, l.logged, l.last, "it gave no reason"), "")
	return errors.New("Spark failed: " + display.Printable(reason))
}
