package detect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/derive"
	"logkiln/internal/format"
	"logkiln/internal/geo"
	"logkiln/internal/parse"
)

// trialRows keeps the parsers of all formats together small.
const trialRows = 64

// candidate is a format, with what is needed to look at the values of lines that have its shape.
type candidate struct {
	format *format.Format
	probe  func() (*probe, error)
}

// probe computes the format's conditions, then its optional fields, then its typed ones.
type probe struct {
	plan       *derive.Plan
	conditions []format.Check
	optional   []string
	typed      int
}

func newCandidate(f *format.Format) *candidate {
	return &candidate{format: f, probe: sync.OnceValues(func() (*probe, error) { return newProbe(f) })}
}

func newProbe(f *format.Format) (*probe, error) {
	p := &probe{conditions: slices.Clone(f.Checks)}
	if f.Detect.Where != "" {
		p.conditions = append(p.conditions, format.Check{Where: f.Detect.Where})
	}
	probed := f.Clone()
	var names []string
	for i, condition := range p.conditions {
		names = append(names, fmt.Sprintf("condition %d", i+1))
		probed.Fields = append(probed.Fields, format.Field{Name: names[i], When: condition.Where, Internal: true})
	}
	var typed []string
	for _, field := range f.Fields {
		if field.Optional {
			p.optional = append(p.optional, field.Name)
		} else if field.Type != batch.Text && !field.Absent && !field.Internal {
			typed = append(typed, field.Name)
		}
	}
	p.typed = len(typed)
	var err error
	p.plan, err = planFor(probed, slices.Concat(names, p.optional, typed))
	return p, err
}

// planFor plans fields that do not depend on the command line.
func planFor(f *format.Format, names []string) (*derive.Plan, error) {
	places, err := geo.Open(nil)
	if err != nil {
		return nil, err
	}
	return derive.NewBareCatalog(f, derive.Options{Zone: time.UTC, LogZone: time.UTC, Places: places}).PlanWithin(names, nil)
}

// trial is how well a sample fits a format.
type trial struct {
	Reading
	rows, rejected int
	firstReject    parse.Reject
	// headerOnly says that the sample is a header of this format's, and no more.
	headerOnly bool
	// refusal is why the format cannot be the one, whatever the lines' shape.
	refusal error
}

func (t *trial) share() float64 { return float64(t.rows) / float64(max(t.rows+t.rejected, 1)) }

// nearness ranks the formats that do not fit.
func (t *trial) nearness() float64 {
	switch {
	case errors.Is(t.refusal, errUnlike):
		return t.share() / 4
	case t.refusal != nil && t.rows > 0:
		return t.share() * 0.6
	case t.refusal != nil || t.rejected == 0:
		return -1
	}
	return t.share() + t.firstReject.Likeness(&t.Format.Parse, t.Layout)
}

var errUnlike = errors.New("most values do not look like their fields")

// trier holds one goroutine's parsers for a candidate.
type trier struct {
	*candidate
	shapes, values cachedParser
	evaluator      *derive.Evaluator
}

type cachedParser struct {
	*parse.Parser
	layout parse.Layout
}

func (c *cachedParser) use(f *format.Format, layout parse.Layout, wanted []string) (err error) {
	if c.Parser == nil || !c.layout.Equal(&layout) {
		c.layout = layout
		c.Parser, err = parse.New(&f.Parse, layout, parse.Options{Wanted: wanted, Declared: f.Keys(), BatchRows: trialRows})
	}
	return err
}

// eachBatch parses whole lines, and calls visit for each batch with the number of its chunk's
// first line.
func eachBatch(p *parse.Parser, spec *parse.Spec, layout parse.Layout, text []byte, visit func(firstLine int) error) error {
	framer := parse.NewFramer(spec, layout, "")
	for firstLine := 0; len(text) > 0; firstLine += p.Lines {
		length, header := len(text), ""
		if framer != nil {
			length, header = framer.Cut(text, true)
		}
		for p.Reset(text[:length], header); p.Next(); {
			if err := visit(firstLine); err != nil {
				return err
			}
		}
		text = text[length:]
	}
	return nil
}

func (t *trier) try(sample, thinned []byte, forced bool) (trial, error) {
	result := trial{Reading: Reading{Format: t.format}}
	spec := &t.format.Parse
	if result.Layout, result.refusal = parse.Sniff(spec, sample); result.refusal != nil {
		return result, nil
	}
	if err := t.shapes.use(t.format, result.Layout, nil); err != nil {
		return result, err
	}
	_ = eachBatch(t.shapes.Parser, spec, result.Layout, thinned, func(firstLine int) error {
		if result.rejected == 0 && len(t.shapes.Rejects) > 0 {
			result.firstReject = t.shapes.Rejects[0]
			result.firstReject.Line += firstLine
		}
		result.rows, result.rejected = result.rows+t.shapes.Batch.Rows, result.rejected+len(t.shapes.Rejects)
		return nil
	})
	if !forced && spec.Syntax == parse.Delimited {
		result.refuseLoneOrSpareColumns()
	}
	if result.rows == 0 || result.refusal != nil || t.format.Infer && len(t.format.Checks) == 0 && t.format.Detect.Where == "" {
		return result, nil
	}
	return result, t.lookAtValues(&result, thinned, forced)
}

// refuseLoneOrSpareColumns keeps any text from passing for one column, and a table that has a
// format's columns among others from losing the others.
func (t *trial) refuseLoneOrSpareColumns() {
	spec, skip := &t.Format.Parse, t.Layout.Skip
	switch {
	case spec.Header == parse.HeaderRequired && t.Layout.Cells[0] == 1:
		t.refusal, t.rows = errors.New("its lines have no delimiter in common"), 0
	case len(spec.Columns) > 0 && len(t.Layout.Columns) > max(len(spec.Columns), slices.Max(append([]int{0}, spec.Cells...))):
		t.refusal = errors.New("its header names other columns too")
	case t.rows+t.rejected == 0 && len(skip) > 0:
		// Words with spaces between them are more likely a sentence.
		t.headerOnly = !strings.Contains(skip[len(skip)-1], " ") && (spec.Header == parse.HeaderRequired || t.Layout.Named)
	}
}

func (t *trier) lookAtValues(result *trial, thinned []byte, forced bool) error {
	probe, err := t.probe()
	if err == nil && t.evaluator == nil {
		t.evaluator, err = probe.plan.NewEvaluator()
	}
	if err == nil {
		err = t.values.use(t.format, result.Layout, probe.plan.InputNames())
	}
	if err != nil {
		return err
	}
	met := make([]int64, len(probe.conditions))
	var badValues int
	var firstBad error
	err = eachBatch(t.values.Parser, &t.format.Parse, result.Layout, thinned, func(int) error {
		out, err := t.evaluator.Evaluate(&t.values.Batch)
		if err != nil {
			return err
		}
		for i := range met {
			for _, holds := range out.Columns[i].Int {
				met[i] += holds
			}
		}
		for i, name := range probe.optional {
			if slices.Contains(out.Columns[len(met)+i].Null, false) && !slices.Contains(result.Seen, name) {
				result.Seen = append(result.Seen, name)
			}
		}
		if bad := t.evaluator.BadValues; len(bad) > 0 && firstBad == nil {
			firstBad = fmt.Errorf("%w: %s", errUnlike, bad[0].Reason())
		}
		badValues += len(t.evaluator.BadValues)
		return nil
	})
	if !forced && 2*badValues > result.rows*probe.typed {
		result.refusal = firstBad
	}
	for i, condition := range probe.conditions {
		switch {
		case 2*int(met[i]) >= result.rows || result.refusal != nil:
		case condition.Otherwise != "":
			result.refusal = errors.New(condition.Otherwise)
		case !forced:
			result.refusal = fmt.Errorf("only %d of %d sampled rows have %s", met[i], result.rows, condition.Where)
		}
	}
	return err
}

// FirstTime returns the first time in a sample that is written as text, if there is one.
func FirstTime(f *format.Format, layout parse.Layout, sample []byte) (first clock.Stamp, found bool, err error) {
	if f.Roles.Time == "" {
		return first, false, nil
	}
	plan, err := planFor(f, []string{f.Roles.Time})
	if err != nil {
		return first, false, err
	}
	evaluator, err := plan.NewEvaluator()
	var p cachedParser
	if err = errors.Join(err, p.use(f, layout, plan.InputNames())); err != nil || evaluator.Times == nil {
		return first, false, err
	}
	err = eachBatch(p.Parser, &f.Parse, layout, sample[:stretchEnd(sample)], func(int) error {
		_, err := evaluator.Evaluate(&p.Batch)
		return err
	})
	return evaluator.Times.First, evaluator.Times.HasFirst, err
}

// stretchEnd returns the length of the whole lines that make the first few stretches of a sample.
func stretchEnd(sample []byte) int {
	if len(sample) <= stretches*stretchBytes {
		return len(sample)
	}
	return stretches*stretchBytes + slices.Index(sample[stretches*stretchBytes:], '\n') + 1
}
