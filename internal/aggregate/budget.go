package aggregate

import (
	"cmp"
	"math/bits"
	"runtime"

	"logkiln/internal/spill"
)

const (
	// A worker's table stays within the faster caches, since it is probed for every row.
	maxScanTable = 4 << 20
	// A partition's table may outgrow them, which is still cheaper than splitting it again.
	maxMergeTable = 32 << 20
	// With more partitions, appending to them would itself miss the cache.
	maxPartitions = 256
)

// budget shares out Options.Memory, in bytes. All but the first two sizes are for one thread.
type budget struct {
	store        int64 // above this, what is made after the scan goes to disk
	dictionaries int64

	threads    int
	scan       int // a worker's partitions, of all queries together
	scanTable  int // a worker's table for one shape
	mergeTable int
	reserve    int // partitions that may be held after the scan, though the store is crowded
	sorter     int
	partitions int
}

func newBudget(options Options, shapes int) budget {
	memory, threads := cmp.Or(options.Memory, 1<<30), cmp.Or(options.Threads, runtime.GOMAXPROCS(0))
	percent := func(n int) int { return int(memory / 100 * int64(n) / int64(threads)) }
	shapes = max(shapes, 1)
	b := budget{
		store:        memory / 100 * 65,
		dictionaries: memory / 100 * 15,
		threads:      threads,
		scan:         percent(50),
		scanTable:    min(percent(10)/shapes, maxScanTable),
		mergeTable:   min(percent(8), maxMergeTable),
		reserve:      percent(4),
		sorter:       percent(6),
	}
	// Open blocks, which are half empty, take at most a quarter of a worker's share.
	affordable := min(max(b.scan/shapes/(4*spill.BlockBytes), 4), maxPartitions)
	b.partitions = 1 << (bits.Len(uint(affordable)) - 1)
	return b
}
