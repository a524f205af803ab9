package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// WidenPipe lets the writer run a chunk ahead of the reader. It fails harmlessly on a file.
func WidenPipe(pipe *os.File) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}
