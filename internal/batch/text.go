package batch

import "unicode/utf8"

// AppendValid appends text with each byte that is not UTF-8 as \xNN, which makes it fit for a batch.
func AppendValid(dst []byte, text string) []byte {
	const hex = "0123456789ABCDEF"
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			dst = append(dst, '\\', 'x', hex[text[0]>>4], hex[text[0]&15])
		} else {
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}
