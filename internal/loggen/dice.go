package loggen

import "math/rand/v2"

// dice makes the random choices. It uses integers alone, as floating point differs between processors.
type dice struct{ *rand.Rand }

func (d dice) percent(chance int) bool { return d.IntN(100) < chance }

// between returns a number from low to high, both included.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

// spread returns a number from low up to low<<octaves, with as many in each doubling as in any other.
func (d dice) spread(low, octaves int) int {
	floor := low << d.IntN(octaves)
	return floor + d.IntN(floor)
}

// skewed returns a rank below n by Zipf's law: the first head ranks are alike, and the rest ever rarer.
func (d dice) skewed(head, n int) int {
	octaves := 1
	for head<<octaves-head < n {
		octaves++
	}
	for {
		if rank := d.spread(head, octaves) - head; rank < n {
			return rank
		}
	}
}

// favour picks from a list whose earlier entries are the commoner.
func favour[T any](d dice, list []T) T { return list[d.skewed(2, len(list))] }

func pick[T any](d dice, list ...T) T { return list[d.IntN(len(list))] }

const (
	lowerHex = "0123456789abcdef"
	upperHex = "0123456789ABCDEF"
	upper36  = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	base64   = upper36 + "abcdefghijklmnopqrstuvwxyz-_"
)

func (d dice) token(alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[d.IntN(len(alphabet))]
	}
	return string(text)
}

// scatter maps the ranks below n to the numbers 1 to n, so that the popular ones are not the small ones.
func scatter(rank, n int) int {
	const prime = 1_000_003 // above any n in use, so no two ranks collide
	return 1 + (rank+7)*prime%n
}
