package storage

import (
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

func openUnnamed(dir string, mode fs.FileMode) (*os.File, error) {
	// The file can be named later only through /proc, which a chroot may lack.
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return nil, err
	}
	return os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, mode)
}

func linkUnnamed(file *os.File, path string) error {
	descriptor := "/proc/self/fd/" + strconv.Itoa(int(file.Fd()))
	return unix.Linkat(unix.AT_FDCWD, descriptor, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}
