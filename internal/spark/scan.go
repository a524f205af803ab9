package spark

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/account"
	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/load"
	"logkiln/internal/parquet"
	"logkiln/internal/scan"
	"logkiln/internal/sink"
	"logkiln/internal/storage"
)

// Scan is a scan of whole files that executors do. One of Run, Aggregate and WriteFolder may be
// called, once.
type Scan struct {
	job
	local *scan.Scan
	// account is told the summary, and whether the input is readable, before any result is handed on.
	account func(account.Summary, error) error
}

// Select plans a scan. Once the tasks have run, settle gets their summary and any
// *scan.UnreadableError, and returns the error with which the scan ends.
func (o Options) Select(ctx context.Context, input *scan.Input, request scan.Request, settle func(account.Summary, error) error) (*Scan, error) {
	local, err := input.Select(request)
	if err != nil {
		return nil, err
	}
	s := &Scan{local: local, account: settle, job: job{Options: o, input: input, onReject: request.OnReject}}
	s.Fields, s.Where = request.Fields, request.Where
	for file := range input.Plan().Files {
		s.ranges = append(s.ranges, scan.Whole(file))
	}
	passedOver, err := local.PassedOver(ctx, s.ranges)
	if err != nil {
		return nil, err
	}
	s.tasks, err = split(ctx, input, s.ranges, cmp.Or(o.SplitBytes, DefaultSplitBytes), passedOver)
	return s, err
}

func (s *Scan) runJudged(ctx context.Context, use func(*outcome) error) error {
	return s.run(ctx, func(o *outcome, tallies []scan.Tally) error {
		summary := s.local.Summarize(tallies)
		for _, m := range o.manifests[:s.Tasks] {
			summary.GuardedFormulas += m.GuardedFormulas
		}
		if err := s.account(summary, s.input.Judge(tallies)); err != nil {
			return err
		}
		return use(o)
	})
}

// Schema implements batch.Stream.
func (s *Scan) Schema() batch.Schema { return s.local.Schema() }

// Run implements batch.Stream: the rows come to the client, a few tasks' at a time.
func (s *Scan) Run(ctx context.Context, to batch.Consumer) error {
	return s.runJudged(ctx, func(o *outcome) error {
		reader := parquet.NewReader(sentSchema(s.Schema()), time.UTC)
		return batch.Serial{Columns: s.Schema(), Produce: func(ctx context.Context, yield func(*batch.Batch) error) error {
			return o.eachResult(ctx, func(rows *io.SectionReader) error {
				file, err := parquet.Open(rows, rows.Size())
				for group := 0; err == nil && group < file.RowGroups(); group++ {
					err = reader.Read(file, group, func(b *batch.Batch) error { return yield(retyped(b, s.Schema())) })
				}
				return err
			})
		}}.Run(ctx, to)
	})
}

// sentSchema has durations as the integers that they are, since Parquet's seconds would round long ones.
func sentSchema(schema batch.Schema) batch.Schema {
	fields := make([]batch.Field, len(schema.Fields))
	for i, field := range schema.Fields {
		if fields[i] = field; field.Type == batch.Duration {
			fields[i].Type = batch.Int
		}
	}
	return schema.With(fields)
}

func retyped(b *batch.Batch, schema batch.Schema) *batch.Batch {
	out := &batch.Batch{Rows: b.Rows, Columns: make([]*batch.Column, len(b.Columns))}
	for i, column := range b.Columns {
		copied := *column
		copied.Type, out.Columns[i] = schema.Fields[i].Type, &copied
	}
	return out
}

// Aggregate implements aggregate.Delegate. The client gets only each reducer's leading groups.
func (s *Scan) Aggregate(ctx context.Context, queries []aggregate.Query, into *aggregate.Set) error {
	s.Queries = append([]aggregate.Query{}, queries...)
	return s.runJudged(ctx, func(o *outcome) error {
		return o.eachResult(ctx, func(blocks *io.SectionReader) error {
			var block []byte
			for in := bufio.NewReader(blocks); ; {
				size, err := binary.ReadUvarint(in)
				if errors.Is(err, io.EOF) {
					return nil
				}
				block = batch.Resized(block, int(size))
				if _, err := io.ReadFull(in, block); err != nil {
					return err
				}
				if err := into.Import(block); err != nil {
					return err
				}
			}
		})
	})
}

// stagingPrefix begins with a dot, so that readers of the folder pass over it.
const stagingPrefix = ".logkiln-spark-"

// movesAtOnce hides the delay of a remote store.
const movesAtOnce = 16

// WriteFolder has each task write a part file of some of the scan's columns, under the given
// names, and then publishes them together.
func (s *Scan) WriteFolder(ctx context.Context, output sink.Options, columns []int, names []batch.Field) error {
	if _, err := sink.PartEnding(output); err != nil {
		return err
	}
	dir := output.Destination
	folder, err := sink.ClaimFolder(ctx, dir, output.Inputs)
	if err != nil {
		return err
	}
	// Killed runs leave their staging.
	entries, err := storage.List(ctx, dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	for _, entry := range entries {
		if strings.HasPrefix(storage.Base(entry.Location), stagingPrefix) {
			_ = storage.RemoveAll(ctx, entry.Location)
		}
	}
	output.Inputs, output.Stdout = nil, nil
	s.Folder = &folderPlan{Staging: storage.Join(dir, stagingPrefix+rand.Text()), Output: output, Columns: columns, Names: names}
	defer func() {
		if _ = storage.RemoveAll(context.WithoutCancel(ctx), s.Folder.Staging); isNew {
			_ = storage.RemoveIfEmpty(context.WithoutCancel(ctx), dir)
		}
	}()
	return s.runJudged(ctx, func(o *outcome) error {
		parts := make([]string, s.Tasks)
		for i, m := range o.manifests {
			_, ending, _ := strings.Cut(storage.Base(m.Part), ".")
			parts[i] = strings.TrimSuffix(fmt.Sprintf("part-%0*d.%s", max(5, len(fmt.Sprint(s.Tasks-1))), i, ending), ".")
			// A file that the client cannot see must fail the run before the old ones go.
			if storage.IsLocal(dir) {
				if _, err := storage.Stat(ctx, m.Part); err != nil {
					return fmt.Errorf("%w; %s", err, sharedPaths)
				}
			}
		}
		return folder.Publish(ctx, parts, func(ctx context.Context) error {
			var moves errgroup.Group
			moves.SetLimit(movesAtOnce)
			for i, m := range o.manifests {
				moves.Go(func() error { return storage.Move(ctx, m.Part, storage.Join(dir, parts[i])) })
			}
			return moves.Wait()
		})
	})
}

// Stage is load.Options.Stage on the cluster.
func (o Options) Stage(ctx context.Context, whole *load.Job, onReject func(account.Reject) error) (result load.Result, err error) {
	if whole.Plan.Empty {
		return load.StageHere(ctx, whole, onReject)
	}
	input, err := scan.FromPlan(whole.Plan)
	if err != nil {
		return result, err
	}
	j := &job{Options: o, input: input, ranges: whole.Ranges, onReject: onReject}
	if j.tasks, err = split(ctx, input, j.ranges, cmp.Or(o.SplitBytes, DefaultSplitBytes), make([]bool, len(j.ranges))); err != nil {
		return result, err
	}
	for i := range j.tasks {
		for _, parent := range j.tasks[i].parents {
			j.tasks[i].Logs = append(j.tasks[i].Logs, whole.Logs[parent])
		}
	}
	shared := *whole
	shared.Plan, shared.Ranges, shared.Logs = scan.Plan{}, nil, nil
	j.Load = &shared
	err = j.run(ctx, func(o *outcome, tallies []scan.Tally) error {
		result.Tallies = tallies
		for _, m := range o.manifests {
			result.Staged.Files = append(result.Staged.Files, m.Staged.Files...)
			result.Staged.TooOld += m.Staged.TooOld
		}
		if !storage.IsLocal(whole.Staging.Dir) {
			return nil
		}
		// Committing files that are on an executor's own disk would lose their rows.
		if err := whole.Staging.Check(ctx, result.Staged); err != nil {
			return fmt.Errorf("%w; %s", err, sharedPaths)
		}
		return nil
	})
	return result, err
}
