package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// execute runs a program to its end, and returns what it cost and what it printed.
func (b *bench) execute(argv ...string) (cost, []byte, error) {
	command := exec.CommandContext(b.ctx, argv[0], argv[1:]...)
	command.Dir, command.WaitDelay = b.root, time.Second
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	forgetOwnPeak()
	start := time.Now()
	err := command.Run()
	wall := time.Since(start)
	if err != nil {
		return cost{}, nil, fmt.Errorf("%s: %w: %s", filepath.Base(argv[0]), err, strings.TrimSpace(stderr.String()))
	}
	state := command.ProcessState
	return cost{Wall: wall.Seconds(), CPU: (state.UserTime() + state.SystemTime()).Seconds(), Peak: peakMemory(state)}, stdout.Bytes(), nil
}

// do runs a program for its effect.
func (b *bench) do(argv ...string) error {
	_, _, err := b.execute(argv...)
	return err
}

// execute runs a contender's program, behind a pipe if the job asks for one, for at most --timeout.
func (t *trial) execute(argv ...string) (cost, []byte, error) {
	if t.job.piped {
		argv = append([]string{"sh", "-c", `cat "$0" | "$@"`, t.values["in"]}, argv...)
	}
	limited := *t.bench
	var cancel context.CancelFunc
	limited.ctx, cancel = context.WithTimeout(t.ctx, t.timeout)
	defer cancel()
	return limited.execute(argv...)
}
