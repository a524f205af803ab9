package aggregate

import (
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
	"logkiln/internal/vector"
)

// maxCachedCodes bounds the cells that a worker remembers for a column's Dict.
const maxCachedCodes = 1 << 20

// encoder turns one input column into what records hold, once a batch for all queries.
type encoder struct {
	dictionary *dictionary
	column     *batch.Column // nil until the current batch's has been encoded
	anyNull    bool
	anyTail    bool
	words      []uint64 // of numbers
	cells      []cell   // of text

	dict   *batch.Dict
	byCode []cell // zero where a code has not been seen
	long   []int32
	fresh  []int32
	search search
}

func (e *encoder) encode(column *batch.Column, all []int32) {
	if e.column != nil {
		return
	}
	e.column, e.anyNull, e.anyTail = column, column.AnyNull(), false
	switch column.Type {
	case batch.Text:
		e.cells = batch.Resized(e.cells, len(all))
		if column.Dict != nil && len(column.Dict.Values) <= maxCachedCodes {
			e.encodeCodes(column)
		} else {
			e.encodeText(column.Text, all)
		}
		if e.anyNull {
			for row, null := range column.Null {
				if null {
					e.cells[row] = nullCell
				}
			}
		}
	case batch.Float:
		e.words = batch.Resized(e.words, len(all))
		for row, value := range column.Float {
			e.words[row] = spill.OrderFloat(value)
		}
	default:
		e.words = batch.Resized(e.words, len(all))
		words := e.words[:len(column.Int)]
		for row, value := range column.Int {
			words[row] = spill.OrderInt(value)
		}
	}
}

func (e *encoder) encodeText(texts []string, rows []int32) {
	e.long = vector.Pack(batch.As[[2]uint64](e.cells), texts, rows, e.long)
	e.anyTail = len(e.long) > 0 && e.search.resolve(e.dictionary, e.cells, texts, e.long)
}

func (e *encoder) encodeCodes(column *batch.Column) {
	if column.Dict != e.dict {
		e.dict, e.byCode = column.Dict, e.byCode[:0]
	}
	// A column of NULLs has code 0 even if its Dict is empty.
	e.byCode = append(e.byCode, make([]cell, max(len(e.dict.Values), 1)-len(e.byCode))...)
	cells, byCode, fresh := e.cells, e.byCode, e.fresh[:0]
	for row, code := range column.Codes[:len(cells)] {
		if cells[row] = byCode[code]; cells[row].high == 0 && !column.Null[row] {
			fresh = append(fresh, int32(row))
		}
	}
	e.fresh = fresh
	e.encodeText(column.Text, fresh)
	for _, row := range fresh {
		// Leaving out those with tails keeps anyTail right.
		if cells[row].tailBytes() == 0 {
			byCode[column.Codes[row]] = cells[row]
		}
	}
}

// builder makes records from rows.
type builder struct {
	encoders []encoder // by input column
	all      []int32   // the rows of the current batch
	records  []uint64
	tailed   []uint64
}

// next starts on a batch of n rows.
func (b *builder) next(n int) {
	for i := range b.encoders {
		b.encoders[i].column = nil
	}
	b.all = b.all[:cap(b.all)]
	if len(b.all) < n {
		b.all = make([]int32, n+n/4)
		for row := range b.all {
			b.all[row] = int32(row)
		}
	}
	b.all = b.all[:n]
}

// keys returns a record for each row, s.fixed words apart, with a count of one and its key. They
// still need their states, and then addTails.
func (b *builder) keys(s *shape, columns []*batch.Column, rows []int32) []uint64 {
	b.records = batch.Resized(b.records, len(rows)*s.fixed)
	records, stride := b.records, s.fixed
	for at := 0; at < len(records); at += stride {
		records[at] = oneRow
	}
	for _, k := range s.keys {
		e := &b.encoders[k.column]
		e.encode(columns[k.column], b.all)
		at := k.at
		switch {
		case k.typ == batch.Text:
			cells := e.cells
			for _, row := range rows {
				records[at], records[at+1] = cells[row].low, cells[row].high
				at += stride
			}
		case k.nullFlag == 0:
			for _, row := range rows {
				if records[at], records[at+1] = e.words[row], tagNumber; e.column.Null[row] {
					records[at], records[at+1] = nullCell.low, nullCell.high
				}
				at += stride
			}
		default:
			words := e.words
			for _, row := range rows {
				records[at] = words[row]
				at += stride
			}
			if e.anyNull {
				for i, row := range rows {
					records[i*stride] |= k.nullFlag & (present(e.column.Null[row]) - 1)
				}
			}
		}
	}
	return records
}

// addTails returns the records with the text that their cells do not stand for.
func (b *builder) addTails(s *shape, records []uint64, rows []int32) []uint64 {
	if !slices.ContainsFunc(s.keys, func(k key) bool { return b.encoders[k.column].anyTail }) {
		return records
	}
	out := b.tailed[:0]
	for i, row := range rows {
		record, start := records[i*s.fixed:][:s.fixed], len(out)
		out = append(append(out, record...), 0)
		for _, k := range s.keys {
			if k.typ == batch.Text && k.cell(record).tailBytes() > 0 {
				text, at := b.encoders[k.column].column.Text[row], len(out)
				out = slices.Grow(out, wordsFor(len(text)))[:at+wordsFor(len(text))]
				out[len(out)-1] = 0
				copy(batch.As[byte](out[at:]), text)
			}
		}
		out = endTail(out, start, s.fixed)
	}
	b.tailed = out
	return out
}

// endTail completes the last record, whose fixed words are followed by a spare word and any text.
func endTail(records []uint64, start, fixed int) []uint64 {
	text := len(records) - start - fixed - 1
	if text == 0 {
		return records[:start+fixed]
	}
	records[start] |= hasTail
	records[start+fixed] = uint64(text)
	return records
}
