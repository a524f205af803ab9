package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
)

const (
	// MaxLineBytes is the longest line that is parsed, and so about the most that a reader holds.
	MaxLineBytes = 16 << 20
	// ChunkBytes keeps a chunk and the columns made from it within a core's own cache.
	ChunkBytes = 256 << 10
	// excerptBytes is how much is kept of a line that is too long.
	excerptBytes = 1 << 10
	// usualLineBytes is read at a time in search of where a split's first line begins.
	usualLineBytes = 1 << 10
	// spareBytes is room after a chunk, so that parsers may load whole words at its end.
	spareBytes = 64
)

// Chunk is whole lines. The last ends in a newline even where the file's does not.
type Chunk struct {
	Text []byte
	// TooLong says that Text is only the beginning of one line that is past the limit.
	TooLong bool
	// Unfinished says that Text is the last line, which has no newline in the file, or the last
	// record, whose quotes are still open. GotNewline says the former.
	Unfinished, GotNewline bool
	// Header is the line that names the columns, in files where that can change.
	Header string
}

// Framer cuts the chunks of files in which a line cannot be read without those before it.
type Framer interface {
	// Cut is given whole lines. It returns how many bytes make the next chunk, or 0 to see more,
	// which it may not ask if last is set, and the header that holds for that chunk.
	Cut(text []byte, last bool) (n int, header string)
}

// Chunker cuts content into chunks.
type Chunker struct {
	from   io.ReadCloser
	size   int
	framer Framer
	// Offset is where the next chunk begins.
	Offset int64
	stop   int64 // lines that begin here or later are left to the next split
	carry  []byte
	atEnd  bool
}

// NewChunker reads all of content, which begins at offset, in chunks of about size bytes.
// The framer may be nil.
func NewChunker(content io.ReadCloser, offset int64, size int, framer Framer) *Chunker {
	return &Chunker{from: content, size: size, framer: framer, Offset: offset, stop: ToEnd}
}

// OpenSplit reads the lines that begin in [start, stop) of a file that is not packed, the last
// of which ends at end at the latest. Start may be within a line.
func (f *File) OpenSplit(ctx context.Context, start, stop, end int64, size int) (*Chunker, error) {
	// From one byte earlier, a line that begins exactly at start is not taken for the tail of another.
	from := max(start-1, 0)
	content, err := f.openPlain(ctx, from, stop+overrunBytes, end, nil)
	if err != nil {
		return nil, err
	}
	c := &Chunker{from: content, size: size, Offset: from, stop: stop}
	if start > 0 {
		if _, err := c.skipLine(make([]byte, min(size, usualLineBytes), usualLineBytes+spareBytes), stop); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

// Close closes the content.
func (c *Chunker) Close() error { return c.from.Close() }

// Next returns the next chunk, reusing buffer, or io.EOF.
func (c *Chunker) Next(buffer []byte) (Chunk, error) {
	if c.Offset >= c.stop {
		return Chunk{}, io.EOF
	}
	// Reading stops soon after the split does.
	stop := c.stop - c.Offset
	step := int(min(int64(c.size), min(stop, ChunkBytes)+usualLineBytes))
	text := append(slices.Grow(buffer[:0], step+spareBytes), c.carry...)
	whole := 0 // bytes up to the last newline
	for searched := 0; ; searched, step = len(text), c.size {
		var err error
		if text, err = c.read(text, step); err != nil {
			return Chunk{}, err
		}
		if searched == 0 && len(text) > 0 && text[0] == 0 {
			// A log that was truncated under its writer begins with a hole of NULs.
			rest := bytes.TrimLeft(text, "\x00")
			c.Offset += int64(len(text) - len(rest))
			stop = max(c.stop-c.Offset, 1)
			text = append(text[:0], rest...)
		}
		if last := bytes.LastIndexByte(text[searched:], '\n'); last >= 0 {
			whole = searched + last + 1
		}
		if len(text) > MaxLineBytes && bytes.IndexByte(text[:MaxLineBytes+1], '\n') < 0 {
			return c.skipLongLine(text)
		}
		length := len(text)
		n, header := c.cut(text[:whole], stop, length > MaxLineBytes)
		isUnfinished := n == 0 && c.atEnd
		if isUnfinished {
			if whole < length {
				text = append(text, '\n')
			}
			n, header = c.cut(text, stop, true)
		}
		if n > 0 {
			c.carry = append(c.carry[:0], text[min(n, length):length]...)
			c.Offset += int64(min(n, length))
			return Chunk{Text: text[:n], Header: header, Unfinished: isUnfinished, GotNewline: n > length}, nil
		}
		if c.atEnd {
			return Chunk{}, io.EOF
		}
	}
}

// cut returns how much of whole lines makes a chunk, given that none may begin at stop or later.
func (c *Chunker) cut(lines []byte, stop int64, last bool) (n int, header string) {
	if int64(len(lines)) > stop {
		lines = lines[:int(stop)+bytes.IndexByte(lines[stop-1:], '\n')]
	}
	if c.framer == nil || len(lines) == 0 {
		return len(lines), ""
	}
	return c.framer.Cut(lines, last)
}

// read appends up to a step's worth. Bytes carried over count towards the first step.
func (c *Chunker) read(text []byte, step int) ([]byte, error) {
	if c.atEnd {
		return text, nil
	}
	if len(text) < step {
		step -= len(text)
	}
	text = slices.Grow(text, step+spareBytes)
	n, err := fill(c.from, text[len(text):len(text)+step])
	if c.atEnd = errors.Is(err, io.EOF); c.atEnd {
		err = nil
	}
	return text[:len(text)+n], err
}

func (c *Chunker) skipLongLine(text []byte) (Chunk, error) {
	excerpt := append(slices.Clone(text[:excerptBytes]), '\n')
	c.Offset += MaxLineBytes
	c.carry = append(c.carry[:0], text[MaxLineBytes:]...)
	found, err := c.skipLine(text[:ChunkBytes], ToEnd)
	return Chunk{Text: excerpt, TooLong: true, Unfinished: !found, GotNewline: !found}, err
}

// skipLine drops all up to the next newline, but does not look for it past limit.
func (c *Chunker) skipLine(buffer []byte, limit int64) (found bool, err error) {
	for text := c.carry; ; {
		if i := bytes.IndexByte(text, '\n'); i >= 0 {
			c.Offset += int64(i + 1)
			c.carry = append(c.carry[:0], text[i+1:]...)
			return true, nil
		}
		c.Offset += int64(len(text))
		c.carry = c.carry[:0]
		if c.atEnd || c.Offset >= limit {
			return false, nil
		}
		if text, err = c.read(buffer[:0], len(buffer)); err != nil {
			return false, err
		}
	}
}
