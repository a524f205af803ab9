package aggregate

import (
	"math"
	"math/bits"
)

// Adding floats rounds, so their sum would depend on which thread saw which row. Instead each value
// is cut at fixed places, every 64 bits from the smallest float up, and the pieces are summed as
// integers, a bin for each place. Only the highest three bins are kept. As bins never carry into
// each other, what is dropped is the same in any order, and lies 128 bits below the largest value.
//
// The words are: how many values; the place of the highest bin, and marks for values that are not
// finite; then the bins from the highest down, in two words each.
const (
	floatBins     = 3
	floatSumWords = 2 + 2*floatBins

	placeBits     = 0xff
	plusInfinity  = 1 << 8
	minusInfinity = 1 << 9 // both together mark NaN

	mantissaBits     = 52
	smallestExponent = -1074
)

func startFloatSum(words []uint64, value float64, count uint64) {
	clear(words)
	words[0] = count
	switch {
	case math.IsNaN(value):
		words[1] = plusInfinity | minusInfinity
		return
	case math.IsInf(value, 0):
		words[1] = plusInfinity << present(value > 0)
		return
	}
	magnitude := math.Float64bits(math.Abs(value))
	mantissa, shift := magnitude&(1<<mantissaBits-1), magnitude>>mantissaBits
	if shift > 0 {
		mantissa, shift = mantissa|1<<mantissaBits, shift-1
	}
	place, pieces := shift/64+1, [2]uint64{mantissa >> (64 - shift%64), mantissa << (shift % 64)}
	if pieces[0] == 0 {
		place, pieces = place-1, [2]uint64{pieces[1], 0}
	}
	words[1] = place
	for i, piece := range pieces {
		if words[2+2*i] = piece; value < 0 && piece != 0 {
			words[2+2*i], words[3+2*i] = -piece, math.MaxUint64
		}
	}
}

func mergeFloatSum(into, from []uint64) {
	into[0] += from[0]
	place := max(into[1]&placeBits, from[1]&placeBits)
	bins := into[2:floatSumWords]
	if rise := min(place-into[1]&placeBits, floatBins); rise > 0 {
		copy(bins[2*rise:], bins)
		clear(bins[:2*rise])
	}
	for bin, at := place-from[1]&placeBits, 2; bin < floatBins; bin, at = bin+1, at+2 {
		add128(bins[2*bin:], from[at], from[at+1])
	}
	into[1] = (into[1]|from[1])&^placeBits | place
}

func floatSumValue(words []uint64) float64 {
	switch words[1] &^ placeBits {
	case plusInfinity:
		return math.Inf(1)
	case minusInfinity:
		return math.Inf(-1)
	case plusInfinity | minusInfinity:
		return math.NaN()
	}
	var sum [floatBins + 1]uint64
	for i := range floatBins {
		// A bin's upper word, with its sign, is carried into the next.
		bin := words[floatSumWords-2-2*i:]
		sum[i+1] = signOf(sum[i])
		add128(sum[i:], bin[0], bin[1])
	}
	return nearestFloat(sum, (int(words[1]&placeBits)-(floatBins-1))*64+smallestExponent)
}

// nearestFloat returns a signed integer, lowest word first, times two to the exponent.
func nearestFloat(words [4]uint64, exponent int) float64 {
	sign := 1.0
	if signOf(words[3]) != 0 {
		var borrow uint64
		for i := range words {
			words[i], borrow = bits.Sub64(0, words[i], borrow)
		}
		sign = -1
	}
	if words == [4]uint64{} {
		return 0
	}
	for words[3] == 0 {
		words, exponent = [4]uint64{0, words[0], words[1], words[2]}, exponent-64
	}
	shift := bits.LeadingZeros64(words[3])
	top := words[3]<<shift | words[2]>>(64-shift)
	// Any lower bit breaks what would otherwise be rounded as a tie.
	top |= present(words[2]<<shift|words[1]|words[0] == 0)
	return sign * math.Ldexp(float64(top), exponent+3*64-shift)
}
