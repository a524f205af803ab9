package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/zeebo/xxh3"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

// scatter is 2^64 over the golden ratio. Its multiples spread runs of numbers evenly.
const scatter = 0x9E3779B97F4A7C15

// numberSet numbers distinct values in the order that it meets them.
type numberSet struct {
	values []int64
	slots  []int32 // a code plus one; 0 is free
	// touched is only there so that loads which warm the cache are not optimized away.
	touched int32
}

func (s *numberSet) reset() {
	s.values = s.values[:0]
	clear(s.slots)
}

func (s *numberSet) setCodes(codes []int32, values []int64) {
	// The table has left the cache since the last page. Fetching it in order is several times
	// faster than at random.
	const slotsPerLine = 16
	if len(s.slots) < slotsPerLine*len(values) {
		var touched int32
		for i := 0; i < len(s.slots); i += slotsPerLine {
			touched += s.slots[i]
		}
		s.touched = touched
	}
	for done := 0; done < len(values); {
		if 3*len(s.values) >= len(s.slots) {
			s.grow()
		}
		done += s.fill(codes[done:], values[done:])
	}
}

func hashNumber(value int64) uint64 {
	high, low := bits.Mul64(uint64(value)^scatter, scatter)
	return (high ^ low) * scatter >> 32
}

// fill stops early when the table must grow, and returns how many codes it set.
func (s *numberSet) fill(codes []int32, values []int64) int {
	slots, known, mask := s.slots, s.values, uint64(len(s.slots)-1)
	codes = codes[:len(values)]
	for i, value := range values {
		at := hashNumber(value) & mask
		for slots[at] != 0 && known[slots[at]-1] != value {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			if 3*len(known) >= len(slots) {
				return i
			}
			known = append(known, value)
			s.values, slots[at] = known, int32(len(known))
		}
		codes[i] = slots[at] - 1
	}
	return len(values)
}

func (s *numberSet) grow() {
	s.slots = make([]int32, max(16, 2*len(s.slots)))
	mask := uint64(len(s.slots) - 1)
	for code, value := range s.values {
		at := hashNumber(value) & mask
		for s.slots[at] != 0 {
			at = (at + 1) & mask
		}
		s.slots[at] = int32(code + 1)
	}
}

// textSet numbers distinct texts in the order that it meets them, and keeps them as the
// dictionary page will have them.
type textSet struct {
	plain []byte
	count int
	// slots hold, from the top: some bits of a text's hash, its code plus one, and its place in
	// plain. 0 is free.
	slots []uint64
}

const (
	placeBits = 32
	// codeBits is enough for dictionaryBytes of empty texts.
	codeBits = 21
	tagShift = placeBits + codeBits
	// stepTexts are looked up together.
	stepTexts = 128
)

// isShort reports whether a text is all within its shortWords.
func isShort(length int) bool { return uint(length-4) <= 12 }

// shortWords reads 4 to 16 bytes as two words, without a branch.
func shortWords(text unsafe.Pointer, length int) (uint64, uint64) {
	at := func(offset int) uint64 { return uint64(*(*uint32)(unsafe.Add(text, offset))) }
	step := length >> 3 << 2
	return at(0)<<32 | at(step), at(length-4)<<32 | at(length-4-step)
}

func hashWords(first, last uint64, length int) uint64 {
	high, low := bits.Mul64(first^scatter, last^scatter>>1+uint64(length))
	return high ^ low
}

func hashText(text string) uint64 {
	if !isShort(len(text)) {
		return xxh3.HashString(text)
	}
	first, last := shortWords(unsafe.Pointer(unsafe.StringData(text)), len(text))
	return hashWords(first, last, len(text))
}

func (s *textSet) reset() {
	s.plain, s.count = s.plain[:0], 0
	clear(s.slots)
}

func (s *textSet) at(place uint32) string {
	entry := s.plain[place:]
	return batch.View(entry[4 : 4+binary.LittleEndian.Uint32(entry)])
}

func (s *textSet) values() []string {
	values := make([]string, s.count)
	for i, place := 0, 0; i < s.count; i++ {
		values[i] = s.at(uint32(place))
		place += 4 + len(values[i])
	}
	return values
}

// appendCodes appends the codes of the texts that are not NULL.
func (s *textSet) appendCodes(codes []int32, texts []string, nulls []bool) []int32 {
	// smallSlots fit the processor's nearest caches.
	const smallSlots = 4 << 10
	var hashes, firsts, lasts [stepTexts]uint64
	codes = slices.Grow(codes, len(texts))
	for len(texts) > 0 {
		n := min(len(texts), len(hashes))
		for i, text := range texts[:n] {
			if isShort(len(text)) {
				firsts[i], lasts[i] = shortWords(unsafe.Pointer(unsafe.StringData(text)), len(text))
				hashes[i] = hashWords(firsts[i], lasts[i], len(text))
			} else if !nulls[i] {
				hashes[i] = xxh3.HashString(text)
			}
		}
		if len(s.slots) > smallSlots && s.count > 0 {
			s.warm(hashes[:n])
		}
		for i, text := range texts[:n] {
			// Most often the text is short and in its first slot, and needs no call to compare.
			if isShort(len(text)) && s.count > 0 {
				slot := s.slots[hashes[i]&uint64(len(s.slots)-1)]
				if entry := unsafe.Pointer(&s.plain[uint32(slot)]); slot != 0 && int(*(*uint32)(entry)) == len(text) {
					if first, last := shortWords(unsafe.Add(entry, 4), len(text)); first == firsts[i] && last == lasts[i] {
						codes = append(codes, codeIn(slot))
						continue
					}
				}
			}
			if !nulls[i] {
				codes = append(codes, s.code(text, hashes[i]))
			}
		}
		texts, nulls = texts[n:], nulls[n:]
	}
	return codes
}

func codeIn(slot uint64) int32 { return int32(slot>>placeBits&(1<<codeBits-1)) - 1 }

// warm prefetches what the look-ups will read: their slots, and then the texts that those name.
func (s *textSet) warm(hashes []uint64) {
	var addresses [stepTexts]uintptr
	slots, plain, mask := s.slots, uintptr(unsafe.Pointer(&s.plain[0])), uint64(len(s.slots)-1)
	for i, hash := range hashes {
		addresses[i] = uintptr(unsafe.Pointer(&slots[hash&mask]))
	}
	vector.Prefetch(addresses[:len(hashes)])
	for i, hash := range hashes {
		addresses[i] = plain + uintptr(uint32(slots[hash&mask]))
	}
	vector.Prefetch(addresses[:len(hashes)])
}

func (s *textSet) code(text string, hash uint64) int32 {
	if 2*s.count >= len(s.slots) {
		s.grow()
	}
	mask := uint64(len(s.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot := s.slots[i]
		if slot == 0 {
			s.count++
			s.slots[i] = hash>>tagShift<<tagShift | uint64(s.count)<<placeBits | uint64(len(s.plain))
			s.plain = appendPlainText(s.plain, text)
			return int32(s.count - 1)
		}
		if (slot^hash)>>tagShift == 0 && s.at(uint32(slot)) == text {
			return codeIn(slot)
		}
	}
}

func (s *textSet) grow() {
	old := s.slots
	s.slots = make([]uint64, max(16, 2*len(old)))
	mask := uint64(len(s.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		i := hashText(s.at(uint32(slot))) & mask
		for s.slots[i] != 0 {
			i = (i + 1) & mask
		}
		s.slots[i] = slot
	}
}
