package vector

import (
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
