package main

import (
	"runtime"
	"runtime/debug"
)

// startingPercent raises the runtime's least heap of 4 MB to 16 MB: more than a small run allocates
// in all, and about what a large one keeps. A memory limit would not do, since cli sets its own.
const startingPercent = 400

// delayCollection puts off the first garbage collection until the heap has its working size.
// On the way there the runtime would collect three times, which is a third of a small run.
func delayCollection() {
	percent := debug.SetGCPercent(startingPercent)
	runtime.AddCleanup(new([32]byte), func(struct{}) { debug.SetGCPercent(percent) }, struct{}{})
}
