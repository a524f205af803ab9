package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// leastHeap is more than most runs allocate in all. The runtime's own is 4 MB, and collecting
	// on the way up from there takes a tenth of a short run.
	leastHeap, runtimeLeastHeap = 32 << 20, 4 << 20
	// steadyPercent is low because a large heap is mostly reused buffers, which cost little to mark.
	steadyPercent = 40
)

// tuneCollection sets when garbage is next collected, and does so again after each collection.
// GOGC overrules it. A memory limit would not do, since cli sets its own.
func tuneCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100*leastHeap/max(int(live[0].Value.Uint64()), 1) - 100
	// The runtime multiplies its least heap by the percentage too.
	debug.SetGCPercent(min(max(percent, steadyPercent), 100*leastHeap/runtimeLeastHeap))
	runtime.AddCleanup(new([32]byte), func(struct{}) { tuneCollection() }, struct{}{})
}
