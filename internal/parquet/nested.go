package parquet

import (
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

// nestedReader puts lists and maps together again from their leaves' levels, as JSON text.
type nestedReader struct {
	root    *node
	cursors []cursor // one a leaf
	shown   *clock.Clock
	arena   batch.Arena
	text    []byte
	err     error
}

// cursor stands on one value of a leaf.
type cursor struct {
	*chunkReader
	repetition, definition [1]uint32
	value                  batch.Column
	hasEnded               bool
}

func (r *nestedReader) begin(root *node, chunks []*chunkReader) {
	r.root, r.cursors, r.err = root, make([]cursor, len(chunks)), nil
	for i, chunk := range chunks {
		r.cursors[i] = cursor{chunkReader: chunk, value: batch.Column{Type: chunk.typ}}
	}
	r.skip(root)
}

func (c *cursor) advance() error {
	if c.hasEnded {
		return errShortPage
	}
	err := c.fill()
	c.repetition[0], c.definition[0] = 0, 0
	if c.hasEnded = c.left == 0; err != nil || c.hasEnded {
		return err
	}
	c.left--
	if c.leaf.repetition > 0 {
		err = c.repetitions.read(c.repetition[:])
	}
	if err == nil {
		err = c.definitions.read(c.definition[:])
	}
	if err != nil || c.definition[0] != c.leaf.definition {
		return err
	}
	c.value.Resize(1)
	return c.readValues(&c.value, 1)
}

func (r *nestedReader) cursor(n *node) *cursor { return &r.cursors[n.firstLeaf-r.root.firstLeaf] }

// skip moves each leaf of the node on by one value.
func (r *nestedReader) skip(n *node) {
	for _, leaf := range n.leaves {
		if r.err == nil {
			r.err = r.cursor(leaf).advance()
		}
	}
}

func (r *nestedReader) read(out *batch.Column, rows int) error {
	out.Resize(rows)
	r.arena.Reset()
	for row := 0; row < rows && r.err == nil; row++ {
		r.text = r.text[:0]
		if r.appendNode(r.root); string(r.text) == "null" {
			out.SetNull(row)
		} else {
			out.Text[row] = r.arena.Keep(append(r.arena.Reserve(len(r.text)), r.text...))
		}
	}
	return r.err
}

func (r *nestedReader) appendNode(n *node) {
	switch {
	case n.isRepeated():
		r.appendRepeats(n, "[]", r.appendPresent)
	case r.cursor(n).definition[0] < n.definition:
		r.skip(n)
		r.text = append(r.text, "null"...)
	default:
		r.appendPresent(n)
	}
}

func (r *nestedReader) appendRepeats(n *node, brackets string, appendOne func(*node)) {
	r.text = append(r.text, brackets[0])
	if first := r.cursor(n); first.definition[0] < n.definition {
		r.skip(n)
	} else {
		for appendOne(n); r.err == nil && first.repetition[0] == n.repetition; appendOne(n) {
			r.text = append(r.text, ',')
		}
	}
	r.text = append(r.text, brackets[1])
}

func (r *nestedReader) appendPresent(n *node) {
	switch {
	case r.err != nil:
	case n.isLeaf():
		r.appendValue(&r.cursor(n).value)
		r.skip(n)
	case !n.wraps():
		separator := byte('{')
		for _, child := range n.children {
			r.text, _ = jsontext.AppendQuote(append(r.text, separator), child.Name)
			r.text, separator = append(r.text, ':'), ','
			r.appendNode(child)
		}
		r.text = append(r.text, '}')
	default:
		// Older writers repeat the element itself, under these names, with no group around it.
		switch repeated := n.children[0]; {
		case n.isMap() && len(repeated.children) == 2:
			r.appendRepeats(repeated, "{}", r.appendEntry)
		case len(repeated.children) == 1 && repeated.Name != "array" && !strings.HasSuffix(repeated.Name, "_tuple"):
			r.appendRepeats(repeated, "[]", func(n *node) { r.appendNode(n.children[0]) })
		default:
			r.appendNode(repeated)
		}
	}
}

func (r *nestedReader) appendEntry(entry *node) {
	start := len(r.text)
	if r.appendNode(entry.children[0]); r.err == nil && r.text[start] != '"' {
		r.text, _ = jsontext.AppendQuote(r.text[:start], string(r.text[start:]))
	}
	r.text = append(r.text, ':')
	r.appendNode(entry.children[1])
}

func (r *nestedReader) appendValue(value *batch.Column) {
	switch value.Type {
	case batch.Text:
		r.text, _ = jsontext.AppendQuote(r.text, value.Text[0])
	case batch.Float:
		if f := value.Float[0]; math.IsNaN(f) || math.IsInf(f, 0) {
			r.text = strconv.AppendQuote(r.text, strconv.FormatFloat(f, 'g', -1, 64))
		} else {
			r.text = strconv.AppendFloat(r.text, f, 'g', -1, 64)
		}
	case batch.Bool:
		r.text = strconv.AppendBool(r.text, value.Int[0] != 0)
	case batch.Time:
		r.text = append(r.shown.AppendRFC3339(append(r.text, '"'), value.Int[0]), '"')
	case batch.Date:
		r.text = append(r.shown.AppendDay(append(r.text, '"'), value.Int[0]), '"')
	case batch.Duration:
		r.text = clock.AppendSeconds(r.text, value.Int[0])
	default:
		r.text = strconv.AppendInt(r.text, value.Int[0], 10)
	}
}
