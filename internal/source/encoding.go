package source

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"logkiln/internal/usage"
)

// NewDecoder returns what turns a chunk of the named encoding into UTF-8, or nil where chunks
// are UTF-8 already. It serves one goroutine.
func NewDecoder(name string) (*encoding.Decoder, error) {
	named, err := lookUpEncoding(name)
	if err != nil || named == unicode.UTF8 || isUTF16(name) {
		return nil, err
	}
	return named.NewDecoder(), nil
}

func lookUpEncoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return unicode.UTF8, nil
	}
	named, err := htmlindex.Get(name)
	if err != nil {
		return unicode.UTF8, usage.Errorf("unknown encoding %q; give one such as gbk, gb18030, big5, shift_jis, latin1 or utf-16le", name)
	}
	return named, nil
}

// isUTF16 reports whether newlines are not single bytes, so that the whole file must be decoded
// before it is cut into chunks.
func isUTF16(name string) bool { return strings.HasPrefix(EncodingName(name), "utf-16") }

// EncodingName returns one name for all the names of an encoding, and "" for UTF-8.
func EncodingName(name string) string {
	named, _ := lookUpEncoding(name)
	if canonical, _ := htmlindex.Name(named); named != unicode.UTF8 {
		return canonical
	}
	return ""
}
