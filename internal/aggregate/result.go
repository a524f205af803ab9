package aggregate

import (
	"context"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

const resultRows = 2048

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

func (p *plan) produce(ctx context.Context, ranked ranking, yield func(*batch.Batch) error) error {
	rows := newRowBuffer(p.schema.Fields, int(min(ranked.groups+1, resultRows)), yield)
	record, keys := make([]uint64, p.groups().fixed), rows.Columns[:len(p.groups().keys)]
	if len(ranked.runs) == 0 && len(keys) == 0 {
		p.writeFigures(rows, record)
		rows.Rows++
		return rows.flush()
	}
	err := p.eachRanked(ctx, ranked, func(per, by, state []byte) error {
		size := len(per) + len(by)
		for _, column := range keys[:len(p.Per)] {
			per = spill.ReadValue(per, column, rows.Rows, &rows.arena)
		}
		for _, column := range keys[len(p.Per):] {
			by = spill.ReadValue(by, column, rows.Rows, &rows.arena)
		}
		readState(state, p.groups(), record)
		p.writeFigures(rows, record)
		return rows.endRow(size)
	})
	if err != nil {
		return err
	}
	return rows.flush()
}

func (p *plan) writeFigures(rows *rowBuffer, record []uint64) {
	columns := rows.Columns[len(p.groups().keys):]
	columns[0].Int[rows.Rows] = int64(record[0] >> countShift)
	for i, column := range columns[1:] {
		if word, null := p.figures[i].value(record); null {
			column.SetNull(rows.Rows)
		} else {
			setNumber(column, rows.Rows, word)
		}
	}
}
