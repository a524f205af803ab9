package database

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/sink"
)

// statementBytes is how much one bulk statement carries: enough to hide its round trip. One
// statement for all rows would time out on the server while a filter passes none.
const statementBytes = 2 << 20

// send encodes the rows on the stream's goroutines while the server loads the ones before.
func (e *export) send(ctx context.Context, t *target, rows batch.Stream) error {
	group, ctx := errgroup.WithContext(ctx)
	// Cancelling a statement closes the connection, which is needed to tidy up: give it time to end.
	loading, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, abandon) })
	s := &sender{target: t, schema: t.wireSchema(rows.Schema()), keepNUL: e.holdsNUL(), full: make(chan []byte, 1), stopped: ctx.Done()}
	group.Go(func() error {
		defer close(s.full)
		if err := rows.Run(ctx, s); err != nil {
			return err
		}
		return s.flush()
	})
	group.Go(func() error {
		for text := range s.full {
			sent := int64(bytes.Count(text, []byte{'\n'}))
			taken, err := e.load(loading, e.conn, cmp.Or(t.staging, t.table), t.columnNames(e.dialect), text)
			if err = cmp.Or(err, checkCount(taken, sent)); err != nil {
				return e.failure("write to "+t.name.String(), err)
			}
			t.rows += sent
		}
		return nil
	})
	err := group.Wait()
	e.summary.EscapedNULs += s.escapedNULs.Load()
	return err
}

// sender is the batch.Consumer that gathers encoded rows into statements.
type sender struct {
	target      *target
	schema      batch.Schema
	keepNUL     bool
	escapedNULs atomic.Int64

	pending []byte
	full    chan []byte
	stopped <-chan struct{}
}

func (s *sender) PartBytes() int { return 0 }

func (s *sender) NewWorker() batch.Worker {
	return &encoder{sender: s, tsv: sink.NewTSVEncoder(s.schema), clock: clock.New(s.schema.Zone)}
}

func (s *sender) flush() error {
	if len(s.pending) == 0 {
		return nil
	}
	select {
	case s.full <- s.pending:
		s.pending = nil
		return nil
	case <-s.stopped:
		return context.Canceled
	}
}

type encoder struct {
	*sender
	tsv   *sink.Encoder
	clock *clock.Clock
	text  []byte
}

func (e *encoder) Write(b *batch.Batch) error {
	wire := batch.Batch{Rows: b.Rows, Columns: make([]*batch.Column, len(b.Columns))}
	for i, values := range b.Columns {
		copied := *values
		copied.Type = e.schema.Fields[i].Type
		if !e.keepNUL && copied.Type == batch.Text {
			e.escapeNULs(&copied)
		}
		if c := e.target.columns[i]; !e.fits(c, &copied) {
			return fmt.Errorf("cannot write to %s: a value is too long or too precise for column %q, and the server would cut it; widen the column", e.target.name, c.name)
		}
		wire.Columns[i] = &copied
	}
	e.text = e.tsv.Append(e.text, &wire)
	return nil
}

func (e *encoder) Cut() (func() error, error) {
	text := e.text
	e.text = make([]byte, 0, len(text)+len(text)/8)
	return func() error {
		if e.pending = append(e.pending, text...); len(e.pending) < statementBytes {
			return nil
		}
		return e.flush()
	}, nil
}

func (e *encoder) escapeNULs(values *batch.Column) {
	hasNUL := func(text string) bool { return strings.IndexByte(text, 0) >= 0 }
	if !slices.ContainsFunc(values.Text, hasNUL) {
		return
	}
	values.Text, values.Dict = slices.Clone(values.Text), nil
	for row, text := range values.Text {
		if hasNUL(text) {
			values.Text[row] = strings.ReplaceAll(text, "\x00", `\x00`)
			e.escapedNULs.Add(1)
		}
	}
}

// fits catches the changes that servers make without a warning: they round fractions, drop the
// time of day for a date, and cut trailing spaces.
func (e *encoder) fits(c column, values *batch.Column) bool {
	wholeIn := func(digits int64) bool {
		unit := int64(math.Pow10(int(max(digits-c.scale.Int64, 0))))
		return !slices.ContainsFunc(values.Int, func(n int64) bool { return n%unit != 0 })
	}
	switch {
	case values.Type == batch.Text && c.length.Valid:
		most := int(c.length.Int64)
		return !slices.ContainsFunc(values.Text, func(s string) bool { return len(s) > most && utf8.RuneCountInString(s) > most })
	case values.Type == batch.Time && c.dataType == "date":
		for row, instant := range values.Int {
			if !values.Null[row] && e.clock.Wall(instant)%clock.Day != 0 {
				return false
			}
		}
	case !c.scale.Valid:
	case values.Type == batch.Time:
		return wholeIn(6)
	case values.Type == batch.Duration:
		return wholeIn(9)
	case values.Type == batch.Float:
		return !slices.ContainsFunc(values.Float, func(f float64) bool { return decimals(f) > c.scale.Int64 })
	}
	return true
}

func decimals(f float64) int64 {
	var buffer [32]byte
	_, fraction, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], f, 'f', -1, 64), []byte{'.'})
	return int64(len(fraction))
}
