package scan

import (
	"slices"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/derive"
)

// worker is one goroutine's share of a scan.
type worker struct {
	scan     *Scan
	consumer batch.Consumer
	out      batch.Worker
	// evaluators has one for each format that the worker has met.
	evaluators []*derive.Evaluator
	pieces     []piece
	// reader and copies are what it keeps for logs and for stored rows.
	reader *logReader
	copies storedCopies
}

// piece is what became of one range's lines within one part.
type piece struct {
	batch.Origin
	// Its lines are numbered from its own first.
	Tally
	rejects []account.Reject
}

// pieceOf returns the piece to which the next rows add.
func (w *worker) pieceOf(origin batch.Origin) *piece {
	if last := len(w.pieces) - 1; last < 0 || w.pieces[last].Origin != origin {
		w.pieces = append(w.pieces, piece{Origin: origin})
	}
	return &w.pieces[len(w.pieces)-1]
}

func (w *worker) evaluator(format int) (evaluator *derive.Evaluator, err error) {
	if w.evaluators == nil {
		w.evaluators = make([]*derive.Evaluator, len(w.scan.plans))
	}
	if w.evaluators[format] == nil {
		w.evaluators[format], err = w.scan.plans[format].NewEvaluator()
	}
	return w.evaluators[format], err
}

// deliver computes the scan's fields from a batch of its plan's inputs, hands on the rows that
// are kept, and counts them and the others.
func (w *worker) deliver(evaluator *derive.Evaluator, in *batch.Batch) error {
	out, err := evaluator.Evaluate(in)
	if err != nil {
		return err
	}
	piece := w.pieceOf(in.Origin)
	piece.Counts.Kept += int64(out.Rows)
	piece.Counts.Filtered += int64(in.Rows - out.Rows)
	piece.Counts.BadValues += int64(len(evaluator.BadValues))
	piece.AnyTime = piece.AnyTime || evaluator.AnyTime
	if out.Rows == 0 {
		return nil
	}
	if w.out == nil {
		w.out = w.consumer.NewWorker()
	}
	return w.out.Write(out)
}

// cut ends a part.
func (w *worker) cut() (emit func() error, pieces []piece, err error) {
	pieces, w.pieces = w.pieces, nil
	if w.out != nil {
		emit, err = w.out.Cut()
		if emit == nil && slices.ContainsFunc(pieces, func(each piece) bool { return each.Counts.Kept > 0 }) {
			w.scan.orderless.Store(true)
		}
	}
	return emit, pieces, err
}
