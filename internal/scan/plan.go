package scan

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/batch"
	"logkiln/internal/detect"
	"logkiln/internal/format"
	"logkiln/internal/source"
	"logkiln/internal/storage"
	"logkiln/internal/usage"
)

// remoteLookers is how many files of a remote store are looked at at once.
const remoteLookers = 32

// planner decides how to read logs.
type planner struct {
	Plan
	given    []batch.Field // by --columns, for a format that infers its fields
	forced   *format.Format
	readings []detect.Reading
	// first is the first file with rows, and firstSample its full sample.
	first       int
	firstSample []byte
}

func planLogs(ctx context.Context, files []*source.File, options Options) (Plan, error) {
	p := &planner{Plan: Plan{Options: options}, readings: make([]detect.Reading, len(files))}
	if _, err := source.NewDecoder(options.Encoding); err != nil {
		return Plan{}, err
	}
	for _, file := range files {
		file.Encoding = options.Encoding
		p.Files = append(p.Files, File{File: file})
	}
	for _, step := range []func(context.Context) error{p.chooseFormat, p.detect, p.settleFormats, p.fitEmptyFiles, p.settleTimes} {
		if err := step(ctx); err != nil {
			return Plan{}, err
		}
	}
	return p.Plan, nil
}

func (p *planner) chooseFormat(context.Context) (err error) {
	options := &p.Options
	if options.Columns != "" {
		if p.given, err = format.ParseColumns(options.Columns); err != nil {
			return err
		}
	}
	switch {
	case options.Use != nil:
		p.forced = options.Use
	case options.Format != "":
		switch p.forced, err = loadFormat(options.Format); {
		case err != nil:
			return err
		case p.forced.IsBase():
			return usage.Errorf("the format %s has no syntax; it is for other formats to extend", p.forced.Name)
		case p.given != nil && !p.forced.Infer:
			return usage.Errorf("--columns cannot change the fields of the format %s; leave out one of the two", p.forced.Name)
		}
	case p.given != nil:
		p.forced, err = format.OfColumns(p.given)
	}
	return err
}

// loadFormat returns the format that --format stands for.
func loadFormat(choice string) (f *format.Format, err error) {
	entry, err := format.Choose(choice)
	if err == nil {
		f, err = entry.Load()
	}
	if err != nil {
		return nil, usage.Errorf("%w", err)
	}
	return f, nil
}

// detect looks at the first file with rows in full. A glance will do for those that agree with it.
func (p *planner) detect(ctx context.Context) (err error) {
	var candidates *detect.Candidates
	if p.forced != nil {
		candidates = detect.Forced(p.forced)
	} else if candidates, err = detect.Library(); err != nil {
		return err
	}
	look := func(ctx context.Context, detector *detect.Detector, i int) ([]byte, error) {
		sample, err := p.Files[i].Sample(ctx, source.SampleBytes)
		if err != nil {
			return nil, err
		}
		if p.readings[i], err = detector.Detect(sample); err != nil && !usage.Is(err) {
			err = fmt.Errorf("%s: %w", p.Files[i].Name(), err)
		}
		return sample, err
	}
	for detector := candidates.NewDetector(); p.first < len(p.Files); p.first++ {
		if p.firstSample, err = look(ctx, detector, p.first); err != nil || p.readings[p.first].Format != nil {
			break
		}
	}
	rest := len(p.Files) - p.first - 1
	if err != nil || rest <= 0 {
		return err
	}
	lookers := p.Options.threads()
	if !storage.IsLocal(p.Files[p.first+1].Location) {
		lookers = remoteLookers
	}
	// All files are looked at, so that the error is that of the first, whichever looker meets it.
	errs := make([]error, len(p.Files))
	var group errgroup.Group
	for looker := range min(lookers, rest) {
		group.Go(func() error {
			detector := candidates.NewDetector()
			for i := p.first + 1 + looker; i < len(p.Files) && ctx.Err() == nil; i += lookers {
				var agrees bool
				if glance, err := p.Files[i].Sample(ctx, source.GlanceBytes); err == nil {
					p.readings[i], agrees = detector.Confirm(glance, p.readings[p.first].Format)
				}
				if !agrees {
					_, errs[i] = look(ctx, detector, i)
				}
			}
			return ctx.Err()
		})
	}
	return cmp.Or(group.Wait(), cmp.Or(errs...))
}

func (p *planner) sample(ctx context.Context, file, sampleBytes int) ([]byte, error) {
	if file == p.first {
		return p.firstSample, nil
	}
	return p.Files[file].Sample(ctx, sampleBytes)
}
