package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// startingPercent raises the runtime's least heap of 4 MB to 16 MB, which is more than a small
	// run allocates in all. A memory limit would not do, since cli sets its own.
	startingPercent = 400
	// steadyPercent is low because the heap is mostly reused buffers, which cost little to mark.
	steadyPercent = 40
)

// tuneCollection puts off the first garbage collection until the heap has its working size, and
// then keeps the heap near that. GOGC overrules it.
func tuneCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(startingPercent)
	runtime.AddCleanup(new([32]byte), func(struct{}) { debug.SetGCPercent(steadyPercent) }, struct{}{})
}
