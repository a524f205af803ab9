// Package scan joins files, parsers, derived fields and a filter into one parallel stream of rows,
// and accounts for every line.
//
// Open looks at the inputs once and fixes how they are read. Select then asks for fields.
package scan

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/dataset"
	"logkiln/internal/derive"
	"logkiln/internal/format"
	"logkiln/internal/geo"
	"logkiln/internal/parse"
	"logkiln/internal/source"
)

// Options are the command line's choices of how to read.
type Options struct {
	// Format is --format, and Columns --columns. If both are empty the format is detected.
	Format, Columns string
	Encoding        string
	// Zone is --tz and LogZone --log-tz.
	Zone, LogZone string
	// Year is that of each file's first time, where times have none, or 0.
	Year           int
	Geo            []string
	TrustedProxies []string
	Anonymize      bool
	MaxRejects     string

	// Use, if set, is the format, as it stands: nothing is detected or inferred.
	Use *format.Format `json:"-"`
	// Mentioned are the fields that the command names. Input without rows, whose format cannot be
	// known, is given these.
	Mentioned []batch.Field `json:"-"`
	Stdin     io.Reader     `json:"-"`
	// Threads is 0 for all cores.
	Threads int `json:"-"`
	// ChunkBytes and SplitBytes change how the work is cut up, and never its result.
	ChunkBytes, SplitBytes int
}

// Plan is all that was decided by looking at the inputs. With it, as JSON, another process reads
// the same bytes in the same way. Files may be left out of it.
type Plan struct {
	Options Options
	// Formats has the main format first. Others are of its family.
	Formats []*format.Format
	Files   []File
	// Stored lists the columns of the files that are Parquet, if any. Theirs is the main format.
	Stored []batch.Field
	// Zone is the zone shown.
	Zone string
	// Empty says that no file has rows, and that the format is made up.
	Empty bool
}

// File is a log or a Parquet file, and how it is read.
type File struct {
	*source.File
	// Format is its place in the plan's formats.
	Format int
	Layout parse.Layout
	// YearsEnd is the wall time that ends the twelve months of its times without a year.
	YearsEnd int64
	// Stored is set for a Parquet file.
	Stored *dataset.File
}

// Input is rows that can be scanned any number of times, unless they come from a pipe.
type Input struct {
	plan     Plan
	places   *geo.Places
	catalogs []*derive.Catalog // one for each of the plan's formats
	main     *format.Format
	schema   batch.Schema
	limit    rejectLimit
}

// Open finds the logs, Parquet files and tables that inputs name, and how to read them.
func Open(ctx context.Context, inputs []string, options Options) (*Input, error) {
	found, err := find(ctx, inputs, options.Stdin, nil)
	if err != nil {
		return nil, err
	}
	return (&Sources{found: found}).Open(ctx, options)
}

// OpenFiles is Open for logs that are found already.
func OpenFiles(ctx context.Context, files []*source.File, options Options) (*Input, error) {
	plan, err := planLogs(ctx, files, options)
	if err != nil {
		return nil, err
	}
	return FromPlan(plan)
}

// FromPlan returns the input that a plan describes, without reading any file.
func FromPlan(plan Plan) (*Input, error) {
	in := &Input{plan: plan}
	options := derive.Options{Stored: plan.Stored, Anonymize: plan.Options.Anonymize}
	var err error
	if in.limit, err = parseRejectLimit(plan.Options.MaxRejects); err != nil {
		return nil, err
	}
	if options.TrustedProxies, err = derive.ParseNetworks(plan.Options.TrustedProxies); err != nil {
		return nil, fmt.Errorf("--trusted-proxies: %w", err)
	}
	if options.Zone, err = clock.LoadZone(plan.Zone); err != nil {
		return nil, err
	}
	if in.places, err = geo.Open(plan.Options.Geo); err != nil {
		return nil, err
	}
	in.schema.Zone, options.Places = options.Zone, in.places
	for i, f := range plan.Formats {
		if options.LogZone, err = plan.logZone(f); err != nil {
			return nil, err
		}
		if i == 0 {
			in.schema.ShowOffset = options.LogZone.String() != options.Zone.String()
		}
		catalog, err := derive.NewCatalog(f, options)
		if err != nil {
			return nil, err
		}
		in.catalogs, options.Stored = append(in.catalogs, catalog), nil
		if err := in.offer(catalog.Fields(), f); err != nil {
			return nil, err
		}
	}
	in.main = in.merged()
	return in, nil
}

func (p *Plan) logZone(f *format.Format) (*time.Location, error) {
	return clock.LoadZone(cmp.Or(p.Options.LogZone, f.Zone, p.Zone))
}

func (in *Input) offer(fields []batch.Field, from *format.Format) error {
	earlier := in.schema.Fields
	for _, field := range fields {
		i := slices.IndexFunc(earlier, func(f batch.Field) bool { return f.Name == field.Name })
		if i < 0 {
			in.schema.Fields = append(in.schema.Fields, field)
		} else if as := earlier[i].Type; as != field.Type {
			return fmt.Errorf("%s is %s in the format %s and %s in %s; read their files apart", field.Name, as, in.plan.Formats[0].Name, field.Type, from.Name)
		}
	}
	return nil
}

// merged returns the main format with the fields that only other formats have, and without the
// panels of fields that the input lacks.
func (in *Input) merged() *format.Format {
	merged := in.plan.Formats[0].Clone()
	for _, other := range in.plan.Formats[1:] {
		for _, field := range other.Fields {
			if own := merged.Field(field.Name); own == nil {
				merged.Fields = append(merged.Fields, field)
			} else if !field.Optional && !field.Absent && own.Optional {
				own.Optional = false
			}
		}
	}
	names := in.schema.Names()
	merged.Report.Panels = slices.DeleteFunc(merged.Report.Panels, func(panel format.Panel) bool {
		return slices.ContainsFunc(panel.Fields(), func(name string) bool {
			own := merged.Field(cmp.Or(derive.SourceOf(merged, name), name))
			return own != nil && (own.Optional || !slices.Contains(names, own.Name))
		})
	})
	return merged
}

// Plan returns what was decided. It must not be changed.
func (in *Input) Plan() Plan { return in.plan }

// Schema lists every field on offer.
func (in *Input) Schema() batch.Schema { return in.schema }

// Format returns the format whose name, roles and panels stand for the input.
func (in *Input) Format() *format.Format { return in.main }

// ExtraField is the name of the field extra, which differs where the log has a key of that name.
func (in *Input) ExtraField() string { return in.catalogs[0].ExtraField }

// FileField is the name of the field file, which differs where the log has a key of that name.
func (in *Input) FileField() string { return in.catalogs[0].FileField }

// Locations lists the files that are read, pipes and standard input too.
func (in *Input) Locations() []string {
	var locations []string
	for _, file := range in.plan.Files {
		locations = append(locations, file.Location)
	}
	return locations
}

// DefaultFields lists what `clean` writes: the format's own fields, and then the places.
func (in *Input) DefaultFields() []string {
	var names []string
	for _, field := range in.main.Fields {
		if !field.Hidden && !field.Optional && !field.Internal {
			names = append(names, field.Name)
		}
	}
	for _, place := range []string{"country", "province", "city"} {
		if !slices.Contains(names, place) {
			names = append(names, place)
		}
	}
	offered := in.schema.Names()
	if names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(offered, name) }); len(names) == 0 {
		return []string{in.ExtraField()} // a row needs a column
	}
	return names
}

func (o *Options) threads() int { return cmp.Or(o.Threads, runtime.GOMAXPROCS(0)) }
