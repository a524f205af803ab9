package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// assumedMemory stands in where the system does not say how much there is.
	assumedMemory = 4 << 30
	// memoryPerThread covers the heaviest worker, one that encodes Parquet row groups.
	memoryPerThread = 64 << 20
	// A thread may have two compressed files open. The rest are for the outputs, a file a panel.
	filesPerThread, otherFiles = 2, 32
)

// availableMemory is the machine's memory, or less in a container.
var availableMemory = sync.OnceValue(func() int64 {
	available, err := memlimit.FromSystem()
	if err != nil {
		available = assumedMemory
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		available = min(available, limit)
	}
	return int64(available)
})

// limitHeap has the collector work harder before garbage can fill a container. It leaves half
// for what lies outside the heap: groups, DuckDB and the program itself.
func limitHeap() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(availableMemory() / 2)
	}
}

// threadsFor returns how many threads to use: as many as asked for, else one a core, but no more
// than the limits of the process can feed.
func threadsFor(asked int) int {
	if asked == 0 {
		asked = min(runtime.GOMAXPROCS(0), int(availableMemory()/memoryPerThread))
	}
	return max(min(asked, (openFileLimit()-otherFiles)/filesPerThread), 1)
}
