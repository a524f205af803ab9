package parquet

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/compress/brotli"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// pageSlack is spare capacity after a page, which lets decoders use their fast loops to its end.
const pageSlack = 64

var (
	gzipCodec   gzip.Codec
	brotliCodec brotli.Codec
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		// The only errors are for invalid options.
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
		return decoder
	})
)

// decompress returns the size bytes that data stands for, in buffer where they fit.
func decompress(codec format.CompressionCodec, buffer, data []byte, size int) (page []byte, err error) {
	buffer = slices.Grow(buffer[:0], size+pageSlack)
	if size == 0 {
		return buffer, nil
	}
	switch codec {
	case format.Uncompressed:
		page = buffer[:copy(buffer[:size], data)]
	case format.Zstd:
		page, err = zstdDecoder().DecodeAll(data, buffer)
	case format.Snappy:
		if stated, _ := s2.DecodedLen(data); stated == size {
			page, err = s2.Decode(buffer, data)
		}
	case format.Gzip:
		page, err = gzipCodec.Decode(buffer, data)
	case format.Brotli:
		page, err = brotliCodec.Decode(buffer, data)
	case format.Lz4, format.Lz4Raw:
		// Under the older name, writers disagree on whether the blocks have Hadoop's frames.
		if page = buffer[:size]; codec == format.Lz4Raw || !readHadoopLZ4(page, data) {
			var n int
			n, err = lz4.UncompressBlock(data, page)
			page = page[:n]
		}
	default:
		return nil, fmt.Errorf("the Parquet compression %s is not supported; write the file with zstd, snappy or gzip", codec)
	}
	if err != nil || len(page) != size {
		return nil, damaged("a page is not valid %s", codec)
	}
	return page, nil
}

// readHadoopLZ4 fills page from frames that each state their size, then hold blocks that state theirs.
func readHadoopLZ4(page, data []byte) bool {
	for left := 0; len(data) >= 4; {
		size := int(binary.BigEndian.Uint32(data))
		if data = data[4:]; left == 0 {
			left = size
			continue
		}
		if size > len(data) {
			return false
		}
		n, err := lz4.UncompressBlock(data[:size], page)
		if err != nil {
			return false
		}
		page, data, left = page[n:], data[size:], left-n
	}
	return len(page) == 0
}
