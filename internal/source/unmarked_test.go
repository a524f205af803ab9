package source

import (
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestUTF16WithoutAMark(t *testing.T) {
	const text = "192.0.2.1,视频\n"
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		stored, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text)
		content, _, err := unpack(strings.NewReader(stored), "")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(content); string(got) != text || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
