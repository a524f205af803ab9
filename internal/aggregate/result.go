package aggregate

import (
	"context"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

const (
	resultRows   = 2048
	minPartBytes = 128 << 10
	// A packed group is about this many times smaller than a line of a log, which PartBytes counts.
	packedRatio = 4
	// One goroutine merges the runs, and cannot keep more than this many busy with the rest.
	maxResultThreads = 4
)

func (p *plan) rows(ranked ranking, b budget) batch.Stream {
	return rankedRows{p, ranked, min(b.threads, maxResultThreads)}
}

func (p *plan) result(ranked ranking, b budget) Result {
	result := Result{Groups: ranked.groups, Rows: p.rows(ranked, b)}
	keys := len(p.groups().keys)
	if keys == 0 {
		result.Groups = 1
	}
	if figure := p.rankFigure(); figure != nil && figure.kind == Sum {
		result.Total = figure.sum(ranked.totals)
	} else if p.rank == keys {
		result.Total = float64(ranked.totals[0] >> countShift)
	}
	return result
}

// rankedRows is the stream of a ranking.
type rankedRows struct {
	*plan
	ranked  ranking
	threads int
}

// part is some groups from plan.pack. It may be emitted once turn is closed, and then closes done.
type part struct {
	packed     []byte
	turn, done chan struct{}
}

// Schema implements batch.Stream.
func (r rankedRows) Schema() batch.Schema { return r.schema }

// Run implements batch.Stream.
func (r rankedRows) Run(ctx context.Context, to batch.Consumer) error {
	group, ctx := errgroup.WithContext(ctx)
	parts, spare := make(chan part), make(chan []byte, r.threads+2)
	turn, workers := make(chan struct{}), 0
	close(turn)
	hand := func(packed []byte) (buffer []byte, err error) {
		if workers < r.threads {
			workers++
			group.Go(func() error { return r.work(ctx, to.NewWorker(), parts, spare) })
		}
		next := part{packed, turn, make(chan struct{})}
		select {
		case parts <- next:
			turn = next.done
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if len(spare) > 0 {
			buffer = <-spare
		}
		return buffer, nil
	}
	group.Go(func() error {
		defer close(parts)
		err := r.pack(ctx, r.ranked, max(to.PartBytes()/packedRatio, minPartBytes), hand)
		if err == nil && workers == 0 {
			var noRows []byte
			if s := r.groups(); len(s.keys) == 0 {
				noRows = appendState(nil, s, make([]uint64, s.fixed))
			}
			_, err = hand(noRows)
		}
		return err
	})
	return group.Wait()
}

func (r rankedRows) work(ctx context.Context, worker batch.Worker, parts <-chan part, spare chan<- []byte) error {
	var rows *rowBuffer
	for next := range parts {
		if rows == nil {
			rows = newRowBuffer(r.schema.Fields, min(len(next.packed)+1, resultRows), worker.Write)
		}
		if err := r.unpack(next.packed, rows); err != nil {
			return err
		}
		spare <- next.packed
		emit, err := worker.Cut()
		if err != nil {
			return err
		}
		select {
		case <-next.turn:
		case <-ctx.Done():
			return ctx.Err()
		}
		if emit != nil {
			if err := emit(); err != nil {
				return err
			}
		}
		close(next.done)
	}
	return nil
}

func (p *plan) unpack(packed []byte, rows *rowBuffer) error {
	s := p.groups()
	keys, count, figures := rows.Columns[:len(s.keys)], rows.Columns[len(s.keys)], rows.Columns[len(s.keys)+1:]
	record := make([]uint64, s.fixed)
	for len(packed) > 0 {
		size := len(packed)
		for _, column := range keys {
			packed = spill.ReadValue(packed, column, rows.Rows)
		}
		packed = readState(packed, s, record)
		count.Int[rows.Rows] = int64(record[0] >> countShift)
		for i, column := range figures {
			if word, null := p.figures[i].value(record); null {
				column.SetNull(rows.Rows)
			} else {
				spill.SetNumber(column, rows.Rows, word)
			}
		}
		if err := rows.endRow(size - len(packed)); err != nil {
			return err
		}
	}
	return rows.flush()
}
