package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"

	"logkiln/internal/batch"
)

const (
	// dictionaryBytes bounds a column's memory. Past it, the rest of the chunk is plain.
	dictionaryBytes = 4 << 20
	// boundBytes is the longest least or greatest value that is worth a place in the footer.
	boundBytes = 256
)

// textEncoder writes codes until the dictionary stops paying, and plain values from then on.
type textEncoder struct {
	dictionary textSet
	codes      []int32 // of the open page
	coded      int     // values in the chunk's earlier pages of codes

	// recode holds our code, plus one, for each value of source that the chunk has used.
	source *batch.Dict
	recode []int32

	isPlain bool
	plain   []byte // the open page
	bounds  textBounds
}

func (e *textEncoder) add(column *batch.Column, start, end int, _ bool) {
	nulls, texts := column.Null[start:end], column.Text[start:end]
	switch {
	case e.isPlain:
		for i, text := range texts {
			if !nulls[i] {
				e.plain = appendPlainText(e.plain, text)
			}
		}
	case column.Dict != nil:
		e.addCodes(column.Dict, column.Codes[start:end], nulls)
	default:
		e.codes = e.dictionary.appendCodes(e.codes, texts, nulls)
	}
}

func (e *textEncoder) addCodes(source *batch.Dict, codes []uint32, nulls []bool) {
	if source != e.source {
		e.source, e.recode = source, e.recode[:0]
	}
	e.recode = append(e.recode, make([]int32, len(source.Values)-len(e.recode))...)
	for i, code := range codes {
		if nulls[i] {
			continue
		}
		if e.recode[code] == 0 {
			e.recode[code] = e.dictionary.code(source.Values[code], hashText(source.Values[code])) + 1
		}
		e.codes = append(e.codes, e.recode[code]-1)
	}
}

func (e *textEncoder) full() bool {
	if e.isPlain {
		return len(e.plain) >= pageBytes
	}
	return len(e.dictionary.plain) >= dictionaryBytes
}

func (e *textEncoder) appendPage(page []byte, work *workspace) ([]byte, format.Encoding, error) {
	codes := e.codes
	e.codes = e.codes[:0]
	switch {
	case len(codes) == 0:
		e.bounds.include(e.plain)
		page, e.plain = append(page, e.plain...), e.plain[:0]
		return page, format.Plain, nil
	case e.coded == 0 && mostlyDistinct(e.dictionary.count, len(codes)):
		values := e.dictionary.values()
		for _, code := range codes {
			page = appendPlainText(page, values[code])
		}
		e.bounds.include(e.dictionary.plain)
		e.dictionary.reset()
		e.isPlain = true
		return page, format.Plain, nil
	}
	e.coded += len(codes)
	e.isPlain = e.full()
	return work.appendCodes(page, codes, e.dictionary.count)
}

// mostlyDistinct reports whether a chunk's first page repeats too little to be worth a dictionary.
func mostlyDistinct(distinct, values int) bool { return distinct > values*7/8 }

func (e *textEncoder) finish(statistics *format.Statistics) ([]byte, int) {
	dictionary, count := e.dictionary.plain, e.dictionary.count
	e.bounds.include(dictionary)
	if b := e.bounds; b.found && len(b.low) <= boundBytes && len(b.high) <= boundBytes {
		statistics.MinValue, statistics.MaxValue = append([]byte{}, b.low...), append([]byte{}, b.high...)
	}
	e.dictionary.reset()
	e.coded, e.source, e.isPlain, e.bounds = 0, nil, false, textBounds{}
	return dictionary, count
}

func (e *textEncoder) size() int {
	d := &e.dictionary
	return cap(e.plain) + cap(d.plain) + 4*(cap(e.codes)+cap(e.recode)) + 8*cap(d.slots)
}

func appendPlainText(plain []byte, text string) []byte {
	return append(binary.LittleEndian.AppendUint32(plain, uint32(len(text))), text...)
}

type textBounds struct {
	low, high []byte
	found     bool
}

// include widens the bounds to values in the plain encoding.
func (b *textBounds) include(plain []byte) {
	for len(plain) > 0 {
		end := 4 + binary.LittleEndian.Uint32(plain)
		text := batch.View(plain[4:end])
		if !b.found || text < batch.View(b.low) {
			b.low = append(b.low[:0], text...)
		}
		if !b.found || text > batch.View(b.high) {
			b.high = append(b.high[:0], text...)
		}
		b.found, plain = true, plain[end:]
	}
}
