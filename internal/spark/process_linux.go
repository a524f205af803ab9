package spark

import (
	"os/exec"
	"syscall"
)

// tieToThisProcess has the driver cancel its jobs when its context ends, or when logkiln is killed.
func tieToThisProcess(driver *exec.Cmd) {
	// In a group of its own it is spared the terminal's Ctrl-C, after which it would go on.
	driver.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	driver.Cancel = func() error { return syscall.Kill(-driver.Process.Pid, syscall.SIGTERM) }
}
