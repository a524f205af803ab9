package derive

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"logkiln/internal/batch"
	"logkiln/internal/suggest"
)

// decoded undoes the way that a server wrote bytes: %20 (url), #20 (hash, HAProxy's) or + for
// a space (plus, IIS's).
func decoded(text *node, name string) (*node, error) {
	mark, known := map[string]byte{"url": '%', "hash": '#', "plus": '+'}[name]
	if !known {
		return nil, &suggest.UnknownError{Kind: "decoding", Name: name, Known: []string{"hash", "plus", "url"}}
	}
	return cutOf(text, func(e *Evaluator) cutter {
		return func(text string) (string, bool) {
			if strings.IndexByte(text, mark) < 0 {
				return text, true
			}
			plain := e.arena.Keep(appendDecoded(e.arena.Reserve(len(text)), text, mark))
			if !utf8.ValidString(plain) {
				plain = batch.View(batch.AppendValid(nil, plain))
			}
			return plain, true
		}
	}), nil
}

func appendDecoded(dst []byte, text string, mark byte) []byte {
	for {
		at := strings.IndexByte(text, mark)
		if at < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:at]...), text[at+1:]
		if mark == '+' {
			dst = append(dst, ' ')
		} else if code, err := strconv.ParseUint(text[:min(2, len(text))], 16, 8); err == nil && len(text) >= 2 {
			dst, text = append(dst, byte(code)), text[2:]
		} else {
			dst = append(dst, mark)
		}
	}
}
