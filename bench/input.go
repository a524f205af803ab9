package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"logkiln/internal/loggen"
)

const (
	megabyte = 1_000_000
	gigabyte = 1_000_000_000
)

// An input is a file or folder that is made once and kept in the data folder.
type input struct {
	name string
	make func(b *bench, path string) error
	// perishable is set for what logkiln writes, which is made once a run so that it is this version's.
	perishable bool
}

// path makes the input unless it is there.
func (b *bench) path(in input) (string, error) {
	folder := b.data
	if b.scale != 1 {
		folder = filepath.Join(folder, fmt.Sprint("scale-", b.scale))
	}
	path := filepath.Join(folder, in.name)
	if in.perishable && !b.ready[path] {
		if err := os.RemoveAll(path); err != nil {
			return "", err
		}
		b.ready[path] = true
	}
	return path, create(path, func(temporary string) error {
		log.Printf("making %s", path)
		return in.make(b, temporary)
	})
}

// create makes path unless it exists. It works under another folder, so that an interrupted run leaves no half-made file.
func create(path string, write func(temporary string) error) error {
	if exists(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	folder, err := os.MkdirTemp(filepath.Dir(path), "making-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	temporary := filepath.Join(folder, filepath.Base(path))
	if err := write(temporary); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func writeLog(path, format string, options loggen.Options) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(loggen.Write(file, format, options), file.Close())
}

// generated is a made-up log. --scale shrinks it, though not below 1,000 lines.
func generated(name, format string, options loggen.Options) input {
	return input{name: name, make: func(b *bench, path string) error {
		scaled := options
		scaled.Seed = 1
		scaled.Bytes = int64(float64(options.Bytes) * b.scale)
		scaled.Lines = max(int64(float64(options.Lines)*b.scale), min(options.Lines, 1000))
		return writeLog(path, format, scaled)
	}}
}

// plainLog is a log of this format, with the usual size and traffic.
func plainLog(format string) input {
	return generated(format+".log", format, loggen.Options{Bytes: 500 * megabyte})
}

// derived is what a shell command makes at {out} from {in}.
func derived(name string, from input, command string) input {
	return input{name: name, perishable: strings.Contains(command, "{logkiln}"), make: func(b *bench, path string) error {
		source, err := b.path(from)
		if err != nil {
			return err
		}
		t := trial{bench: b, out: path, values: map[string]string{"in": source}}
		return b.do("sh", "-c", t.expand(command))
	}}
}
