package source

import (
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe lets the writer run ahead while a chunk is parsed. It fails harmlessly on a file.
func widenPipe(pipe *os.File) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}
