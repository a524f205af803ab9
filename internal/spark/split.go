package spark

import (
	"context"
	"os"

	"github.com/zeebo/xxh3"

	"logkiln/internal/scan"
	"logkiln/internal/source"
	"logkiln/internal/storage"
	"logkiln/internal/usage"
)

const (
	// DefaultSplitBytes is HDFS's usual block, and about a second of a core's work.
	DefaultSplitBytes = 128 << 20
	// filesInTask bounds the small files in a task, each of which costs a request or two.
	filesInTask = 256
	// packing is about how much larger than its file compressed content is.
	packing = 8
	// maxTasks is about what a driver with Spark's default memory can keep track of.
	maxTasks = 200_000
)

// split cuts ranges into tasks of about splitBytes, in order.
// Parquet files that are passed over go with any task, which only counts their rows.
func split(ctx context.Context, input *scan.Input, ranges []scan.Range, splitBytes int64, passedOver []bool) ([]task, error) {
	files := input.Plan().Files
	var tasks []task
	var room int64
	var head uint64
	add := func(parent int, r scan.Range, cost int64) {
		if len(tasks) == 0 || cost > 0 && cost/2 >= room {
			tasks, room = append(tasks, task{}), splitBytes
		}
		t := &tasks[len(tasks)-1]
		t.Files, r.File = append(t.Files, files[r.File]), len(t.Files)
		t.Heads = append(t.Heads, head)
		t.Ranges, t.parents, room = append(t.Ranges, r), append(t.parents, parent), room-cost
	}
	least := max(splitBytes/filesInTask, 1)
	for i, r := range ranges {
		file := files[r.File]
		if file.IsStream() || file.Spooled != "" || storage.IsLocal(file.Location) && isPipe(file.Location) {
			return nil, usage.Errorf("executors cannot read %s, which is a pipe; give them files, or leave out --on spark", file.Name())
		}
		var err error
		if head, err = headOf(ctx, file); err != nil {
			return nil, err
		}
		switch size := min(r.End, file.Size) - r.Start; {
		case passedOver[i]:
			add(i, r, 0)
		case file.Packed || file.Stored != nil:
			add(i, r, max(file.Size*packing, least))
		case !input.Splittable(r.File) || size <= splitBytes:
			add(i, r, max(size, least))
		default:
			// Equal pieces finish together.
			pieces := (size + splitBytes - 1) / splitBytes
			for piece := int64(1); piece <= pieces && len(tasks) <= maxTasks; piece++ {
				next := r
				if room = 0; piece < pieces {
					next.End = r.Start + size/pieces
					r = scan.Range{File: r.File, Start: next.End, End: r.End}
				}
				add(i, next, size/pieces)
			}
		}
		if len(tasks) > maxTasks {
			return nil, usage.Errorf("the input makes over %d tasks; give a larger --spark-split", maxTasks)
		}
	}
	return tasks, nil
}

// headOf hashes the start of a local log, since an executor may have a log of its own at that path.
func headOf(ctx context.Context, file scan.File) (uint64, error) {
	if file.Stored != nil || !storage.IsLocal(file.Location) {
		return 0, nil
	}
	opened, err := storage.Open(ctx, file.Location)
	if err != nil {
		return 0, err
	}
	defer opened.Close()
	head := make([]byte, min(file.Size, opened.Size(), 4<<10))
	_, err = opened.ReadAt(head, 0)
	return xxh3.Hash(head), err
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == source.Stdin || err == nil && !info.Mode().IsRegular()
}
