package vector

import (
	"encoding/binary"
	"hash/maphash"

	"logkiln/internal/batch"
)

// MaxPacked is the longest text that Pack takes.
const MaxPacked = 15

// keyKernels are the loops that make keys of texts. Their vector versions have no branch on a text's
// length up to 64 bytes, and check no bounds.
type keyKernels struct {
	pack      func(into [][2]uint64, texts []string, rows, longer []int32) (count int)
	hash      func(into []uint64, texts []string, rows []int32)
	differing func(into []int32, others, texts []string, rows []int32) (count int)
}

var (
	plainKeys = keyKernels{packPlain, hashPlain, differingPlain}
	keyKernel = fastestKeys()
)

// Pack stores each short text among the rows in its row of into: its bytes, zeros, and in the last
// byte one more than its length. It lists the rows of longer texts, reusing longer, and may store
// anything for them.
func Pack(into [][2]uint64, texts []string, rows, longer []int32) []int32 {
	longer = batch.Resized(longer, len(rows))
	return longer[:keyKernel.pack(into[:len(texts)], texts, rows, longer)]
}

func packPlain(into [][2]uint64, texts []string, rows, longer []int32) (count int) {
	for _, row := range rows {
		b := batch.Bytes(texts[row])
		n := uint(len(b))
		low, high := uint64(0), uint64(n+1)<<56
		switch {
		case n > MaxPacked:
			longer[count] = row
			count++
		case n >= 8:
			low = binary.LittleEndian.Uint64(b)
			high |= binary.LittleEndian.Uint64(b[n-8:]) >> 8 >> (8 * (MaxPacked - n) & 63)
		case n >= 4:
			low = uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<(8*(n-4)&63)
		case n > 0:
			low = uint64(b[0]) | uint64(b[n/2])<<(8*(n/2)&63) | uint64(b[n-1])<<(8*(n-1)&63)
		}
		into[row] = [2]uint64{low, high}
	}
	return count
}

var plainSeed = maphash.MakeSeed()

// Hash lists a hash of each of the rows' texts, none of which is empty, reusing into. The hashes
// have a random seed, so that no input can be made to collide.
func Hash(texts []string, rows []int32, into []uint64) []uint64 {
	into = batch.Resized(into, len(rows))
	keyKernel.hash(into, texts, rows)
	return into
}

func hashPlain(into []uint64, texts []string, rows []int32) {
	for i, row := range rows {
		into[i] = maphash.String(plainSeed, texts[row])
	}
}

// Differing lists each i where others[i] is not texts[rows[i]], reusing into.
func Differing(others, texts []string, rows, into []int32) []int32 {
	into = batch.Resized(into, len(rows))
	return into[:keyKernel.differing(into, others[:len(rows)], texts, rows)]
}

func differingPlain(into []int32, others, texts []string, rows []int32) (count int) {
	for i, row := range rows {
		if others[i] != texts[row] {
			into[count] = int32(i)
			count++
		}
	}
	return count
}
