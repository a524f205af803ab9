package aggregate

import (
	"math"
	"math/bits"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

// Partitions are most of what a large grouping holds, and most bytes of a record's words are the same
// in all records. So a record is packed as the number of a layout, the bytes that vary under that
// layout, and any tail as it is.

// layout says which bytes of each word vary.
type layout struct {
	words []packedWord
	size  uintptr // of a packed record without its tail
}

type packedWord struct {
	// A word is constant | the eight bytes at offset << shift & varying.
	constant, varying uint64
	offset            uintptr
	shift             uint
}

// partitions holds the packed records of one goroutine.
type partitions struct {
	*spill.Chains
	shape   *shape
	layouts []layout // each allows more than the one before
}

// fit returns the number of a layout that can hold the n records of a step.
func (p *partitions) fit(records []uint64, work *step, n int) int {
	if len(p.layouts) == 0 {
		first := layout{words: make([]packedWord, p.shape.fixed), size: 1}
		for i := range first.words {
			first.words[i].constant, first.words[i].offset = records[i], 1
		}
		p.layouts = append(p.layouts, first)
	}
	last := p.layouts[len(p.layouts)-1]
	var wider []packedWord
	for i, word := range last.words {
		differing := differingBits(work.starts[:n], addressOf(records).plus(uintptr(i)), word.constant)
		if differing&^word.varying != 0 {
			if wider == nil {
				wider = slices.Clone(last.words)
			}
			wider[i].varying |= differing
		}
	}
	if wider != nil {
		p.layouts = append(p.layouts, newLayout(wider, len(p.layouts) == math.MaxUint8))
	}
	return len(p.layouts) - 1
}

//go:noinline
func differingBits(starts []uint32, column address, from uint64) (differing uint64) {
	for _, start := range starts {
		differing |= *column.word(uintptr(start)) ^ from
	}
	return differing
}

// newLayout widens what varies to runs of whole bytes, or to everything, and places the words.
func newLayout(words []packedWord, everything bool) layout {
	l := layout{words: words, size: 1}
	for i := range words {
		word := &words[i]
		if word.offset = l.size; everything {
			word.varying = math.MaxUint64
		}
		if word.varying != 0 {
			word.shift = uint(bits.TrailingZeros64(word.varying)) &^ 7
			size := (uint(bits.Len64(word.varying)) + 7 - word.shift) / 8
			word.varying = math.MaxUint64 >> (64 - 8*size) << word.shift
			word.constant &^= word.varying
			l.size += uintptr(size)
		}
	}
	return l
}

// add appends the n records of a step to the partitions that the top of their hashes name.
func (p *partitions) add(records []uint64, work *step, n int) {
	number := p.fit(records, work, n)
	l, fixed, shift := p.layouts[number], uint32(p.shape.fixed), uint(65-bits.Len(uint(p.Len())))
	// Whole words are stored, each over the excess of the one before.
	size, stride := int(l.size), int(l.size)+8
	work.packed = batch.Resized(work.packed, n*stride+spill.Slack)
	for at := 0; at < n*stride; at += stride {
		work.packed[at] = byte(number)
	}
	for i, word := range l.words {
		if word.varying != 0 {
			packColumn(addressOf(work.packed[word.offset:]), uintptr(stride), work.starts[:n], addressOf(records).plus(uintptr(i)), word.shift)
		}
	}
	if !l.allowsTails() {
		p.Scatter(work.packed, size, stride, work.hashes[:n], shift)
		return
	}
	for i, hash := range work.hashes[:n] {
		tail := batch.As[byte](records[work.starts[i]+fixed : work.starts[i+1]])
		room := p.Extend(int(hash>>(shift&63)), size+len(tail))
		copy(room, work.packed[i*stride:][:size])
		copy(room[size:], tail)
	}
}

func (l layout) allowsTails() bool { return (l.words[0].constant|l.words[0].varying)&hasTail != 0 }

//go:noinline
func packColumn(to address, stride uintptr, starts []uint32, column address, shift uint) {
	var at uintptr
	for _, start := range starts {
		*to.unaligned(at) = *column.word(uintptr(start)) >> (shift & 63)
		at += stride
	}
}

// packed is the records of one partition of one goroutine.
type packed struct {
	spill.Chain
	layouts []layout
}

func (p *partitions) take(i int) packed { return packed{p.Take(i), p.layouts} }

func (p *partitions) takeHeld(i int) packed { return packed{p.TakeHeld(i), p.layouts} }

// unpacker reads packed records for one goroutine.
type unpacker struct {
	buffer  []byte
	records []uint64
}

// read visits the records some at a time. They are valid during the call.
func (u *unpacker) read(from packed, visit func(records []uint64) error) error {
	return from.Read(&u.buffer, func(piece []byte) error {
		for len(piece) > 0 {
			piece = u.unpack(piece, from.layouts)
			if err := visit(u.records); err != nil {
				return err
			}
		}
		return nil
	})
}

// drain is read, and then frees the records.
func (u *unpacker) drain(from packed, visit func(records []uint64) error) error {
	defer from.Free()
	return u.read(from, visit)
}

// unpack fills u.records with some records of one layout from the start of a piece, and returns the rest.
func (u *unpacker) unpack(piece []byte, layouts []layout) []byte {
	number := piece[0]
	l, from := layouts[number], addressOf(piece)
	size, fixed, header := int(l.size), len(l.words), l.words[0]
	var sources, starts [stepRecords]uint32
	n, at, end, tails := 0, 0, 0, l.allowsTails()
	for ; n < stepRecords && at < len(piece) && piece[at] == number; n++ {
		sources[n], starts[n] = uint32(at), uint32(end)
		if at, end = at+size, end+fixed; tails && header.unpack(*from.unaligned(uintptr(sources[n]) + header.offset))&hasTail != 0 {
			words := 1 + int(*from.unaligned(uintptr(at)))
			u.records = slices.Grow(u.records[:min(end, cap(u.records))], fixed*stepRecords+words)
			at, end = at+copy(batch.As[byte](u.records[end:end+words]), piece[at:]), end+words
		}
	}
	u.records = slices.Grow(u.records[:min(end, cap(u.records))], max(end-cap(u.records), 0))[:end]
	for i, word := range l.words {
		unpackColumn(addressOf(u.records[i:]), starts[:n], addressOf(piece[:cap(piece)][word.offset:]), &sources, word.constant, word.varying, word.shift)
	}
	return piece[at:]
}

func (w packedWord) unpack(stored uint64) uint64 { return w.constant | stored<<(w.shift&63)&w.varying }

//go:noinline
func unpackColumn(column address, starts []uint32, from address, sources *[stepRecords]uint32, constant, varying uint64, shift uint) {
	for i, source := range sources[:len(starts)] {
		*column.word(uintptr(starts[i])) = constant | *from.unaligned(uintptr(source))<<(shift&63)&varying
	}
}
