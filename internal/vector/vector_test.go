package vector

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func eachKernel(run func(name string)) {
	defer func(chosen kernels) { kernel = chosen }(kernel)
	for _, kernel = range supported() {
		run(kernel.name)
	}
}

func TestKernelsAgreeWithAByteLoop(t *testing.T) {
	eachKernel(func(name string) {
		random := rand.New(rand.NewPCG(1, 2))
		var marks Marks
		for range 3000 {
			members := make([]byte, 1+random.IntN(4))
			for i := range members {
				members[i] = byte(random.IntN(140))
			}
			set, density, others := NewSet(string(members)), random.Float64()*1.1, 1+random.UintN(256)
			text := make([]byte, random.IntN(2000))
			var want []uint32
			for i := range text {
				if text[i] = byte(random.UintN(others)); random.Float64() < density*density*density {
					text[i] = members[random.IntN(len(members))]
				}
				if slices.Contains(members, text[i]) || text[i] >= 0x80 && slices.Max(members) >= 0x80 {
					want = append(want, uint32(i))
				}
			}
			marks.Mark(text, set)
			var walked []uint32
			for at := marks.Next(0); int(at) < len(text); at = marks.Next(at + 1) {
				walked = append(walked, at)
			}
			if listed := marks.Positions(nil); !slices.Equal(listed, want) || !slices.Equal(walked, want) {
				t.Fatalf("%s: %q in %q: listed %v, walked %v, want %v", name, members, text, listed, walked, want)
			}
			from := random.Uint32N(uint32(len(text)) + 1)
			to, next := from+random.Uint32N(uint32(len(text))-from+1), marks.Next(from)
			if marks.Index().Next(from) != next || marks.Any(from, to) != (next < to) {
				t.Fatalf("%s: from %d to %d in %v, Index or Any disagrees with Next", name, from, to, want)
			}
			marks.ClearRange(from, to)
			if left := marks.Positions(nil); !slices.Equal(left, slices.DeleteFunc(want, func(at uint32) bool { return at >= from && at < to })) {
				t.Fatalf("%s: clearing from %d to %d left %v", name, from, to, left)
			}
		}
	})
}

func BenchmarkPositions(b *testing.B) {
	text := bytes.Repeat([]byte("198.51.100.17,10/Nov/2016:00:01:02 +0800,10,54 ,video,8701\n"), 4000)
	set := NewSet(",\n")
	eachKernel(func(name string) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			var marks Marks
			var positions []uint32
			for b.Loop() {
				marks.Mark(text, set)
				positions = marks.Positions(positions)
			}
		})
	})
}
