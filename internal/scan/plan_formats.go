package scan

import (
	"context"
	"fmt"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/detect"
	"logkiln/internal/format"
	"logkiln/internal/parse"
	"logkiln/internal/source"
)

// inferenceFiles is how many files, evenly spread, have a say in which fields there are.
const inferenceFiles = 16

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
	slices.SortStableFunc(detected, func(a, b *format.Format) int { return b.PresentFields() - a.PresentFields() })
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

// isKin reports whether files of two formats may be read together.
func isKin(a, b *format.Format) bool {
	return a.Name == b.Name || a.Family != "" && a.Family == b.Family
}

func kinError(nameA string, a *format.Format, nameB string, b *format.Format) error {
	return fmt.Errorf("%s is in the format %s, but %s is %s, and their fields differ; read them apart", nameA, a.Name, nameB, b.Name)
}

func (p *planner) checkSharesFields(file int) error {
	first, other := p.readings[p.first], p.readings[file]
	if !isKin(first.Format, other.Format) {
		return kinError(p.Files[p.first].Name(), first.Format, p.Files[file].Name(), other.Format)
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
