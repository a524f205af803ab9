// Package spark runs logkiln's scans on a Spark cluster, and Spark SQL over its tables.
//
// The client plans, as it would for itself, and ships the plan with its own binary. Spark SQL's
// TRANSFORM starts that binary once a task, and shuffles what it prints. A task counts only by
// its manifest, of which Spark passes on one however often the task ran. docs/cluster.md has more.
package spark

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"logkiln/internal/account"
	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/scan"
	"logkiln/internal/usage"
)

const (
	// defaultMemory fits in the 384 MiB that YARN and Kubernetes allow beside an executor's heap.
	defaultMemory = 192 << 20
	maxReducers   = 256
)

// Options are the command line's choices for a job.
type Options struct {
	Master string
	// Conf holds Spark's settings, as NAME=VALUE.
	Conf []string
	// WorkerBinary is the logkiln that executors run, or "" for this one.
	WorkerBinary string
	// SplitBytes is how much input makes a task, and Memory a task's budget for groups. Either may be 0.
	SplitBytes, Memory int64
	// Tell hears sentences for the user. It may be nil.
	Tell func(string)
	// Watch, if set, is called as tasks begin, and what it returns as they end.
	Watch func(progress func() (doneBytes, totalBytes int64)) (stop func())

	launch launcher // nil for Spark
}

// Check refuses choices that Spark would refuse only after it has started.
func (o Options) Check() error {
	if slices.ContainsFunc(o.Conf, func(setting string) bool { return strings.IndexByte(setting, '=') < 1 }) {
		return usage.Errorf("--spark-conf takes NAME=VALUE, such as spark.executor.instances=8")
	}
	_, _, err := findLauncher()
	return err
}

func (o Options) setting(name string) (value string) {
	for _, setting := range o.Conf {
		if rest, found := strings.CutPrefix(setting, name+"="); found {
			value = rest
		}
	}
	return value
}

func (o Options) number(name string) int {
	n, _ := strconv.Atoi(o.setting(name))
	return max(n, 0)
}

func (o Options) tell(format string, args ...any) {
	if o.Tell != nil {
		o.Tell(fmt.Sprintf(format, args...))
	}
}

// job is one launch.
type job struct {
	Options
	plan
	input    *scan.Input
	ranges   []scan.Range
	tasks    []task
	onReject func(account.Reject) error
}

// run runs the tasks and hands their outcome to use, with a tally for each of the job's ranges.
func (j *job) run(ctx context.Context, use func(o *outcome, tallies []scan.Tally) error) (err error) {
	dir, err := os.MkdirTemp("", "logkiln-spark-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := j.pack(dir); err != nil {
		return err
	}
	launch := j.launch
	if launch == nil {
		launch = launchSpark
	}
	began := time.Now()
	e, err := launch(ctx, j.Options, dir)
	if err != nil {
		return err
	}
	defer e.close()
	started := time.Now()
	o, err := j.watched(ctx, e)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	tallies, err := j.settle(ctx, o)
	if err == nil {
		err = use(o, tallies)
	}
	if err == nil {
		j.tell("Spark started in %.2f s and ran in %.2f s; tasks: %d.", started.Sub(began).Seconds(), time.Since(started).Seconds(), j.Tasks)
	}
	return cmp.Or(ctx.Err(), err)
}

func (j *job) watched(ctx context.Context, e engine) (*outcome, error) {
	if j.Watch != nil {
		var total int64
		for _, r := range j.ranges {
			if file := j.input.Plan().Files[r.File]; file.Packed {
				total += file.Size
			} else {
				total += min(r.End, file.Size) - r.Start
			}
		}
		defer j.Watch(func() (int64, int64) { return int64(e.progress() * float64(total)), total })()
	}
	return collect(ctx, e, &j.plan)
}

// pack completes the plan, and puts what is shipped in dir.
func (j *job) pack(dir string) (err error) {
	p := &j.plan
	p.Version, p.Scan, p.Rejects, p.Tasks = version(), j.input.Plan(), j.onReject != nil, len(j.tasks)
	p.Threads, p.Memory = cmp.Or(j.number("spark.task.cpus"), 1), cmp.Or(j.Options.Memory, defaultMemory)
	if p.Queries != nil {
		p.Reducers = cmp.Or(j.number("spark.sql.shuffle.partitions"), min((p.Tasks+1)/2, maxReducers))
	}
	p.Scan.Files, p.Scan.Options.Geo, p.Variables = nil, nil, map[string]string{}
	for i, file := range j.input.Plan().Options.Geo {
		// The ending says what kind it is.
		name := fmt.Sprintf("logkiln-geo%d%s%s", i, filepath.Ext(strings.TrimSuffix(file, filepath.Ext(file))), filepath.Ext(file))
		if err := copyFile(file, filepath.Join(dir, name)); err != nil {
			return err
		}
		p.Scan.Options.Geo = append(p.Scan.Options.Geo, name)
	}
	for _, name := range sharedVariables {
		if value := os.Getenv(name); value != "" {
			p.Variables[name] = value
		}
	}
	if p.WorkDir, err = os.Getwd(); err != nil {
		return err
	}
	return writePlan(filepath.Join(dir, planFile), p, j.tasks)
}

// settle joins the tallies of each range's pieces, and hands on the rejects. Only now are the
// lines before a piece counted, and so only now do its lines get their numbers.
func (j *job) settle(ctx context.Context, o *outcome) ([]scan.Tally, error) {
	var tallies []scan.Tally
	for i, t := range j.tasks {
		linesBefore := make([]int64, len(t.parents))
		for piece, tally := range o.manifests[i].Tallies {
			if parent := t.parents[piece]; parent == len(tallies) {
				tally.File = j.ranges[parent].File
				tallies = append(tallies, tally)
			} else {
				linesBefore[piece] = tallies[parent].State.Read
				tallies[parent].Append(tally)
			}
		}
		err := o.open(ctx, rejectChannel, i, func(packed *io.SectionReader) error {
			return readRejects(packed, func(reject account.Reject) error {
				reject.Line += linesBefore[reject.Origin.Range]
				reject.Origin.Range = t.parents[reject.Origin.Range]
				return j.onReject(reject)
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return tallies, nil
}

// sentReject adds what account.Reject leaves out of its JSON.
type sentReject struct {
	account.Reject
	From batch.Origin
}

func readRejects(packed io.Reader, visit func(account.Reject) error) error {
	text, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer text.Close()
	for decoder := json.NewDecoder(text); decoder.More(); {
		var sent sentReject
		if err := decoder.Decode(&sent); err != nil {
			return err
		}
		sent.Origin = sent.From
		if err := visit(sent.Reject); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) aggregateOptions() aggregate.Options {
	return aggregate.Options{Memory: p.Memory, Threads: p.Threads}
}
