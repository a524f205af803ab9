package parquet

import (
	"hash/crc32"
	"math"
	"math/bits"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

// chunkReader reads one column chunk, a page at a time.
type chunkReader struct {
	leaf  *node
	typ   batch.Type // that the values are wanted as
	walls *clock.Clock
	codec format.CompressionCodec
	rest  []byte // the pages to come
	// unread counts the chunk's values in those pages, NULLs included.
	unread int64

	dictionary values
	dict       *batch.Dict

	page                     []byte
	left                     int // values in the page, NULLs included
	repetitions, definitions runReader
	isCoded                  bool
	codes                    runReader
	plain                    values
	nextPlain                int

	levels  []uint32
	notUTF8 int64
}

// fill makes sure that the current page has values left, unless the chunk has ended.
func (c *chunkReader) fill() error {
	for c.left == 0 && c.unread > 0 {
		var header format.PageHeader
		n, err := decodeThrift(c.rest, &header)
		end := n + int(header.CompressedPageSize)
		if err != nil || end < n || end > len(c.rest) || header.UncompressedPageSize < 0 {
			return damaged("a page's header cannot be read")
		}
		data := c.rest[n:end]
		if c.rest = c.rest[end:]; header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(data) {
			return damaged("a page does not match its checksum")
		}
		switch size := int(header.UncompressedPageSize); header.Type {
		case format.DictionaryPage:
			err = c.readDictionary(data, size, int(header.DictionaryPageHeader.V.NumValues))
		case format.DataPage:
			err = c.readPage(&header.DataPageHeader.V, data, size)
		case format.DataPageV2:
			err = c.readPageV2(&header.DataPageHeaderV2.V, data, size)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *chunkReader) readDictionary(data []byte, size, count int) error {
	// Consumers may still know the last dictionary's text, so this one gets memory of its own.
	page, err := decompress(c.codec, nil, data, size)
	if err != nil {
		return err
	}
	c.dictionary = values{Column: batch.Column{Int: c.dictionary.Int, Float: c.dictionary.Float}}
	if err := c.decode(&c.dictionary, format.Plain, page, count); err != nil {
		return err
	}
	if c.dict = nil; len(c.dictionary.Text) > 0 {
		c.dict = &batch.Dict{Values: c.dictionary.Text}
	}
	return nil
}

func (c *chunkReader) readPage(header *format.DataPageHeader, data []byte, size int) (err error) {
	if c.page, err = decompress(c.codec, c.page, data, size); err != nil {
		return err
	}
	data = c.page
	var levels [2][]byte
	encodings := [2]format.Encoding{header.RepetitionLevelEncoding, header.DefinitionLevelEncoding}
	for i, highest := range [2]uint32{c.leaf.repetition, c.leaf.definition} {
		if highest == 0 {
			continue
		}
		var ok bool
		if levels[i], data, ok = cutPrefixed(data); !ok || encodings[i] != format.RLE {
			return damaged("a page's levels cannot be read")
		}
	}
	return c.beginPage(levels[0], levels[1], header.Encoding, data, int(header.NumValues))
}

func (c *chunkReader) readPageV2(header *format.DataPageHeaderV2, data []byte, size int) (err error) {
	middle := int(header.RepetitionLevelsByteLength)
	end := middle + int(header.DefinitionLevelsByteLength)
	if middle < 0 || end < middle || end > min(len(data), size) {
		return damaged("a page's levels cannot be read")
	}
	codec := c.codec
	if isCompressed, isStated := header.IsCompressed.Get(); isStated && !isCompressed {
		codec = format.Uncompressed
	}
	if c.page, err = decompress(codec, c.page, data[end:], size-end); err != nil {
		return err
	}
	return c.beginPage(data[:middle], data[middle:end], header.Encoding, c.page, int(header.NumValues))
}

func (c *chunkReader) beginPage(repetitions, definitions []byte, encoding format.Encoding, data []byte, count int) error {
	if count < 0 || int64(count) > c.unread {
		return damaged("a page has more values than its column")
	}
	c.left, c.unread = count, c.unread-int64(count)
	c.repetitions = runReader{data: repetitions, width: bits.Len32(c.leaf.repetition)}
	c.definitions = runReader{data: definitions, width: bits.Len32(c.leaf.definition)}
	//nolint:staticcheck // Spark and DuckDB still write the older name.
	if c.isCoded = encoding == format.RLEDictionary || encoding == format.PlainDictionary; c.isCoded {
		if c.codes = (runReader{}); len(data) > 0 {
			c.codes = runReader{data: data[1:], width: int(data[0])}
		}
		return nil
	}
	present := 0
	for ahead, left := c.definitions, count; left > 0; left -= batchRows {
		n, err := c.readDefinitions(&ahead, min(left, batchRows))
		if err != nil {
			return err
		}
		present += n
	}
	c.nextPlain = 0
	return c.decode(&c.plain, encoding, data, present)
}

// readDefinitions returns how many of the next count values are present. Unless that is all of
// them, it leaves their levels in c.levels.
func (c *chunkReader) readDefinitions(from *runReader, count int) (present int, err error) {
	highest := c.leaf.definition
	if highest == 0 || from.skipRepeats(highest, count) {
		return count, nil
	}
	c.levels = batch.Resized(c.levels, count)
	err = from.read(c.levels)
	for _, level := range c.levels {
		if level == highest {
			present++
		}
	}
	return present, err
}

// decode reads stored values and gives them the type that is wanted.
func (c *chunkReader) decode(v *values, encoding format.Encoding, data []byte, count int) error {
	if err := v.read(c.leaf.SchemaElement, encoding, data, count); err != nil {
		return err
	}
	switch {
	case c.leaf.convert != nil:
		c.leaf.convert(v)
	case c.leaf.typ == batch.Text:
		for i, text := range v.Text {
			if !utf8.ValidString(text) {
				v.Text[i] = v.arena.Keep(batch.AppendValid(v.arena.Reserve(4*len(text)), text))
				c.notUTF8++
			}
		}
	}
	if c.leaf.isWall {
		v.Int = mapped(v.Int, v.Int, c.walls.Instant)
	}
	switch c.typ {
	case c.leaf.typ:
	case batch.Text:
		intsAsText(func(dst []byte, n int64) []byte { return strconv.AppendInt(dst, n, 10) }).convert(v)
	case batch.Float:
		v.Float = widened(v.Float, v.Int)
	case batch.Duration:
		v.Int = mapped(v.Int, v.Float, func(seconds float64) int64 { return int64(math.Round(seconds * float64(time.Second))) })
	}
	return nil
}

// read makes out the page's next rows. They are valid until the next fill.
func (c *chunkReader) read(out *batch.Column, rows int) error {
	present, err := c.readDefinitions(&c.definitions, rows)
	if err != nil {
		return err
	}
	out.Resize(rows)
	if err := c.readValues(out, present); err != nil {
		return err
	}
	if c.left -= rows; present == rows {
		return nil
	}
	for i, level := range c.levels {
		out.Null[i] = level != c.leaf.definition
	}
	switch out.Type {
	case batch.Text:
		spread(out.Text, out.Null, present)
	case batch.Float:
		spread(out.Float, out.Null, present)
	default:
		spread(out.Int, out.Null, present)
	}
	if out.Dict != nil {
		spread(out.Codes, out.Null, present)
	}
	return nil
}

// readValues puts the page's next count values at the start of out.
func (c *chunkReader) readValues(out *batch.Column, count int) error {
	from := &c.plain
	var codes []uint32
	if c.isCoded {
		out.Codes = batch.Resized(out.Codes, len(out.Null))
		from, codes = &c.dictionary, out.Codes[:count]
		if err := c.codes.read(codes); err != nil {
			return err
		}
	}
	var ok bool
	switch out.Type {
	case batch.Text:
		if ok = take(out.Text[:count], from.Text, codes, c.nextPlain); c.isCoded {
			out.Dict = c.dict
		}
	case batch.Float:
		ok = take(out.Float[:count], from.Float, codes, c.nextPlain)
	default:
		ok = take(out.Int[:count], from.Int, codes, c.nextPlain)
	}
	if c.nextPlain += count; !ok {
		return damaged("a page refers to a value that it does not have")
	}
	return nil
}

// take fills into with the values at the codes or, without codes, with those from start on.
func take[T any](into, from []T, codes []uint32, start int) bool {
	if len(codes) == 0 {
		return copy(into, from[min(start, len(from)):]) == len(into)
	}
	into = into[:len(codes)]
	for i, code := range codes {
		if int(code) >= len(from) {
			return false
		}
		into[i] = from[code]
	}
	return true
}

// spread moves the first count values to the rows that are not NULL, and zeroes the others.
func spread[T any](values []T, nulls []bool, count int) {
	var zero T
	for row := len(nulls) - 1; row >= count; row-- {
		if nulls[row] {
			values[row] = zero
		} else {
			count--
			values[row] = values[count]
		}
	}
}
