package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/sink"
	"logkiln/internal/visits"
)

// visitDetails are what a visit takes from its first view, unless --fields chooses.
var visitDetails = []string{"referer_host", "country", "province", "city"}

func newSessions(streams Streams) *cobra.Command {
	j := &job{streams: streams}
	var options visits.Options
	command := &cobra.Command{
		Use:   "sessions INPUT...",
		Short: "Cut each visitor's page views into visits",
		Long: `Cut each visitor's page views into visits, and print one row a visit, by its start.

A visit ends at a silence longer than --gap. The input may be in any order. Beside a visit's own
columns, --fields can name any field of the log, which is taken from the first view.`,
		Example: `  logkiln sessions access.log
  logkiln sessions 'logs/*.gz' --gap 10m -o visits.parquet
  logkiln sessions access.log --fields start,views,entry_page,browser`,
		Args: needInputs,
		RunE: func(command *cobra.Command, args []string) error {
			return runSessions(command.Context(), j, options, args)
		},
	}
	flags := command.Flags()
	flags.Var(newSpanFlag(&options.Gap, "30m"), "gap", "the longest silence within a visit")
	addSubjectFlags(flags, &options.Subject)
	flags.StringVar(&options.Page, "page", "", "the `field` that names a page (default: the format's)")
	flags.BoolVar(&options.AllRows, "all-requests", false, "in a web log, also count images, scripts, errors and bots")
	j.addFlags(command)
	return command
}

func addSubjectFlags(flags *pflag.FlagSet, subject *visits.Subject) {
	flags.StringVar(&subject.Visitor, "visitor", "", "the `field` that tells visitors apart (default: the format's)")
	flags.StringVar(&subject.Time, "time", "", "the `field` that orders a visitor's rows (default: the format's)")
}

// spanFlag is a length of time, written as the ages of --since are.
type spanFlag struct {
	text string
	span *time.Duration
}

func newSpanFlag(span *time.Duration, initial string) *spanFlag {
	f := &spanFlag{span: span}
	_ = f.Set(initial)
	return f
}

func (f *spanFlag) String() string { return f.text }

func (f *spanFlag) Type() string { return "time" }

func (f *spanFlag) Set(text string) error {
	age, ok := filter.ParseAge(text)
	if !ok && text != "0" {
		return errors.New("give a length of time such as 90s, 30m, 1h30m or 7d")
	}
	// Sub stops at the longest Duration, where multiplying would overflow.
	f.text, *f.span = text, time.UnixMicro(age).Sub(time.UnixMicro(0))
	return nil
}

func runSessions(ctx context.Context, j *job, options visits.Options, inputs []string) error {
	mentioned := options.Mentioned()
	if options.Page != "" {
		mentioned = append(mentioned, named(options.Page)...)
	}
	choices, err := parseChoices(j.out.fields)
	if err != nil {
		return err
	}
	wanted := visitDetails
	if choices != nil {
		wanted = nil
		for _, c := range choices {
			wanted = append(wanted, c.field)
		}
	}
	if err := j.open(ctx, inputs, append(mentioned, named(wanted...)...)...); err != nil {
		return err
	}
	available, roles := j.input.Schema(), j.input.Format().Roles
	bare, err := visits.NewPlan(available, roles, options)
	if err != nil {
		return err
	}
	for _, field := range wanted {
		if slices.Contains(available.Names(), field) && !slices.Contains(append(bare.Schema().Names(), options.Details...), field) {
			options.Details = append(options.Details, field)
		}
	}
	// Pages also decide which of several views of equal time gives the details.
	options.NoPages = choices != nil && len(options.Details) == 0 && !slices.Contains(wanted, visits.EntryPage) && !slices.Contains(wanted, visits.ExitPage)
	plan, err := visits.NewPlan(available, roles, options)
	if err != nil {
		return err
	}
	// Rows that belong to no visit are counted as filtered.
	j.where = filter.And(j.where, plan.Query().Where)
	return j.run(ctx, task{
		fields: plan.Query().Fields(),
		tables: []sink.Table{{Schema: plan.Schema()}},
		compute: func(ctx context.Context, rows batch.Stream) ([]sink.Result, func() error, error) {
			result, release, err := plan.Run(ctx, rows, j.aggregate)
			return []sink.Result{{Rows: result}}, release, err
		},
	})
}
