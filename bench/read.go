package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

// reading is the yardstick that reads and unpacks the job's input, and does nothing with it.
func reading(name, files string) contender {
	return contender{name: name, run: func(t *trial) (cost, error) {
		self, err := os.Executable()
		if err != nil {
			return cost{}, err
		}
		return shell(name, "exec '"+self+"' read "+files).run(t)
	}}.unchecked()
}

func readCommand() *cobra.Command {
	return &cobra.Command{
		Use: "read FILE...", Hidden: true,
		RunE: func(_ *cobra.Command, paths []string) error {
			var group errgroup.Group
			group.SetLimit(runtime.GOMAXPROCS(0))
			for _, path := range paths {
				group.Go(func() error { return readFile(path) })
			}
			return group.Wait()
		},
	}
}

const readSize = 256 << 10

func readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var stream io.Reader = file
	switch filepath.Ext(path) {
	case ".log":
		return readOnAllCores(file)
	case ".gz":
		stream, err = gzip.NewReader(file)
	case ".zst":
		stream, err = zstd.NewReader(file)
	}
	for buffer := make([]byte, readSize); err == nil; {
		_, err = stream.Read(buffer)
	}
	return unlessEnd(err)
}

func readOnAllCores(file *os.File) error {
	var group errgroup.Group
	var next atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() (err error) {
			for buffer := make([]byte, readSize); err == nil; {
				_, err = file.ReadAt(buffer, next.Add(readSize)-readSize)
			}
			return unlessEnd(err)
		})
	}
	return group.Wait()
}

func unlessEnd(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
