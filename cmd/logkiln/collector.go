package main

import (
	"runtime"
	"runtime/debug"
)

// startingHeap is more than a small run allocates in all, and about what a large one keeps.
const startingHeap = 32 << 20

// delayCollection puts off the first garbage collection until the heap has its working size.
// On the way there the runtime would collect three times, which is a third of a small run.
func delayCollection() {
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(limit, startingHeap))
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}, struct{}{})
}
