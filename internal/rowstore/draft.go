package rowstore

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"logkiln/internal/batch"
)

// draft is rows that are not packed yet. Every value is a number: itself, a float's bits or a code.
type draft struct {
	rows    int
	columns []draftColumn
}

type draftColumn struct {
	values []int64
	// null is empty for text, which has a code for NULL.
	null []bool
	// literals has the text of each row with literalCode, after its length.
	literals []byte
}

var spareDrafts sync.Pool

func newDraft(columns int) *draft {
	if spare, ok := spareDrafts.Get().(*draft); ok && len(spare.columns) == columns {
		spare.reset()
		return spare
	}
	return &draft{columns: make([]draftColumn, columns)}
}

func (d *draft) reset() {
	d.rows = 0
	for i, c := range d.columns {
		d.columns[i] = draftColumn{c.values[:0], c.null[:0], c.literals[:0]}
	}
}

func (d *draft) append(more *draft) {
	d.rows += more.rows
	for i, from := range more.columns {
		c := &d.columns[i]
		c.values, c.null, c.literals = append(c.values, from.values...), append(c.null, from.null...), append(c.literals, from.literals...)
	}
}

// drafter turns a stream into drafts, and adds them to a store in order.
type drafter struct{ store *Store }

func (d drafter) PartBytes() int { return 0 }

func (d drafter) NewWorker() batch.Worker {
	return &draftWorker{drafter: d, known: make([]translation, len(d.store.dictionaries))}
}

type draftWorker struct {
	drafter
	part  []*draft
	known []translation
}

// translation maps the codes of a stream's dictionary to the store's, with 0 for those not met yet.
type translation struct {
	from  *batch.Dict
	codes []uint32
}

func (w *draftWorker) Write(b *batch.Batch) error {
	if len(w.part) == 0 || w.part[len(w.part)-1].rows >= blockRows {
		w.part = append(w.part, newDraft(len(b.Columns)))
	}
	w.part[len(w.part)-1].add(b, w.store.dictionaries, w.known)
	return nil
}

func (d *draft) add(b *batch.Batch, dictionaries []*dictionary, known []translation) {
	d.rows += b.Rows
	for i, column := range b.Columns {
		c := &d.columns[i]
		switch column.Type {
		case batch.Text:
			c.addText(column, dictionaries[i], &known[i])
			continue
		case batch.Float:
			for _, value := range column.Float {
				c.values = append(c.values, int64(math.Float64bits(value)))
			}
		default:
			c.values = append(c.values, column.Int...)
		}
		c.null = append(c.null, column.Null...)
	}
}

func (c *draftColumn) addText(column *batch.Column, dictionary *dictionary, known *translation) {
	if column.Dict != nil {
		if known.from != column.Dict {
			known.from, known.codes = column.Dict, known.codes[:0]
		}
		known.codes = append(known.codes, make([]uint32, len(column.Dict.Values)-len(known.codes))...)
	}
	c.values = slices.Grow(c.values, len(column.Text))
	dictionary.Lock()
	defer dictionary.Unlock()
	dictionary.rows += len(column.Text)
	for row, text := range column.Text {
		var code uint32
		switch {
		case column.Null[row]:
			code = nullCode
		case column.Dict == nil:
			code = dictionary.code(text)
		default:
			translated := &known.codes[column.Codes[row]]
			if *translated < firstCode {
				*translated = dictionary.code(text)
			}
			code = *translated
		}
		if code == literalCode {
			c.literals = append(binary.AppendUvarint(c.literals, uint64(len(text))), text...)
		}
		c.values = append(c.values, int64(code))
	}
}

func (w *draftWorker) Cut() (func() error, error) {
	part := w.part
	w.part = nil
	return func() error {
		for _, d := range part {
			if err := w.store.add(d); err != nil {
				return err
			}
			spareDrafts.Put(d)
		}
		return nil
	}, nil
}
