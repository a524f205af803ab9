//go:build !linux

package spark

import (
	"os/exec"
	"syscall"
)

// tieToThisProcess has the driver cancel its jobs when its context ends. If logkiln is killed, the
// driver ends with its current statement.
func tieToThisProcess(driver *exec.Cmd) {
	driver.Cancel = func() error {
		if err := driver.Process.Signal(syscall.SIGTERM); err != nil {
			return driver.Process.Kill() // Windows has no other signal
		}
		return nil
	}
}
