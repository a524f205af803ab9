package vector

import (
	"slices"

	"logkiln/internal/batch"
)

// joinSlack is the room that the join kernel needs after a string, since it stores whole vectors.
const joinSlack = 32

// Strand is one column of the rows that Join writes. The kernel relies on this layout.
type Strand struct {
	Texts []string
	// After follows each text.
	After byte
}

// Join appends the first rows of the strands, of which there is at least one, row by row.
func Join(dst []byte, strands []Strand, rows int) []byte {
	for i := range strands {
		_ = strands[i].Texts[:rows:len(strands[i].Texts)] // the kernel checks no bounds
	}
	for row := 0; ; {
		var size int
		size, row = stringKernel.join(dst[len(dst):cap(dst)], strands, row, rows)
		if dst = dst[:len(dst)+size]; row == rows {
			return dst
		}
		need := joinSlack
		for i := range strands {
			need += len(strands[i].Texts[row]) + 1
		}
		dst = slices.Grow(dst, max(need, len(dst)))
	}
}

// Holding lists the texts that hold a byte of the set, reusing into.
func (s *Set) Holding(texts []string, into []int32) []int32 {
	into = batch.Resized(into, len(texts))
	return into[:stringKernel.holding(into, texts, s)]
}

// stringKernels are the loops over many short strings.
type stringKernels struct {
	// join writes whole rows, from the given one on, while there is room for them and joinSlack.
	join    func(dst []byte, strands []Strand, row, rows int) (size, next int)
	holding func(into []int32, texts []string, set *Set) (count int)
}

var (
	plainStrings = stringKernels{joinPlain, holdingPlain}
	stringKernel = fastestStrings()
)

func joinPlain(dst []byte, strands []Strand, row, rows int) (size, next int) {
	for ; row < rows; row++ {
		at := size
		for i := range strands {
			text := strands[i].Texts[row]
			if at+len(text)+joinSlack > len(dst) {
				return size, row
			}
			at += copy(dst[at:], text)
			dst[at] = strands[i].After
			at++
		}
		size = at
	}
	return size, row
}

func holdingPlain(into []int32, texts []string, set *Set) (count int) {
	for i, text := range texts {
		var found byte
		for _, c := range []byte(text) {
			found |= set.has[c]
		}
		into[count] = int32(i)
		count += int(found)
	}
	return count
}
