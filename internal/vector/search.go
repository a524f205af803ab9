package vector

import (
	"strings"

	"logkiln/internal/batch"
)

// searchKernels are the loops that look for something in each of many texts.
type searchKernels struct {
	find       func(into []int32, texts []string, c byte)
	mayContain func(into []int32, texts []string, rows []int32, literal string) (count int)
}

var (
	plainSearches = searchKernels{findPlain, mayContainPlain}
	searchKernel  = fastestSearches()
)

// Find lists where a byte first is in each text, or the text's length, reusing into.
func Find(texts []string, c byte, into []int32) []int32 {
	into = batch.Resized(into, len(texts))
	searchKernel.find(into, texts, c)
	return into
}

func findPlain(into []int32, texts []string, c byte) {
	for i, text := range texts {
		into[i] = int32(min(uint(strings.IndexByte(text, c)), uint(len(text))))
	}
}

// MayContain lists the rows whose texts contain a literal that is not empty, and perhaps others of
// the rows, reusing into.
func MayContain(texts []string, rows []int32, literal string, into []int32) []int32 {
	into = batch.Resized(into, len(rows))
	return into[:searchKernel.mayContain(into, texts, rows, literal)]
}

// mayContainPlain rules out nothing, which would cost as much as the caller's own search.
func mayContainPlain(into []int32, _ []string, rows []int32, _ string) (count int) {
	return copy(into, rows)
}
