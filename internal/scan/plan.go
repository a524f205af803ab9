package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/detect"
	"logkiln/internal/format"
	"logkiln/internal/parse"
	"logkiln/internal/source"
	"logkiln/internal/storage"
	"logkiln/internal/usage"
)

const (
	// remoteLookers is how many files of a remote store are looked at at once.
	remoteLookers = 32
	// inferenceFiles is how many files, evenly spread, have a say in which fields there are.
	inferenceFiles = 16
	// yearSlack is how far before a file's first line a later one may be dated.
	yearSlack = 7 * 24 * time.Hour
)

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
		entry, err := format.Choose(options.Format)
		if err == nil {
			p.forced, err = entry.Load()
		}
		switch {
		case err != nil:
			return usage.Errorf("%w", err)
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

// settleFormats lists the files' formats, each with the fields that its files turn out to have.
func (p *planner) settleFormats(ctx context.Context) error {
	if i := slices.IndexFunc(p.readings, func(r detect.Reading) bool { return r.Header != nil }); i >= 0 && p.first == len(p.Files) {
		p.first, p.readings[i].Format = i, p.readings[i].Header
		p.firstSample = nil
	}
	var detected []*format.Format
	for i, reading := range p.readings {
		if reading.Format == nil {
			continue
		}
		if err := p.checkSharesFields(i); err != nil {
			return err
		}
		if !slices.Contains(detected, reading.Format) {
			detected = append(detected, reading.Format)
		}
	}
	// The format with the most to say gives the input its name and panels.
	slices.SortStableFunc(detected, func(a, b *format.Format) int { return presentFields(b) - presentFields(a) })
	for place, f := range detected {
		var files []int
		settled := f.Clone()
		for i, reading := range p.readings {
			if reading.Format == f {
				files, p.Files[i].Format, p.Files[i].Layout = append(files, i), place, reading.Layout
				for _, name := range reading.Seen {
					settled.Field(name).Optional = false
				}
			}
		}
		if err := p.addFormat(ctx, settled, files); err != nil {
			return err
		}
	}
	if len(detected) > 0 {
		return nil
	}
	if p.forced != nil && !p.forced.Infer {
		return p.addFormat(ctx, p.forced.Clone(), nil)
	}
	return p.makeUpFormat()
}

func presentFields(f *format.Format) (count int) {
	for _, field := range f.Fields {
		if !field.Absent && !field.Internal {
			count++
		}
	}
	return count
}

func (p *planner) checkSharesFields(file int) error {
	first, other := p.readings[p.first], p.readings[file]
	if first.Format != other.Format && (first.Format.Family == "" || first.Format.Family != other.Format.Family) {
		return fmt.Errorf("%s is in the format %s, but %s is %s, and their fields differ; read them apart",
			p.Files[p.first].Name(), first.Format.Name, p.Files[file].Name(), other.Format.Name)
	}
	if first.Format.Parse.Header != parse.HeaderRequired || p.forced != nil {
		return nil
	}
	shared := 0
	for _, column := range other.Layout.Columns {
		if slices.Contains(first.Layout.Columns, column) {
			shared++
		}
	}
	if 2*shared <= min(len(first.Layout.Columns), len(other.Layout.Columns)) {
		return fmt.Errorf("%s and %s have different columns; read them apart, or give --format %s to read them as one table",
			p.Files[p.first].Name(), p.Files[file].Name(), first.Format.Name)
	}
	return nil
}

func (p *planner) addFormat(ctx context.Context, f *format.Format, files []int) (err error) {
	if f.Infer {
		if f, err = p.infer(ctx, f, files); err != nil {
			return err
		}
	}
	// A nested key may also be named by its path, with dots.
	for _, mentioned := range p.Options.Mentioned {
		i := slices.IndexFunc(f.Fields, func(field format.Field) bool { return field.Key == mentioned.Name && !field.Internal })
		if i >= 0 && f.Field(mentioned.Name) == nil && f.Parse.Syntax == parse.JSON && slices.Contains([]byte(mentioned.Name), '.') {
			f.Fields = append(f.Fields, format.Field{Name: mentioned.Name, From: format.Names{f.Fields[i].Name}, Hidden: true})
		}
	}
	p.Formats = append(p.Formats, f)
	return nil
}

// infer samples some files, and each whose header has a column that none before it has.
func (p *planner) infer(ctx context.Context, f *format.Format, files []int) (*format.Format, error) {
	var samples []detect.Sample
	columns := map[string]bool{}
	every := (len(files) + inferenceFiles - 1) / inferenceFiles
	for n, i := range files {
		known := len(columns)
		for _, column := range p.Files[i].Layout.Columns {
			columns[column] = true
		}
		if n%every != 0 && n != len(files)-1 && len(columns) == known {
			continue
		}
		text, err := p.sample(ctx, i, source.SampleBytes)
		if err != nil {
			return nil, err
		}
		samples = append(samples, detect.Sample{Layout: p.Files[i].Layout, Text: text})
	}
	return detect.Infer(f, samples, p.given)
}

func (p *planner) sample(ctx context.Context, file, sampleBytes int) ([]byte, error) {
	if file == p.first {
		return p.firstSample, nil
	}
	return p.Files[file].Sample(ctx, sampleBytes)
}

// makeUpFormat lets any command run on input without rows.
func (p *planner) makeUpFormat() error {
	fields := slices.Concat(p.given, p.Options.Mentioned, []batch.Field{{Name: "time"}})
	var once []batch.Field
	for _, field := range fields {
		if field.Name == "time" {
			field.Type = batch.Time
		}
		if i := slices.IndexFunc(once, func(f batch.Field) bool { return f.Name == field.Name }); i < 0 {
			once = append(once, field)
		} else if once[i].Type == batch.Text {
			once[i].Type = field.Type
		}
	}
	f, err := format.OfFields("empty", once)
	if err != nil {
		return err
	}
	f.Parse, f.Report.Panels = parse.Spec{Syntax: parse.Delimited, Header: parse.HeaderRequired}, nil
	p.Formats, p.Empty = []*format.Format{f}, true
	return nil
}

// fitEmptyFiles gives files without rows a layout in the main format, to count their lines by.
func (p *planner) fitEmptyFiles(ctx context.Context) error {
	for i, reading := range p.readings {
		if reading.Format == nil && p.Formats[0].Parse.Syntax == parse.Delimited {
			sample, err := p.Files[i].Sample(ctx, source.GlanceBytes)
			if err != nil {
				return err
			}
			p.Files[i].Layout, _ = parse.Sniff(&p.Formats[0].Parse, sample)
		}
	}
	return nil
}

func (p *planner) firstTime(ctx context.Context, i int) (clock.Stamp, bool, error) {
	sample, err := p.sample(ctx, i, source.GlanceBytes)
	if err != nil {
		return clock.Stamp{}, false, err
	}
	return detect.FirstTime(p.Formats[p.Files[i].Format], p.Files[i].Layout, sample)
}

// settleTimes fixes the zone shown, and the year of times that have none.
func (p *planner) settleTimes(ctx context.Context) error {
	if p.Zone = cmp.Or(p.Options.Zone, p.Formats[0].Zone); p.Zone == "" && p.first < len(p.Files) {
		first, _, err := p.firstTime(ctx, p.first)
		if err != nil {
			return err
		}
		p.Zone = clock.FixedZone(int(first.Offset / clock.Second)).String()
	}
	p.Zone = cmp.Or(p.Zone, time.UTC.String())
	zone, err := p.logZone(p.Formats[0])
	if err != nil {
		return err
	}
	logClock := clock.New(zone)
	for i := range p.Files {
		p.Files[i].YearsEnd = logClock.Wall(p.Files[i].ModTime.UnixMicro()) + clock.Day
		if p.Options.Year == 0 || p.readings[i].Format == nil {
			continue
		}
		first, found, err := p.firstTime(ctx, i)
		if err != nil {
			return err
		}
		if start := time.UnixMicro(first.Wall).UTC(); found && first.NoYear {
			p.Files[i].YearsEnd = start.AddDate(p.Options.Year-start.Year(), 0, 0).Add(-yearSlack).AddDate(1, 0, -1).UnixMicro()
		}
	}
	return nil
}
