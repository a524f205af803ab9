package aggregate

import (
	"math"
	"math/bits"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

// stateKind is a way to accumulate values. Each is all zeros for no values, and merges to the same
// words in any order.
type stateKind uint8

const (
	distinctCount stateKind = iota
	intSum                  // how many values, and their sum in 128 bits
	floatSum                // see floatsum.go
	largest                 // 1 if there is a value, and that value as a word that orders
	smallest                // the same, with the word inverted
)

var stateWords = [...]int{distinctCount: 1, intSum: 3, floatSum: floatSumWords, largest: 2, smallest: 2}

// state is where a record accumulates an input column.
type state struct {
	kind   stateKind
	column int
	at     int
}

func stateKindOf(kind Kind, input batch.Type) stateKind {
	switch {
	case kind == Distinct:
		return distinctCount
	case kind == Max:
		return largest
	case kind == Min:
		return smallest
	case input == batch.Float:
		return floatSum
	}
	return intSum
}

// start sets the state of one record for each row. The records lie stride words apart.
func (s state) start(records []uint64, stride int, column *batch.Column, rows []int32) {
	at, nulls := s.at, column.Null
	switch s.kind {
	case distinctCount:
		for range rows {
			records[at] = 0
			at += stride
		}
	case intSum:
		values := column.Int
		for _, row := range rows {
			words, value := records[at:at+3], values[row]
			words[0], words[1], words[2] = present(nulls[row]), uint64(value), uint64(value>>63)
			at += stride
		}
	case floatSum:
		for _, row := range rows {
			startFloatSum(records[at:at+floatSumWords], column.Float[row], present(nulls[row]))
			at += stride
		}
	case largest, smallest:
		invert := -present(s.kind == largest)
		for _, row := range rows {
			var word uint64
			if column.Type == batch.Float {
				word = spill.OrderFloat(column.Float[row])
			} else {
				word = spill.OrderInt(column.Int[row])
			}
			seen := present(nulls[row])
			records[at], records[at+1] = seen, (word^invert)&-seen
			at += stride
		}
	}
}

func present(null bool) uint64 {
	if null {
		return 0
	}
	return 1
}

func (k stateKind) merge(into, from []uint64) {
	switch k {
	case distinctCount:
		into[0] += from[0]
	case intSum:
		mergeIntSum((*[3]uint64)(into), (*[3]uint64)(from))
	case floatSum:
		mergeFloatSum(into, from)
	case largest, smallest:
		into[0], into[1] = into[0]|from[0], max(into[1], from[1])
	}
}

func mergeIntSum(into, from *[3]uint64) {
	low, carry := bits.Add64(into[1], from[1], 0)
	high, _ := bits.Add64(into[2], from[2], carry)
	into[0], into[1], into[2] = into[0]+from[0], low, high
}

func add128(into []uint64, low, high uint64) {
	var carry uint64
	into[0], carry = bits.Add64(into[0], low, 0)
	into[1], _ = bits.Add64(into[1], high, carry)
}

// figure turns a state into the value of a measure.
type figure struct {
	state state
	kind  Kind
	input batch.Type
}

// value returns the figure as a word from spill.OrderInt or, for a float column, spill.OrderFloat.
func (f *figure) value(record []uint64) (word uint64, null bool) {
	words := record[f.state.at:]
	switch {
	case f.kind == Distinct:
		return spill.OrderInt(int64(words[0])), false
	case words[0] == 0:
		return 0, true
	case f.kind == Max:
		return words[1], false
	case f.kind == Min:
		return ^words[1], false
	case f.kind == Sum && !f.sumsToInt():
		return spill.OrderFloat(f.sum(record)), false
	case f.kind == Sum:
		return spill.OrderInt(int64(words[1])), false
	case f.input == batch.Duration:
		return spill.OrderInt(roundedMean(words[1], words[2], words[0])), false
	}
	return spill.OrderFloat(f.sum(record) / float64(words[0])), false
}

// sum returns the state of a Sum or an Avg as the nearest float, with durations in seconds.
func (f *figure) sum(record []uint64) float64 {
	words := record[f.state.at:]
	if f.input == batch.Float {
		return floatSumValue(words)
	}
	sum := float64(int64(words[1]))
	if !fitsInt(words[1], words[2]) {
		sum = nearestFloat([4]uint64{words[1], words[2], signOf(words[2]), signOf(words[2])}, 0)
	}
	if f.input == batch.Duration {
		sum /= float64(time.Second)
	}
	return sum
}

func (f *figure) sumsToInt() bool { return f.input == batch.Int || f.input == batch.Bool }

// overflows reports whether the figure is a sum that its column cannot hold.
func (f *figure) overflows(record []uint64) bool {
	return f.kind == Sum && f.sumsToInt() && !fitsInt(record[f.state.at+1], record[f.state.at+2])
}

func fitsInt(low, high uint64) bool { return high == signOf(low) }

// signOf returns the word that extends a signed number upwards.
func signOf(word uint64) uint64 { return uint64(int64(word) >> 63) }

// roundedMean divides a sum of n integers by n, rounding halves away from zero.
func roundedMean(low, high, n uint64) int64 {
	sum, negative := []uint64{low, high}, high > math.MaxInt64
	if negative {
		sum[0], sum[1] = ^low, ^high
		add128(sum, 1, 0)
	}
	add128(sum, n/2, 0)
	mean, _ := bits.Div64(sum[1], sum[0], n)
	if negative {
		mean = -mean
	}
	return int64(mean)
}
