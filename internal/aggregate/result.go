package aggregate

import (
	"context"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

// A result's batch ends at this many rows, or this many bytes of keys.
const (
	resultRows  = 2048
	resultBytes = 1 << 20
)

func (p *plan) result(ranked ranking) Result {
	result := Result{Groups: ranked.groups, Rows: batch.Serial{
		Columns: p.schema,
		Produce: func(ctx context.Context, yield func(*batch.Batch) error) error { return p.produce(ctx, ranked, yield) },
	}}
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

// rowWriter turns ranked groups into batches.
type rowWriter struct {
	*plan
	out    *batch.Batch
	size   int // of a full batch
	bytes  int
	arena  batch.Arena
	record []uint64
}

func (p *plan) produce(ctx context.Context, ranked ranking, yield func(*batch.Batch) error) error {
	w := rowWriter{plan: p, out: batch.New(p.schema.Fields), record: make([]uint64, p.groups().fixed)}
	w.size = int(min(ranked.groups+1, resultRows))
	resize(w.out, w.size)
	err := p.eachRanked(ctx, ranked, func(per, by, state []byte) error {
		w.writeKeys(per, by)
		readState(state, p.groups(), w.record)
		if w.writeFigures(); w.out.Rows < w.size && w.bytes < resultBytes {
			return nil
		}
		return w.flush(yield)
	})
	if err != nil {
		return err
	}
	if len(ranked.runs) == 0 && len(p.groups().keys) == 0 {
		w.writeFigures()
	}
	return w.flush(yield)
}

func (w *rowWriter) writeKeys(per, by []byte) {
	w.bytes += len(per) + len(by)
	for i, column := range w.out.Columns[:len(w.groups().keys)] {
		if i < len(w.Per) {
			per = spill.ReadValue(per, column, w.out.Rows, &w.arena)
		} else {
			by = spill.ReadValue(by, column, w.out.Rows, &w.arena)
		}
	}
}

// writeFigures completes a row from the record.
func (w *rowWriter) writeFigures() {
	columns, row := w.out.Columns[len(w.groups().keys):], w.out.Rows
	columns[0].Int[row] = int64(w.record[0] >> countShift)
	for i, column := range columns[1:] {
		switch word, null := w.figures[i].value(w.record); {
		case null:
			column.SetNull(row)
		case column.Type == batch.Float:
			column.Float[row] = spill.FloatOf(word)
		default:
			column.Int[row] = spill.IntOf(word)
		}
	}
	w.out.Rows++
}

func (w *rowWriter) flush(yield func(*batch.Batch) error) error {
	if w.out.Rows == 0 {
		return nil
	}
	trim(w.out)
	err := yield(w.out)
	w.out.Rows, w.bytes = 0, 0
	w.arena.Reset()
	resize(w.out, w.size)
	return err
}

func resize(b *batch.Batch, rows int) {
	for _, column := range b.Columns {
		column.Resize(rows)
	}
}

// trim cuts a batch's columns to its rows.
func trim(b *batch.Batch) {
	for _, column := range b.Columns {
		column.Null = column.Null[:b.Rows]
		switch column.Type {
		case batch.Text:
			column.Text = column.Text[:b.Rows]
		case batch.Float:
			column.Float = column.Float[:b.Rows]
		default:
			column.Int = column.Int[:b.Rows]
		}
	}
}
