//go:build unix

package spill

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func mapMemory(n int) ([]byte, error) {
	return unix.Mmap(-1, 0, n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
}

func unmapMemory(memory []byte) error { return unix.Munmap(memory) }

// CreateVanishing returns a file that is gone once it is closed, however the process ends.
func CreateVanishing(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, "logkiln-spill-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}
