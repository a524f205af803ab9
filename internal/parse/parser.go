package parse

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

const (
	// maxBatchRows keeps a batch's columns in cache.
	maxBatchRows = 2048
	// maxBatchCells bounds the memory of a batch of very many columns.
	maxBatchCells = 1 << 18
)

// Options say what a parser is to give.
type Options struct {
	// Wanted are the keys that get a column, in order. ExtraKey may be among them.
	Wanted []string
	// Declared are the keys that do not go to ExtraKey.
	Declared []string
	// Observe, if set, is shown each value of an undeclared key; quoted says it is a JSON string.
	Observe func(key, value string, quoted bool)
	// Decoder, if set, reads the bytes that escapes stand for where they are not UTF-8.
	Decoder *encoding.Decoder
	// BatchRows is the most rows in a batch, or 0 for what is fastest.
	BatchRows int
}

// Parser turns chunks into batches. It serves one goroutine.
type Parser struct {
	// Batch has a text column for each wanted key. It is valid until the next call of Next.
	Batch batch.Batch
	// Rejects are the lines of this batch that are not rows.
	Rejects []Reject
	// Lines counts the chunk's lines, and Skipped those so far that are blank, comments,
	// headers, or the later lines of a record.
	Lines, Skipped int
	// NotUTF8 counts the chunk's values so far in which bytes became the text \xNN.
	NotUTF8 int
	// Undeclared lists keys that JSON or logfmt rows had and the format does not declare.
	Undeclared []string

	spec    *Spec
	layout  Layout
	options Options
	syntax  syntax

	text     string
	header   string
	newlines vector.Marks
	joined   []uint32 // newlines within records
	ends     []uint32
	pending  []line
	lines    []line
	rows     []line

	wanted  []*cell // nil at the place of ExtraKey
	extras  []*cell // undeclared keys that are known before a line is read
	discard *cell
	others  []other
	object  []byte
	cleaner
	lineRules
}

// span is a value's place in the chunk.
type span struct{ start, end uint32 }

// absent is the span of a key that a line does not have.
var absent = span{1, 0}

// cell holds one key's span for each row of a batch.
type cell struct {
	key   string
	spans []span
}

// Reject is a line of the wrong shape.
type Reject struct {
	// Line counts from 0 within the chunk.
	Line int
	Text string
	// At is how many bytes of Text matched.
	At int

	failure
}

// failure is worded only on demand, since detection has many and reads few.
type failure struct {
	why   string // "" for success; it has a %d where count is not 0
	count int
	at    uint32
}

// Reason says why the line is rejected.
func (r Reject) Reason() string {
	if r.count != 0 {
		return fmt.Sprintf(r.why, r.count)
	}
	if r.At == 0 {
		return r.why
	}
	return fmt.Sprintf("%s at column %d", r.why, r.At+1)
}

// New returns a parser for files of a checked spec and a layout from Sniff.
func New(spec *Spec, layout Layout, options Options) (*Parser, error) {
	cells := len(options.Wanted) + len(layout.Columns) + 1
	options.BatchRows = cmp.Or(options.BatchRows, min(maxBatchRows, max(maxBatchCells/cells, 1)))
	p := &Parser{spec: spec, layout: layout, options: options}
	p.discard = p.newCell("")
	for _, key := range options.Wanted {
		p.Batch.Columns = append(p.Batch.Columns, &batch.Column{Type: batch.Text})
		if key == ExtraKey {
			p.wanted = append(p.wanted, nil)
		} else {
			p.wanted = append(p.wanted, p.newCell(key))
		}
	}
	p.setCleaner()
	p.setLineRules()
	var err error
	p.syntax, err = syntaxes[spec.Syntax](p)
	return p, err
}

func (p *Parser) newCell(key string) *cell {
	return &cell{key: key, spans: make([]span, p.options.BatchRows)}
}

// wantedCell returns the cell of a wanted key, or nil.
func (p *Parser) wantedCell(key string) *cell {
	if i := slices.Index(p.options.Wanted, key); i >= 0 {
		return p.wanted[i]
	}
	return nil
}

// cellOf returns where a key's values go: to a column, to ExtraKey, or nowhere.
func (p *Parser) cellOf(key string) *cell {
	if wanted := p.wantedCell(key); wanted != nil {
		return wanted
	}
	if !p.keepsUndeclared() || slices.Contains(p.options.Declared, key) {
		return p.discard
	}
	i := slices.IndexFunc(p.extras, func(c *cell) bool { return c.key == key })
	if i < 0 {
		i, p.extras = len(p.extras), append(p.extras, p.newCell(key))
	}
	return p.extras[i]
}

func (p *Parser) keepsUndeclared() bool {
	return p.options.Observe != nil || slices.Contains(p.wanted, nil)
}

// Reset begins a chunk of whole lines, which must not change while it is parsed.
func (p *Parser) Reset(chunk []byte, header string) {
	// Literals are compared a word at a time, which may reach past the last line.
	p.text, p.header = batch.View(slices.Grow(chunk, 2*wordBytes)), header
	p.Skipped, p.NotUTF8 = 0, 0
	p.newlines.Mark(chunk, newlineSet)
	p.Lines, p.joined = p.newlines.Count, p.joined[:0]
	p.odd.mark(p.text)
	p.syntax.prepare()
	p.findLines()
}

const wordBytes = 8

// wordAt returns eight bytes of the chunk, or of the room that Reset leaves after it.
func wordAt(text string, at uint32) uint64 {
	return binary.LittleEndian.Uint64((*[wordBytes]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))[:])
}

// byteAt is text[at] for a position that is known to be in the chunk.
func byteAt(text string, at uint32) byte {
	return *(*byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))
}

// wordOf returns the word with which some text begins, and the mask of the bytes that it has.
func wordOf(text string) (word, mask uint64) {
	var first [wordBytes]byte
	length := copy(first[:], text)
	return binary.LittleEndian.Uint64(first[:]), 1<<(8*length) - 1
}

// Next parses the next batch of the chunk, and reports whether there was one.
func (p *Parser) Next() bool {
	if len(p.pending) == 0 {
		return false
	}
	lines := p.pending[:min(len(p.pending), p.options.BatchRows)]
	p.pending = p.pending[len(lines):]
	p.rows, p.Rejects, p.others = lines[:0], p.Rejects[:0], p.others[:0]
	p.arena.Reset()
	p.syntax.split(lines)
	p.Batch.Rows = len(p.rows)
	p.odd.findRows(p.rows)
	for i, wanted := range p.wanted {
		if wanted == nil {
			p.fillExtra(p.Batch.Columns[i])
		} else {
			p.fill(p.Batch.Columns[i], wanted.spans[:len(p.rows)])
		}
	}
	if p.options.Observe != nil {
		p.observe()
	}
	return true
}

// Line returns the number within the chunk, from 0, and the text of a row of the batch.
func (p *Parser) Line(row int) (number int, text string) {
	l := p.rows[row]
	return int(l.number), p.text[l.start:l.end]
}

// lineMatcher is a syntax that reads a line at a time.
type lineMatcher interface {
	// match sets the spans of the keys that the line has.
	match(l line, row int) failure
}

// splitEach is the split of a lineMatcher.
func (p *Parser) splitEach(lines []line, matcher lineMatcher) {
	p.clearRows(0, len(lines))
	for _, l := range lines {
		row := len(p.rows)
		if failed := matcher.match(l, row); failed.why == "" {
			p.rows = append(p.rows, l)
		} else {
			p.clearRows(row, row+1)
			p.reject(l, failed)
		}
	}
}

var allAbsent = func() (spans [maxBatchRows]span) {
	for i := range spans {
		spans[i] = absent
	}
	return spans
}()

func (p *Parser) clearRows(from, to int) {
	for _, cells := range [][]*cell{p.wanted, p.extras} {
		for _, c := range cells {
			if c != nil {
				copy(c.spans[from:to], allAbsent[:])
			}
		}
	}
	for len(p.others) > 0 && p.others[len(p.others)-1].row >= from {
		p.others = p.others[:len(p.others)-1]
	}
}

func (p *Parser) reject(l line, failed failure) {
	text := p.text[l.start:l.end]
	if strings.HasPrefix(text, "#") {
		p.Skipped++
		return
	}
	at := min(max(failed.at, l.start), l.end) - l.start
	p.Rejects = append(p.Rejects, Reject{Line: int(l.number), Text: text, At: int(at), failure: failed})
}
