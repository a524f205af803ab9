package spark

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/load"
	"logkiln/internal/scan"
	"logkiln/internal/sink"
	"logkiln/internal/warehouse"
)

// sharedVariables say where the stores are. Credentials are never among them: executors have their own.
var sharedVariables = []string{
	"HADOOP_USER_NAME", "HADOOP_CONF_DIR", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3",
	"AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE", "AWS_EC2_METADATA_DISABLED",
}

// plan is what all of a job's tasks have in common.
type plan struct {
	Version string
	// WorkDir is where relative paths start, and Variables fill in for an executor's own.
	WorkDir   string
	Variables map[string]string

	// Scan is without its files, which the tasks have.
	Scan    scan.Plan
	Fields  []string
	Where   *filter.Expr
	Rejects bool
	// At most one of these is set. With none, tasks send their rows to the client.
	Queries []aggregate.Query
	Folder  *folderPlan
	Load    *load.Job

	Tasks, Reducers int
	Threads         int
	Memory          int64
}

// folderPlan has each task write a part file.
type folderPlan struct {
	Staging string
	Output  sink.Options
	// Columns are places in the scan's fields, and Names what the file calls them.
	Columns []int
	Names   []batch.Field
}

// routes is several for each reducer, since Spark assigns them by hash and some would get none.
func (p *plan) routes() int { return 4 * p.Reducers }

// task is consecutive ranges. Each has a file of its own in Files.
type task struct {
	Files  []scan.File
	Ranges []scan.Range
	// Heads has the headOf each file.
	Heads []uint64
	// Logs is load.Job's.
	Logs []int64 `json:",omitempty"`
	// parents has the place of the job's range that each range is part of.
	parents []int
}

// manifest is a task's account of itself.
type manifest struct {
	// Task is a reducer's lowest route after the numbers of the tasks.
	Task    int
	Parcels [channels]parcel
	// Sent and Received count ends of routes.
	Sent, Received int `json:",omitempty"`

	Tallies         []scan.Tally     `json:",omitempty"`
	Staged          warehouse.Staged `json:",omitzero"`
	Part            string           `json:",omitempty"`
	GuardedFormulas int64            `json:",omitempty"`
}

// version is "" for a build that does not know its own.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return ""
}

// writePlan writes a table of offsets and then JSON records, the plan and each task, so that a
// worker reads its own two whatever their number.
func writePlan(path string, p *plan, tasks []task) error {
	offsets := make([]byte, 0, 8*(len(tasks)+2))
	var records []byte
	for i := -1; i < len(tasks); i++ {
		var record any = p
		if i >= 0 {
			record = &tasks[i]
		}
		text, err := json.Marshal(record)
		if err != nil {
			return err
		}
		offsets = binary.LittleEndian.AppendUint64(offsets, uint64(cap(offsets)+len(records)))
		records = append(records, text...)
	}
	offsets = binary.LittleEndian.AppendUint64(offsets, uint64(cap(offsets)+len(records)))
	// Executors may run as another user. The folder around the file is private.
	return os.WriteFile(path, append(offsets, records...), 0o644)
}

// readRecord reads the plan for 0, and a task for its number plus 1.
func readRecord(path string, number int, into any) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("no plan; logkiln starts its workers itself, under --on spark: %w", err)
	}
	defer file.Close()
	var bounds [2]int64
	if err = binary.Read(io.NewSectionReader(file, 8*int64(number), 16), binary.LittleEndian, &bounds); err == nil {
		err = json.NewDecoder(io.NewSectionReader(file, bounds[0], bounds[1]-bounds[0])).Decode(into)
	}
	if err != nil {
		return fmt.Errorf("cannot read the plan; --worker-binary must be of the same version: %w", err)
	}
	return nil
}
