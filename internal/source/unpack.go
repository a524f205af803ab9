package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// peekBytes is how much of a file shows what it is.
const peekBytes = 4 << 10

// maxZstdWindow is that of `zstd --long=31`, the largest that zstd writes.
const maxZstdWindow = 1 << 31

type compression struct {
	name   string
	magics []string
	open   func(io.Reader) (io.Reader, error)
}

var compressions = []compression{
	{"gzip", []string{"\x1f\x8b"}, func(r io.Reader) (io.Reader, error) {
		return gzip.NewReader(bufio.NewReaderSize(r, 64<<10))
	}},
	// pzstd begins with a skippable frame. One goroutine needs no Close, and leaves the cores to parsing.
	{"zstd", []string{"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"}, func(r io.Reader) (io.Reader, error) {
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxZstdWindow))
	}},
	{"bzip2", []string{"BZh"}, func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
	{"xz", []string{"\xfd7zXZ\x00"}, openXZ},
}

// notLogs are files that people give by mistake, which would otherwise be so many rejected lines.
var notLogs = []struct {
	at            int
	magic, advice string
}{
	{0, "PK\x03\x04", "is a zip archive or a workbook; unpack it, or save it as CSV"},
	{257, "ustar", "is a tar archive; unpack it first"},
	{0, "\x04\x22\x4d\x18", "is compressed with lz4; logkiln reads gzip, zstd, bzip2 and xz"},
	{0, "PAR1\x15", "is Parquet, which cannot be read from a pipe, compressed again, or together with logs"},
}

// wrapping is what stands between a file's stored bytes and its content.
type wrapping struct {
	// packed says that the two differ, and marked that the content had a byte-order mark.
	packed, marked bool
}

// unpack returns the content of stored bytes.
func unpack(stored io.Reader, encodingName string) (content io.Reader, was wrapping, err error) {
	head, content, err := peek(stored)
	for _, c := range compressions {
		for _, magic := range c.magics {
			if err != nil || was.packed || !strings.HasPrefix(head, magic) {
				continue
			}
			was.packed = true
			if content, err = c.open(content); err != nil {
				return nil, was, c.explain(err)
			}
			head, content, err = peek(explained{content, c})
		}
	}
	if err != nil {
		return nil, was, err
	}
	for _, kind := range notLogs {
		if len(head) > kind.at && strings.HasPrefix(head[kind.at:], kind.magic) {
			return nil, was, errors.New(kind.advice)
		}
	}
	if encodingName == "" {
		encodingName = unmarkedUTF16(head)
	}
	markedUTF16 := strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff")
	was.marked = markedUTF16 || strings.HasPrefix(head, "\ufeff")
	if markedUTF16 || isUTF16(encodingName) {
		named, _ := lookUpEncoding(encodingName)
		was.packed = true
		if head, content, err = peek(transform.NewReader(content, unicode.BOMOverride(named.NewDecoder()))); err != nil {
			return nil, was, err
		}
	}
	if strings.Contains(strings.TrimSuffix(head, "\r"), "\r") && !strings.Contains(head, "\n") {
		content, was.packed = crLines{content}, true
	}
	return content, was, nil
}

// unmarkedUTF16 names the encoding of a head that begins with ASCII in UTF-16, as is left when tail
// or an append drops the byte-order mark. It returns "" for any other.
func unmarkedUTF16(head string) string {
	const enough = 16
	var zeros [2]int
	for i := range min(len(head), enough) {
		if head[i] == 0 {
			zeros[i%2]++
		}
	}
	return map[[2]int]string{{0, enough / 2}: "utf-16le", {enough / 2, 0}: "utf-16be"}[zeros]
}

// peek returns the first bytes of a reader, and a reader that begins with them again.
func peek(from io.Reader) (head string, whole io.Reader, err error) {
	buffer := make([]byte, peekBytes)
	n, err := fill(from, buffer)
	if errors.Is(err, io.EOF) {
		return string(buffer[:n]), bytes.NewReader(buffer[:n]), nil
	}
	return string(buffer[:n]), io.MultiReader(bytes.NewReader(buffer[:n]), from), err
}

func (c compression) explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the %s data is cut off before its end", c.name)
	}
	return fmt.Errorf("reading %s data: %w", c.name, err)
}

type explained struct {
	from io.Reader
	as   compression
}

func (e explained) Read(into []byte) (int, error) {
	n, err := e.from.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = e.as.explain(err)
	}
	return n, err
}

// crLines reads a file whose lines end in CR alone, as Excel for Mac saves them.
type crLines struct{ from io.Reader }

func (c crLines) Read(into []byte) (int, error) {
	n, err := c.from.Read(into)
	for i, b := range into[:n] {
		if b == '\r' {
			into[i] = '\n'
		}
	}
	return n, err
}
