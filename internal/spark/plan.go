package spark

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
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

// writePlan writes a table of offsets and then records, so that a worker reads only its own: the
// plan as JSON, an empty task, and each task. Tasks are in gob, which unlike JSON keeps names and
// headers that are not UTF-8. The empty one carries the types for them all.
func writePlan(path string, p *plan, tasks []task) error {
	var records bytes.Buffer
	tableBytes := 8 * (len(tasks) + 3)
	offsets := binary.LittleEndian.AppendUint64(nil, uint64(tableBytes))
	err := json.NewEncoder(&records).Encode(p)
	encoder := gob.NewEncoder(&records)
	for _, t := range append([]task{{}}, tasks...) {
		offsets = binary.LittleEndian.AppendUint64(offsets, uint64(tableBytes+records.Len()))
		err = cmp.Or(err, encoder.Encode(t))
	}
	if err != nil {
		return err
	}
	offsets = binary.LittleEndian.AppendUint64(offsets, uint64(tableBytes+records.Len()))
	// Executors may run as another user. The folder around the file is private.
	return os.WriteFile(path, append(offsets, records.Bytes()...), 0o644)
}

func readPlan(path string, into *plan) error {
	return readRecords(path, []int{0}, func(in io.Reader) error { return json.NewDecoder(in).Decode(into) })
}

func readTask(path string, number int, into *task) error {
	return readRecords(path, []int{1, 2 + number}, func(in io.Reader) error {
		decoder := gob.NewDecoder(in)
		return cmp.Or(decoder.Decode(into), decoder.Decode(into))
	})
}

func readRecords(path string, numbers []int, decode func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("no plan; logkiln starts its workers itself, under --on spark: %w", err)
	}
	defer file.Close()
	var records []io.Reader
	for _, number := range numbers {
		var bounds [2]int64
		err = cmp.Or(err, binary.Read(io.NewSectionReader(file, 8*int64(number), 16), binary.LittleEndian, &bounds))
		records = append(records, io.NewSectionReader(file, bounds[0], bounds[1]-bounds[0]))
	}
	if err = cmp.Or(err, decode(io.MultiReader(records...))); err != nil {
		return fmt.Errorf("cannot read the plan; --worker-binary must be of the same version: %w", err)
	}
	return nil
}
