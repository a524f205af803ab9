package main

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
)

// A goal is a target that a job's result meets or misses.
type goal struct {
	text string
	met  func(r *result) bool
}

// faster wants logkiln this many times as fast as the fastest rival.
func faster(times float64) goal {
	return goal{fmt.Sprintf("%gx", times), func(r *result) bool { return r.speedUp() >= times }}
}

// within wants logkiln to take at most this many times as long as the fastest rival.
func within(times float64) goal {
	return goal{fmt.Sprintf("within %gx", times), func(r *result) bool { return r.speedUp()*times >= 1 }}
}

func underSeconds(seconds float64) goal {
	return goal{fmt.Sprintf("under %g s", seconds), func(r *result) bool { return r.logkiln.Wall < seconds }}
}

func underMemory(bytes int64) goal {
	return goal{"under " + humanize.Bytes(uint64(bytes)), func(r *result) bool { return r.logkiln.Peak < bytes }}
}

var (
	noSlower        = faster(1)
	quarterOfMemory = goal{"¼ memory", func(r *result) bool { return r.logkiln.Peak*4 <= r.rivals[0].Peak }}
	gigabyteASecond = goal{"1 GB/s", func(r *result) bool { return float64(r.inputSize)/r.logkiln.Wall >= gigabyte }}

	// compactOutput wants a file at most a tenth larger than the smallest rival's.
	compactOutput = goal{"size within 10%", func(r *result) bool {
		smallest := int64(math.MaxInt64)
		for _, rival := range r.rivals {
			smallest = min(smallest, rival.Written)
		}
		return r.logkiln.Written*10 <= smallest*11
	}}
)
