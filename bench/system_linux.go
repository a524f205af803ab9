package main

import (
	"os"
	"runtime/debug"
	"syscall"
)

func peakMemory(state *os.ProcessState) int64 {
	return state.SysUsage().(*syscall.Rusage).Maxrss << 10
}

// forgetOwnPeak keeps this process's memory out of the next child's peak, which Linux starts at the parent's.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // failing only overstates the child's memory
}
