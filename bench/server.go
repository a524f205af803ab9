package main

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
)

// startServer installs and starts one of the tests' servers, and returns the variables that it exports.
func (b *bench) startServer(name string) (variables map[string]string, stop func(), err error) {
	script := filepath.Join(b.root, ".ci", "servers", name)
	if err := b.do(script, "install"); err != nil {
		return nil, nil, err
	}
	stop = func() { _ = exec.CommandContext(context.WithoutCancel(b.ctx), script, "stop").Run() }
	if b.do(script, "status") == nil {
		stop = func() {} // whoever started it still wants it
	}
	_, printed, err := b.execute(script, "start")
	if err != nil {
		stop()
		return nil, nil, err
	}
	variables = map[string]string{}
	for _, word := range strings.Fields(string(printed)) {
		if name, value, found := strings.Cut(word, "="); found {
			variables[name] = value
		}
	}
	return variables, stop, nil
}
