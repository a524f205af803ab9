package parquet

import (
	"encoding/binary"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// effort says how a column's pages are compressed. Codes and digits seldom repeat at length, so
// zstd's search for repeats, which is most of its time, often gains nothing on them.
type effort uint8

const (
	untried effort = iota
	entropyOnly
	withRepeats
)

const (
	// trialBytes of a chunk's first page, and of its dictionary, are compressed in both ways.
	trialBytes = 8 << 10
	// The search for repeats is left out where that adds at most one byte in so many. It is slowest on a dictionary, which has
	// few and short ones, and is the lesser part of its chunk.
	worthInPages, worthInDictionary = 12, 4
	// zstdBlockBytes is the most that the format allows.
	zstdBlockBytes = 128 << 10
)

type compressor struct {
	zstd    *zstd.Encoder
	huffman huff0.Scratch
	frame   []byte
}

func newCompressor() compressor {
	// The only errors are for invalid options.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(pageBytes), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
	return compressor{zstd: encoder, huffman: huff0.Scratch{Reuse: huff0.ReusePolicyNone}}
}

// compress returns a zstd frame that is valid until the next call.
func (c *compressor) compress(page []byte, how *effort, worth int) []byte {
	if *how == untried && len(page) >= trialBytes {
		// The start of a chunk is unlike the rest, since all its codes are new.
		trial := page[len(page)-trialBytes:]
		c.frame = c.zstd.EncodeAll(trial, c.frame[:0])
		searched := len(c.frame)
		*how = withRepeats
		if c.frame = c.appendEntropyOnly(c.frame[:0], trial); len(c.frame) <= searched+searched/worth {
			*how = entropyOnly
		}
	}
	if *how == entropyOnly && len(page) > 0 {
		c.frame = c.appendEntropyOnly(c.frame[:0], page)
	} else {
		c.frame = c.zstd.EncodeAll(page, c.frame[:0])
	}
	return c.frame
}

// appendEntropyOnly appends a zstd frame (RFC 8878) whose blocks have literals and no sequences.
// The library has no level that does so.
func (c *compressor) appendEntropyOnly(frame, page []byte) []byte {
	const (
		magicAndFlags           = "\x28\xB5\x2F\xFD\xA0" // one segment, whose size follows in four bytes
		rawBlock, codedBlock    = 0, 2
		fourStreams18BitSizes   = 2 | 3<<2
		literalsHead, sequences = 5, 1
	)
	frame = binary.LittleEndian.AppendUint32(append(frame, magicAndFlags...), uint32(len(page)))
	for len(page) > 0 {
		block := page[:min(len(page), zstdBlockBytes)]
		page = page[len(block):]
		appendHead := func(kind, size int) {
			head := size<<3 | kind<<1
			if len(page) == 0 {
				head |= 1
			}
			frame = append(frame, byte(head), byte(head>>8), byte(head>>16))
		}
		coded, _, err := huff0.Compress4X(block, &c.huffman)
		size := literalsHead + len(coded) + sequences
		if err != nil || size >= len(block) {
			appendHead(rawBlock, len(block))
			frame = append(frame, block...)
			continue
		}
		appendHead(codedBlock, size)
		head := fourStreams18BitSizes | uint64(len(block))<<4 | uint64(len(coded))<<22
		frame = append(binary.LittleEndian.AppendUint32(frame, uint32(head)), byte(head>>32))
		frame = append(append(frame, coded...), 0)
	}
	return frame
}
