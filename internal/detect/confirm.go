package detect

import (
	"slices"

	"logkiln/internal/format"
)

// Confirm returns the reading of a short sample that is expected to be in one of the candidates, if it is.
// It costs less than Detect: where every line fits, only a format of higher priority could be chosen instead.
func (d *Detector) Confirm(sample []byte, expected *format.Format) (Reading, bool) {
	try := func(t *trier) trial {
		result, err := t.try(sample, sample, d.candidates.forced)
		if err != nil {
			result.refusal = err
		}
		return result
	}
	own := try(&d.triers[slices.IndexFunc(d.triers, func(t trier) bool { return t.format == expected })])
	if own.refusal != nil || own.share() < 1 {
		reading, err := d.Detect(sample)
		return reading, err == nil && reading.Format == expected
	}
	trials := []trial{own}
	for i := range d.triers {
		if t := &d.triers[i]; t.format.Detect.Priority > expected.Detect.Priority {
			trials = append(trials, try(t))
		}
	}
	return own.Reading, choose(trials).Format == expected
}
