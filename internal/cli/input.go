package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/filter"
	"logkiln/internal/scan"
	"logkiln/internal/usage"
)

// maxThreads is above the cores of any one machine.
const maxThreads = 4096

// inputFlags say how to read, and which rows to keep.
type inputFlags struct {
	scan.Options
	where              []string
	since, until, date string
}

// addReading adds the flags that say how to read.
func (f *inputFlags) addReading(flags *pflag.FlagSet) {
	flags.StringVarP(&f.Format, "format", "f", "", "a format's `name`, a YAML file, or a pasted nginx log_format or Apache LogFormat (default: detected)")
	flags.StringVar(&f.Columns, "columns", "", "read delimited text without a header as `NAME:TYPE,…`")
	flags.StringVar(&f.Encoding, "encoding", "", "the `name` of the input's encoding, if not UTF-8: gbk, gb18030, big5, latin1…")
	flags.StringVar(&f.Zone, "tz", "", "the `zone` to show and bucket times in (default: the format's, else the first record's offset, else UTC)")
	flags.StringVar(&f.LogZone, "log-tz", "", "the `zone` of times that carry none (default: the format's, else the zone shown)")
	flags.IntVar(&f.Year, "year", 0, "the `year` of each file's first line, where times have none (default: by the file's time)")
	flags.StringArrayVar(&f.Geo, "geo", nil, "look up places in this .mmdb, .xdb or qqwry.dat `file`; repeatable")
	flags.StringSliceVar(&f.TrustedProxies, "trusted-proxies", nil, "take the client from X-Forwarded-For where the peer is in these `networks`")
	flags.BoolVar(&f.Anonymize, "anonymize", false, "cut addresses to their network, after places are looked up")
	flags.StringVar(&f.MaxRejects, "max-rejects", "", "fail past this many rejected lines in a file, or this `share` (default: over 10% and over 10)")
	flags.IntVar(&f.Threads, "threads", 0, "how many cores to use (default: all)")
}

// add adds all the flags.
func (f *inputFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.where, "where", nil, "keep the rows that meet this SQL `condition`")
	flags.StringVar(&f.since, "since", "", "keep rows from this `time` on: a date, a time, today, yesterday or an age such as 7d")
	flags.StringVar(&f.until, "until", "", "keep rows before this `time`")
	flags.StringVar(&f.date, "date", "", "keep the rows of this calendar `day`")
	f.addReading(flags)
}

// options returns the checked options of a command that names some fields.
func (f *inputFlags) options(streams Streams, mentioned ...batch.Field) (scan.Options, error) {
	if f.Threads < 0 || f.Threads > maxThreads {
		return scan.Options{}, usage.Errorf("--threads must be from 1 to %d", maxThreads)
	}
	if f.Year != 0 && (f.Year < 1970 || f.Year > 9998) {
		return scan.Options{}, usage.Errorf("--year must have four digits, from 1970 on")
	}
	for _, zone := range []string{f.Zone, f.LogZone} {
		if _, err := clock.LoadZone(cmp.Or(zone, "UTC")); err != nil {
			return scan.Options{}, err
		}
	}
	where, err := f.parseWhere()
	f.Threads = threadsFor(f.Threads)
	options := f.Options
	options.Stdin, options.Mentioned = streams.In, slices.Concat(mentioned, named(where.Fields()...))
	return options, err
}

// open opens the inputs of a command that names some fields, and returns which rows to keep.
func (f *inputFlags) open(ctx context.Context, streams Streams, inputs []string, mentioned ...batch.Field) (*scan.Input, *filter.Expr, error) {
	options, err := f.options(streams, mentioned...)
	if err != nil {
		return nil, nil, err
	}
	input, err := scan.Open(ctx, inputs, options)
	if err != nil {
		return nil, nil, err
	}
	where, err := f.condition(input)
	return input, where, err
}

// named returns fields of which only the names are known.
func named(names ...string) []batch.Field {
	fields := make([]batch.Field, len(names))
	for i, name := range names {
		fields[i].Name = name
	}
	return fields
}

func (f *inputFlags) parseWhere() (*filter.Expr, error) {
	var all *filter.Expr
	for _, text := range f.where {
		expr, err := filter.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("--where: %w", err)
		}
		all = filter.And(all, expr)
	}
	return all, nil
}

// condition returns --where together with --since, --until and --date.
func (f *inputFlags) condition(input *scan.Input) (*filter.Expr, error) {
	where, err := f.parseWhere()
	if err != nil || f.since+f.until+f.date == "" {
		return where, err
	}
	timeField := input.Format().Roles.Time
	if timeField == "" {
		return nil, usage.Errorf("--since, --until and --date need a time, and the format %s has none", input.Format().Name)
	}
	zone, now := input.Schema().Zone, time.Now()
	since, until := int64(math.MinInt64), int64(math.MaxInt64)
	for _, flag := range []struct {
		name, text string
		narrow     func(instant int64)
	}{
		{"since", f.since, func(instant int64) { since = instant }},
		{"until", f.until, func(instant int64) { until = instant }},
		{"date", f.date, func(instant int64) {
			shown := clock.New(zone)
			day := shown.DayOf(instant)
			since, until = max(since, shown.StartOf(day)), min(until, shown.StartOf(day+1))
		}},
	} {
		if flag.text == "" {
			continue
		}
		instant, err := filter.ParseMoment(flag.text, now, zone)
		if err != nil {
			return nil, usage.Errorf("--%s: %w", flag.name, err)
		}
		flag.narrow(instant)
	}
	return filter.And(filter.Between(timeField, since, until), where), nil
}
