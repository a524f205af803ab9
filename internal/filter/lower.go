package filter

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"logkiln/internal/batch"
)

// appendLower is strings.ToLower into a buffer, eight ASCII bytes at a time.
func appendLower(dst []byte, text string) []byte {
	const ones, top = 0x0101010101010101, 0x8080808080808080
	for len(text) >= 8 {
		eight := binary.LittleEndian.Uint64(batch.Bytes(text))
		if eight&top != 0 {
			break
		}
		capitals := (eight + (0x80-'A')*ones) &^ (eight + (0x7f-'Z')*ones) & top
		dst, text = binary.LittleEndian.AppendUint64(dst, eight|capitals>>2), text[8:]
	}
	for _, r := range text {
		dst = utf8.AppendRune(dst, unicode.ToLower(r))
	}
	return dst
}
