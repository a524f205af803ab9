package vector

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"logkiln/internal/batch"
)

// fencedTexts returns strings of every length and place in a page whose neighbours cannot be read.
func fencedTexts(t *testing.T) []string {
	size := os.Getpagesize()
	pages, err := syscall.Mmap(-1, 0, 3*size, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(pages) })
	page := pages[size : 2*size]
	if err := syscall.Mprotect(page, syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range page {
		page[i] = byte('a' + random.IntN(26))
		if random.IntN(40) == 0 {
			page[i] = byte(random.IntN(256))
		}
	}
	page[size-20] = ','
	texts := []string{"", batch.View(pages[:0])}
	for length := range 300 {
		for gap := range 40 {
			texts = append(texts, batch.View(page[gap:][:length]), batch.View(page[size-gap-length:][:length]))
		}
		texts = append(texts, batch.View(page[random.IntN(size-length):][:length]))
	}
	return texts
}

func withEachStringKernel(t *testing.T, test func()) {
	t.Cleanup(func() { stringKernel = fastestStrings() })
	for _, stringKernel = range []stringKernels{plainStrings, fastestStrings()} {
		test()
	}
}

func TestJoin(t *testing.T) {
	texts := fencedTexts(t)
	reversed := slices.Clone(texts)
	slices.Reverse(reversed)
	var want strings.Builder
	for i := range texts {
		want.WriteString(texts[i] + "," + reversed[i] + "\n")
	}
	withEachStringKernel(t, func() {
		for _, start := range []string{"", "header\n"} {
			got := Join([]byte(start), []Strand{{texts, ','}, {reversed, '\n'}}, len(texts))
			if string(got) != start+want.String() {
				t.Errorf("rows after %q differ", start)
			}
		}
	})
}

func TestHolding(t *testing.T) {
	texts := fencedTexts(t)
	withEachStringKernel(t, func() {
		for _, members := range []string{",\"\n\x00", "\xff", "q"} {
			set := NewSet(members)
			var want []int32
			for i, text := range texts {
				if slices.ContainsFunc([]byte(text), set.Has) {
					want = append(want, int32(i))
				}
			}
			if got := set.Holding(texts, nil); !slices.Equal(got, want) {
				t.Errorf("%q is in %d texts, want %d", members, len(got), len(want))
			}
		}
	})
}

func TestKeys(t *testing.T) {
	texts := fencedTexts(t)
	var rows, filled []int32
	others := make([]string, len(texts))
	random := rand.New(rand.NewPCG(3, 4))
	for row, text := range texts {
		other := []byte(text)
		if rows = append(rows, int32(row)); text != "" {
			filled = append(filled, int32(row))
			other[random.IntN(len(text))] ^= byte(random.IntN(2) << random.IntN(8))
		}
		others[row] = []string{string(other), text + "\x00", texts[random.IntN(len(texts))]}[random.IntN(3)]
	}
	t.Cleanup(func() { keyKernel = fastestKeys() })
	for _, keyKernel = range []keyKernels{plainKeys, fastestKeys()} {
		packed := make([][2]uint64, len(texts))
		longer, differing := Pack(packed, texts, rows, nil), Differing(others, texts, rows, nil)
		for row, text := range texts {
			var want [MaxPacked + 1]byte
			copy(want[:], text)
			want[MaxPacked] = byte(len(text) + 1)
			got, _ := binary.Append(nil, binary.LittleEndian, packed[row])
			if _, listed := slices.BinarySearch(longer, int32(row)); listed != (len(text) > MaxPacked) || !listed && !slices.Equal(got, want[:]) {
				t.Fatalf("%q is packed as %q; listed as longer: %v", text, got, listed)
			}
			if _, listed := slices.BinarySearch(differing, int32(row)); listed != (text != others[row]) {
				t.Fatalf("%q and %q; listed as differing: %v", text, others[row], listed)
			}
		}
		byHash, byText := map[uint64]string{}, map[string]uint64{}
		for _, column := range [][]string{texts, others} {
			rows := slices.DeleteFunc(slices.Clone(filled), func(row int32) bool { return column[row] == "" })
			for i, hash := range Hash(column, rows, nil) {
				text := column[rows[i]]
				if cmp.Or(byHash[hash], text) != text || cmp.Or(byText[text], hash) != hash {
					t.Fatalf("%q has the hash of %q, or two hashes", text, byHash[hash])
				}
				byHash[hash], byText[text] = text, hash
			}
		}
	}
}

func TestSearches(t *testing.T) {
	texts := fencedTexts(t)
	rows := make([]int32, len(texts))
	for row := range rows {
		rows[row] = int32(row)
	}
	t.Cleanup(func() { searchKernel = fastestSearches() })
	for _, searchKernel = range []searchKernels{plainSearches, fastestSearches()} {
		for _, c := range []byte(",q\x00") {
			for row, at := range Find(texts, c, nil) {
				if before, _, _ := strings.Cut(texts[row], string(c)); int(at) != len(before) {
					t.Fatalf("%q is found at %d in %q", c, at, texts[row])
				}
			}
		}
		longest := texts[len(texts)-2]
		for _, literal := range []string{",", longest[100:102], longest[:7], longest[len(longest)-70:]} {
			listed := MayContain(texts, rows, literal, nil)
			for row, text := range texts {
				if _, found := slices.BinarySearch(listed, int32(row)); !found && strings.Contains(text, literal) {
					t.Fatalf("%q is not found in %q", literal, text)
				}
			}
		}
	}
}
