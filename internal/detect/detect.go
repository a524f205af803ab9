// Package detect finds a file's format from a sample of its lines, and the fields of formats
// that take them from their input.
package detect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/display"
	"logkiln/internal/format"
	"logkiln/internal/parse"
)

// Shares of a sample's lines.
const (
	majority = 0.5
	// leastShare is enough where nothing fits better. The limit on rejects then has the last word.
	leastShare = 0.1
	// aboutAsWell is how near to the best share a format must come for its priority to count.
	aboutAsWell = 0.9
)

// Reading is how a file is to be read.
type Reading struct {
	// Format is nil where the sample has nothing but blank lines, comments and a header.
	Format *format.Format
	// Header is then the format that the header suggests, if there is one.
	Header *format.Format
	Layout parse.Layout
	// Seen lists the format's optional fields that the sample has.
	Seen []string
}

// Candidates are the formats to choose from. Goroutines may share them.
type Candidates struct {
	all []*candidate
	// forced is set where the user has chosen, so that only the format's checks can refuse a file.
	forced bool
}

// Forced returns one format as the only candidate.
func Forced(f *format.Format) *Candidates {
	return &Candidates{all: []*candidate{newCandidate(f)}, forced: true}
}

// Library returns the user's formats and the built-in ones as candidates.
func Library() (*Candidates, error) {
	entries, err := format.Library()
	if err != nil {
		return nil, err
	}
	formats := make([]*format.Format, len(entries))
	var loads errgroup.Group
	for i, entry := range entries {
		loads.Go(func() (err error) {
			formats[i], err = entry.Load()
			return err
		})
	}
	if err := loads.Wait(); err != nil {
		return nil, err
	}
	c := new(Candidates)
	for _, f := range formats {
		if !f.IsBase() {
			c.all = append(c.all, newCandidate(f))
		}
	}
	return c, nil
}

// Detector tries candidates on samples. It serves one goroutine.
type Detector struct {
	candidates *Candidates
	triers     []trier
}

// NewDetector returns a detector that keeps its parsers from one sample to the next.
func (c *Candidates) NewDetector() *Detector {
	d := &Detector{candidates: c}
	for _, each := range c.all {
		d.triers = append(d.triers, trier{candidate: each})
	}
	return d
}

// Detect returns how to read the file that a sample of whole lines is from.
func (d *Detector) Detect(sample []byte) (Reading, error) {
	thinned := thin(sample)
	if !hasRows(thinned) {
		return Reading{}, nil
	}
	trials := make([]trial, len(d.triers))
	errs := make([]error, len(d.triers))
	var tries sync.WaitGroup
	for i := range d.triers {
		tries.Go(func() { trials[i], errs[i] = d.triers[i].try(sample, thinned, d.candidates.forced) })
	}
	tries.Wait()
	if err := cmp.Or(errs...); err != nil {
		return Reading{}, err
	}
	if d.candidates.forced {
		if t := trials[0]; t.refusal != nil {
			return Reading{}, fmt.Errorf("it is not in the format %s: %w", t.Format.Name, t.refusal)
		}
		return trials[0].Reading, nil
	}
	if best := choose(trials); best != nil {
		return best.Reading, nil
	}
	if headed := slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { return !t.headerOnly }); len(headed) > 0 {
		best := slices.MaxFunc(headed, func(a, b trial) int { return a.Format.Detect.Priority - b.Format.Detect.Priority })
		return Reading{Header: best.Format, Layout: best.Layout}, nil
	}
	if rest, isArray := bytes.CutPrefix(bytes.TrimLeft(sample, "\ufeff \r\n"), []byte("[")); isArray && bytes.HasPrefix(bytes.TrimSpace(rest), []byte("{")) {
		return Reading{}, errors.New("it is one JSON array, and logkiln reads an object a line; jq -c '.[]' converts it")
	}
	return Reading{}, undetected(trials)
}

func hasRows(sample []byte) bool {
	for line := range bytes.Lines(sample) {
		if line = bytes.TrimLeft(line, "\ufeff\x00\x1a \t\r\n"); len(line) > 0 && line[0] != '#' {
			return true
		}
	}
	return false
}

// choose prefers a particular format that most lines fit, then a general one, and then a
// particular one that some do.
func choose(trials []trial) *trial {
	for _, tier := range []struct {
		general bool
		least   float64
	}{{false, majority}, {true, majority}, {false, leastShare}} {
		var fitting []*trial
		bestShare := 0.0
		for i := range trials {
			if t := &trials[i]; t.refusal == nil && t.Format.Detect.Priority < 0 == tier.general && t.share() >= tier.least {
				fitting, bestShare = append(fitting, t), max(bestShare, t.share())
			}
		}
		fitting = slices.DeleteFunc(fitting, func(t *trial) bool { return t.share() < aboutAsWell*bestShare })
		if len(fitting) > 0 {
			return slices.MaxFunc(fitting, func(a, b *trial) int {
				return cmp.Or(a.Format.Detect.Priority-b.Format.Detect.Priority, cmp.Compare(a.share(), b.share()))
			})
		}
	}
	return nil
}

// excerptWidth is how much of a line is shown on each side of where it stopped matching.
const excerptWidth = 50

func undetected(trials []trial) error {
	// Of formats that are as near, the commonest is the particular one with the lowest priority.
	rarity := func(t trial) uint { return uint(t.Format.Detect.Priority) }
	nearest := slices.MaxFunc(trials, func(a, b trial) int {
		return cmp.Or(cmp.Compare(a.nearness(), b.nearness()), cmp.Compare(rarity(b), rarity(a)))
	})
	var message strings.Builder
	fmt.Fprintf(&message, "no format fits its lines. The nearest is %s", nearest.Format.Name)
	switch reject := nearest.firstReject; {
	case nearest.refusal != nil:
		fmt.Fprintf(&message, ", but %v.\n", nearest.refusal)
	default:
		if nearest.rows > 0 {
			fmt.Fprintf(&message, ", whose shape %d of %d sampled lines have", nearest.rows, nearest.rows+nearest.rejected)
		}
		fmt.Fprintf(&message, ". In line %d, %s:\n%s\n", reject.Line+1, reject.Reason(), pointAt(reject.Text, reject.At))
	}
	message.WriteString("--format takes a format's name (see `logkiln formats`), a YAML file, an nginx log_format or an Apache LogFormat; --columns reads delimited text that has no header")
	return errors.New(message.String())
}

// pointAt returns the text around a position, and below it a mark at that position.
func pointAt(text string, at int) string {
	printable := func(part string) string { return display.Printable(strings.ToValidUTF8(part, "")) }
	before, after := printable(text[max(at-excerptWidth, 0):at]), printable(text[at:min(at+excerptWidth, len(text))])
	if at > excerptWidth {
		before = "…" + before
	}
	if at+excerptWidth < len(text) {
		after += "…"
	}
	return "  " + before + after + "\n  " + strings.Repeat(" ", display.Width(before)) + "^"
}

// A sample is thinned to so many stretches of lines, so that trying every format costs little.
const (
	stretches    = 8
	stretchBytes = 6 << 10
)

func thin(sample []byte) []byte {
	if len(sample) <= stretches*stretchBytes {
		return sample
	}
	lineStart := func(at int) int {
		if at == 0 || at >= len(sample) {
			return min(at, len(sample))
		}
		return at + bytes.IndexByte(sample[at-1:], '\n')
	}
	thinned := make([]byte, 0, (stretches+1)*stretchBytes)
	end := 0
	for i := range stretches {
		start := max(lineStart(len(sample)/stretches*i), end)
		end = lineStart(start + stretchBytes)
		thinned = append(thinned, sample[start:end]...)
	}
	return thinned
}
