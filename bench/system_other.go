//go:build !linux

package main

import "os"

// Logs can be generated anywhere, but suites run on Linux alone.

func peakMemory(*os.ProcessState) int64 { return 0 }

func forgetOwnPeak() {}
