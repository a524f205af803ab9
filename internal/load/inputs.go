package load

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"logkiln/internal/dataset"
	"logkiln/internal/resume"
	"logkiln/internal/scan"
	"logkiln/internal/source"
	"logkiln/internal/storage"
	"logkiln/internal/usage"
	"logkiln/internal/warehouse"
)

// inputs finds a load's sources anew for each attempt, unless some came through a pipe.
type inputs struct {
	names []string
	table string
	stdin io.Reader
	piped *scan.Sources
}

func (in *inputs) find(ctx context.Context) (*scan.Sources, error) {
	if in.piped != nil {
		return in.piped, nil
	}
	table, err := storage.Absolute(in.table)
	if err != nil {
		return nil, err
	}
	// The table may be in the folder of its logs.
	isInTable := func(location string) bool {
		location, _ = storage.Absolute(location)
		return strings.HasPrefix(filepath.ToSlash(location)+"/", filepath.ToSlash(table)+"/")
	}
	if !slices.ContainsFunc(in.names, func(name string) bool { return name == source.Stdin || !isInTable(name) }) {
		return nil, usage.Errorf("the input is in the table's own folder, %s; keep logs outside it", in.table)
	}
	sources, err := scan.Find(ctx, in.names, in.stdin, isInTable)
	if err != nil {
		return nil, err
	}
	if slices.Contains(in.names, source.Stdin) {
		in.piped = sources
	}
	for _, log := range sources.Logs {
		if isStored(sources) && (log.Size > 0 || log.IsStream()) {
			return nil, usage.Errorf("%s is a log, and other inputs are Parquet or tables; load them apart", log.Name())
		}
		// A log is read twice: to see what is new in it, and then to parse that.
		if log.IsStream() {
			in.piped = sources
			if err := log.Spool(ctx); err != nil {
				return nil, err
			}
		}
	}
	return sources, nil
}

func (in *inputs) close() {
	if in.piped == nil {
		return
	}
	for _, log := range in.piped.Logs {
		if log.Spooled != "" {
			_ = os.Remove(log.Spooled)
		}
	}
}

// isStored reports whether the sources are Parquet files or tables, rather than logs.
func isStored(sources *scan.Sources) bool { return len(sources.Parquet)+len(sources.Tables) > 0 }

func locations(sources *scan.Sources) (all []string) {
	for _, log := range sources.Logs {
		all = append(all, log.Location)
	}
	for _, file := range sources.Parquet {
		all = append(all, file.Location)
	}
	return all
}

// findNew plans a step for each log with new lines, or else for each new Parquet file and then table.
func (a *attempt) findNew(ctx context.Context) (*resume.Plan[scan.State], error) {
	options := resume.Options{Source: a.Source, Reload: a.Reload}
	if !isStored(a.sources) {
		for _, log := range a.sources.Logs {
			log.Encoding = a.Scan.Encoding
		}
		return a.ledger.Plan(ctx, a.sources.Logs, options)
	}
	var all []resume.Sealed
	for _, file := range a.sources.Parquet {
		hash, err := file.Hash(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, resume.Sealed{Name: file.Location, Key: hash + partitionFolders(file.Location), Hash: hash})
	}
	for _, table := range a.sources.Tables {
		if table.ID == a.change.ID {
			return nil, usage.Errorf("%s is the table itself, or a copy of it", table.Dir)
		}
		// Compaction changes none of these.
		hash := xxh3.HashString(fmt.Sprint(string(table.Logs), table.Settings, table.Rows()))
		all = append(all, resume.Sealed{Name: table.Dir, Key: table.ID, Hash: fmt.Sprintf("%016x", hash)})
	}
	return a.ledger.PlanSealed(all, options)
}

// partitionFolders returns the key=value folders above a file, which are part of its rows.
func partitionFolders(location string) (folders string) {
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(location)), "/") {
		if strings.Contains(folder, "=") {
			folders += "/" + folder
		}
	}
	return folders
}

// openNew opens the logs that have a step, in their order, or else all the stored rows.
func (a *attempt) openNew(ctx context.Context, options scan.Options) (*scan.Input, error) {
	if isStored(a.sources) {
		return a.sources.Open(ctx, options)
	}
	var logs []*source.File
	for _, step := range a.plan.Steps {
		logs = append(logs, a.sources.Logs[step.File])
	}
	// With nothing new, a look at one log still shows whether the flags differ from the table's.
	if i := slices.IndexFunc(a.sources.Logs, func(log *source.File) bool { return log.Size > 0 }); len(logs) == 0 && i >= 0 {
		logs = a.sources.Logs[i : i+1]
	}
	return scan.OpenFiles(ctx, logs, options)
}

// ranges returns what the steps read of a plan that openNew made, and the log of each range.
func (a *attempt) ranges(plan scan.Plan) (ranges []scan.Range, logs []int64) {
	if !isStored(a.sources) {
		for i, step := range a.plan.Steps {
			ranges, logs = append(ranges, scan.Range{File: i, Start: step.Start, End: step.End, State: step.State}), append(logs, step.Log)
		}
		return ranges, logs
	}
	ofFile, ofTable := map[*dataset.File]int64{}, map[string]int64{}
	for _, step := range a.plan.Steps {
		if table := step.File - len(a.sources.Parquet); table >= 0 {
			ofTable[a.sources.Tables[table].Dir] = step.Log
		} else {
			ofFile[a.sources.Parquet[step.File]] = step.Log
		}
	}
	taken := map[warehouse.Address]bool{} // a table may be named twice
	for i, file := range plan.Files {
		log := ofFile[file.Stored]
		if address := file.Stored.Address; address != nil && !taken[*address] {
			log, taken[*address] = ofTable[address.Table], true
		}
		if log != 0 {
			ranges, logs = append(ranges, scan.Whole(i)), append(logs, log)
		}
	}
	return ranges, logs
}
