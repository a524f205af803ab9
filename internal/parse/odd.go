package parse

import (
	"strings"

	"github.com/segmentio/asm/utf8"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

// checkedValueBytes is how much of a chunk can be checked for UTF-8 in the time that one value takes.
const checkedValueBytes = 512

// oddBytes marks the bytes of a chunk that may need decoding: backslashes, in a syntax that has
// escapes, and bytes past ASCII, unless the whole chunk is known to be UTF-8.
type oddBytes struct {
	vector.Marks
	index vector.Index
	// rows are those of the batch whose lines have any.
	rows []int32

	anyText, inUTF8 *vector.Set
	text            string
	// validates is set once values past ASCII have been many, and until a chunk has none or is not UTF-8.
	validates bool
	checked   int // values of the chunk
}

func newOddBytes(escapes string) oddBytes {
	backslash := `\`
	if escapes == EscapesNone {
		backslash = ""
	}
	return oddBytes{anyText: vector.NewSet(backslash + "\x80"), inUTF8: vector.NewSet(backslash)}
}

func (o *oddBytes) mark(text string) {
	set := o.anyText
	if o.validates || o.checked*checkedValueBytes > len(o.text) {
		found := utf8.Validate(batch.Bytes(text))
		if o.validates = found == utf8.UTF8; found.IsUTF8() {
			set = o.inUTF8
		}
	}
	o.text, o.checked = text, 0
	if o.Mark(batch.Bytes(text), set); o.Count > 0 {
		o.index = o.Index()
	}
}

func (o *oddBytes) findRows(lines []line) {
	if o.rows = o.rows[:0]; o.Count == 0 {
		return
	}
	for row := 0; row < len(lines); row++ {
		at := o.index.Next(lines[row].start)
		for row < len(lines) && lines[row].end <= at {
			row++
		}
		if row < len(lines) {
			o.rows = append(o.rows, int32(row))
		}
	}
}

// nextBackslash goes by the marks where those are so few that it is quicker than by the text.
func (o *oddBytes) nextBackslash(from uint32) uint32 {
	end := uint32(len(o.text))
	switch {
	case o.Count == 0:
		return end
	case o.Count > len(o.text)/512:
		return min(from+uint32(min(uint(strings.IndexByte(o.text[from:], '\\')), uint(end))), end)
	}
	for from = o.index.Next(from); from < end && o.text[from] != '\\'; {
		from = o.index.Next(from + 1)
	}
	return from
}
