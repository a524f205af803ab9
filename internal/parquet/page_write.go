package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
	"sync"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// workspace is the memory that ending a page needs. Encoders share a few, to stay small.
type workspace struct {
	page, values []byte
	codes        []int32
	compressor
}

var workspaces = sync.Pool{New: func() any { return &workspace{compressor: newCompressor()} }}

// appendSealed appends a page, compressed and after its header, and counts it in its chunk's metadata.
func (w *workspace) appendSealed(pages []byte, meta *format.ColumnMetaData, header *format.PageHeader, encoding format.Encoding, page []byte, how *effort) ([]byte, error) {
	worth := worthInPages
	if header.Type == format.DictionaryPage {
		worth = worthInDictionary
	}
	compressed := w.compress(page, how, worth)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(page)), int32(len(compressed))
	header.CRC = int32(crc32.ChecksumIEEE(compressed))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), header)
	meta.TotalUncompressedSize += int64(len(head) + len(page))
	meta.TotalCompressedSize += int64(len(head) + len(compressed))
	if !slices.Contains(meta.Encoding, encoding) {
		meta.Encoding = append(meta.Encoding, encoding)
	}
	// Readers filter by the dictionary only where these counts show that every page uses it.
	i := slices.IndexFunc(meta.EncodingStats, func(s format.PageEncodingStats) bool {
		return s.PageType == header.Type && s.Encoding == encoding
	})
	if i < 0 {
		i = len(meta.EncodingStats)
		meta.EncodingStats = append(meta.EncodingStats, format.PageEncodingStats{PageType: header.Type, Encoding: encoding})
	}
	meta.EncodingStats[i].Count++
	return append(append(pages, head...), compressed...), err
}

// appendLevels appends a page's definition levels, as one run, and counts its NULLs.
// Nulls may be empty where there are none.
func appendLevels(page []byte, nulls []bool, rows int) ([]byte, int) {
	flags := unsafecast.Slice[byte](nulls)
	count := bytes.Count(flags, []byte{1})
	page = append(page, 0, 0, 0, 0)
	start := len(page)
	switch count {
	case 0:
		page = append(binary.AppendUvarint(page, uint64(rows)<<1), 1)
	case rows:
		page = append(binary.AppendUvarint(page, uint64(rows)<<1), 0)
	default:
		page = binary.AppendUvarint(page, uint64(rows+7)/8<<1|1)
		for flags = append(flags, 1, 1, 1, 1, 1, 1, 1); len(flags) >= 8; flags = flags[8:] {
			// The product has the lowest bit of each of the eight bytes in its top byte.
			page = append(page, ^byte(binary.LittleEndian.Uint64(flags)*0x0102040810204080>>56))
		}
	}
	binary.LittleEndian.PutUint32(page[start-4:], uint32(len(page)-start))
	return page, count
}

// appendCodes appends positions in a dictionary of count values.
func (w *workspace) appendCodes(page []byte, codes []int32, count int) ([]byte, format.Encoding, error) {
	width := codeWidth(count)
	var err error
	w.values, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(w.values, codes)
	return append(append(page, byte(width)), w.values...), format.RLEDictionary, err
}

// codeWidth rounds up, so that no code straddles a byte: zstd sees only what whole bytes repeat.
func codeWidth(count int) int {
	width := max(1, bits.Len(uint(count-1)))
	if width <= 8 {
		return 1 << bits.Len(uint(width-1))
	}
	return (width + 7) &^ 7
}
