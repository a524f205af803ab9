package spark

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"logkiln/internal/account"
	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/load"
	"logkiln/internal/parquet"
	"logkiln/internal/scan"
	"logkiln/internal/sink"
	"logkiln/internal/storage"
)

// The roles of a worker.
const (
	roleMap    = "map"
	roleReduce = "reduce"
)

// inlineBytes is how much all of a job's manifests may carry between them, in each channel.
const inlineBytes = 8 << 20

const sharedPaths = "a local path must be the same folder on the client and on every executor; hdfs:// and s3:// always are"

// Work is the process that Spark starts for a task, in the folder of the shipped files.
func Work(ctx context.Context, role string, in io.Reader, out, stderr io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A killed executor's children would live on, and write files that nobody wants.
	go func(parent int) {
		for os.Getppid() == parent && ctx.Err() == nil {
			time.Sleep(50 * time.Millisecond)
		}
		cancel()
	}(os.Getppid())
	dir, err := os.Getwd()
	if err == nil {
		err = work(ctx, dir, role, in, out)
	}
	if errors.Is(err, fs.ErrNotExist) && !strings.Contains(err.Error(), "://") {
		err = fmt.Errorf("%w; %s", err, sharedPaths)
	}
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w; executors have their own credentials, not the client's", err)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	// Spark keeps only the last 2 KB of standard error, where the returned error goes too.
	message := []byte(err.Error())
	message = message[:min(len(message), 800)]
	fmt.Fprintln(stderr, failureMark+base64.StdEncoding.EncodeToString(message))
	return errors.New(string(message))
}

type worker struct {
	plan
	manifest
	lines *lineWriter
}

func work(ctx context.Context, dir, role string, in io.Reader, out io.Writer) error {
	w := &worker{lines: &lineWriter{out: bufio.NewWriterSize(out, 64<<10)}}
	if err := w.adoptPlan(dir); err != nil {
		return err
	}
	var err error
	if role == roleReduce {
		err = w.reduce(ctx, in)
	} else {
		err = w.runTask(ctx, dir, in)
	}
	if err != nil {
		return err
	}
	text, err := json.Marshal(w.manifest)
	if err != nil {
		return err
	}
	return cmp.Or(w.lines.write(line{route: w.route(), position: manifestLine, data: text}), w.lines.out.Flush())
}

func (w *worker) adoptPlan(dir string) error {
	if err := readPlan(filepath.Join(dir, planFile), &w.plan); err != nil {
		return err
	}
	if own := version(); own != w.Version && own != "" && w.Version != "" {
		return fmt.Errorf("--worker-binary is logkiln %s, but the client is %s; build both from one version", own, w.Version)
	}
	for i, name := range w.Scan.Options.Geo {
		w.Scan.Options.Geo[i] = filepath.Join(dir, name)
	}
	w.Scan.Options.Threads = w.Threads
	for name, value := range w.Variables {
		if os.Getenv(name) == "" {
			_ = os.Setenv(name, value)
		}
	}
	// Where the client's folder is missing, only relative paths fail, and they say so.
	_ = os.Chdir(w.WorkDir)
	return nil
}

// route spreads the lines that reducers only pass on.
func (w *worker) route() int { return w.Task % max(w.routes(), 1) }

// send fills a channel.
func (w *worker) send(channel int, fill func(io.Writer) error) (err error) {
	parcel := &parcelWriter{lines: w.lines, route: w.route(), first: firstPosition(channel, w.Task), inlineBytes: inlineBytes / (w.Tasks + w.Reducers)}
	if err := fill(parcel); err != nil {
		return err
	}
	w.Parcels[channel], err = parcel.finish()
	return err
}

func (w *worker) runTask(ctx context.Context, dir string, in io.Reader) error {
	number, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	if w.Task, err = strconv.Atoi(strings.TrimSpace(string(number))); err != nil {
		return fmt.Errorf("a worker takes one task's number, not %.40q", number)
	}
	var t task
	if err := readTask(filepath.Join(dir, planFile), w.Task, &t); err != nil {
		return err
	}
	for i, file := range t.Files {
		if head, err := headOf(ctx, file); err != nil || head != t.Heads[i] {
			return cmp.Or(err, fmt.Errorf("%s is not the file that the client saw: it may have been rotated meanwhile; %s", file.Location, sharedPaths))
		}
	}
	w.Scan.Files = t.Files
	if !w.Rejects {
		return w.scan(ctx, t, nil)
	}
	return w.send(rejectChannel, func(out io.Writer) error {
		packed, err := zstd.NewWriter(out, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithZeroFrames(false))
		if err != nil {
			return err
		}
		encoder := json.NewEncoder(packed)
		return cmp.Or(w.scan(ctx, t, func(reject account.Reject) error { return encoder.Encode(sentReject{reject, reject.Origin}) }), packed.Close())
	})
}

func (w *worker) scan(ctx context.Context, t task, onReject func(account.Reject) error) error {
	if w.Load != nil {
		w.Load.Plan, w.Load.Ranges, w.Load.Logs = w.Scan, t.Ranges, t.Logs
		result, err := load.StageHere(ctx, w.Load, onReject)
		w.Staged, w.Tallies = result.Staged, result.Tallies
		return err
	}
	rows, err := w.selectRows(scan.Request{OnReject: onReject, Ranges: t.Ranges, Partial: true})
	switch {
	case err != nil:
		return err
	case w.Queries != nil:
		err = w.preAggregate(ctx, rows)
	case w.Folder != nil:
		err = w.writePart(ctx, rows)
	default:
		err = w.send(resultChannel, func(out io.Writer) error { return writeRows(ctx, rows, out) })
	}
	w.Tallies = rows.Tallies()
	return err
}

func (w *worker) selectRows(request scan.Request) (*scan.Scan, error) {
	input, err := scan.FromPlan(w.Scan)
	if err != nil {
		return nil, err
	}
	request.Fields, request.Where = w.Fields, w.Where
	return input.Select(request)
}

func writeRows(ctx context.Context, rows batch.Stream, out io.Writer) error {
	schema := sentSchema(rows.Schema())
	file := parquet.NewWriter(out, schema, parquet.WriterOptions{})
	if err := rows.Run(ctx, batch.Before(file, func(next batch.Worker) batch.Worker { return retyper{next, schema} })); err != nil {
		return err
	}
	return file.Close()
}

type retyper struct {
	batch.Worker
	schema batch.Schema
}

func (r retyper) Write(b *batch.Batch) error { return r.Worker.Write(retyped(b, r.schema)) }

// writePart writes under a name of this attempt's own, so that no other attempt can touch it.
func (w *worker) writePart(ctx context.Context, rows batch.Stream) error {
	options, schema := w.Folder.Output, rows.Schema().With(w.Folder.Names)
	ending, err := sink.PartEnding(options)
	if err != nil {
		return err
	}
	w.Part = storage.Join(w.Folder.Staging, fmt.Sprintf("%d-%s%s", w.Task, rand.Text(), ending))
	options.Destination, options.As = w.Part, cmp.Or(options.As, "tsv")
	output, err := sink.Open(ctx, options, []sink.Table{{Schema: schema}})
	if err != nil {
		return err
	}
	defer output.Close()
	var summary account.Summary
	err = output.Write(ctx, []sink.Result{{Rows: batch.Project(rows, w.Folder.Columns, schema)}}, &summary)
	w.GuardedFormulas = summary.GuardedFormulas
	return err
}

func (w *worker) preAggregate(ctx context.Context, rows batch.Stream) error {
	groups, err := aggregate.New(rows.Schema(), w.Queries, w.aggregateOptions())
	if err != nil {
		return err
	}
	defer groups.Close()
	if err := rows.Run(ctx, groups); err != nil {
		return err
	}
	used := map[int]bool{}
	err = groups.Export(ctx, w.routes(), func(route int, block []byte) error {
		used[route] = true
		return w.lines.write(line{route: route, position: blockLine, data: block})
	})
	// Blocks are cut differently on each attempt, so it is their routes that are counted.
	for route := range used {
		err = cmp.Or(err, w.lines.write(line{route: route, position: endLine, data: []byte{0}}))
	}
	w.Sent = len(used)
	return err
}

// reduce merges the blocks of whole routes, and passes on all other lines.
func (w *worker) reduce(ctx context.Context, in io.Reader) error {
	rows, err := w.selectRows(scan.Request{})
	if err != nil {
		return err
	}
	groups, err := aggregate.New(rows.Schema(), w.Queries, w.aggregateOptions())
	if err != nil {
		return err
	}
	defer groups.Close()
	lowest := w.routes() - 1
	err = eachLine(in, func(text []byte) error {
		l, ok := parseLine(text)
		if !ok {
			return fmt.Errorf("the shuffle brought a damaged line: %.40q", text)
		}
		switch lowest = min(lowest, l.route); l.position {
		case blockLine:
			return groups.Import(l.data)
		case endLine:
			w.Received++
			return ctx.Err()
		}
		return w.lines.write(l)
	})
	if w.Task = w.Tasks + lowest; err != nil || w.Received == 0 {
		return err
	}
	return w.send(resultChannel, func(out io.Writer) error {
		return groups.ExportTop(ctx, func(block []byte) error {
			_, err := out.Write(append(binary.AppendUvarint(nil, uint64(len(block))), block...))
			return err
		})
	})
}
