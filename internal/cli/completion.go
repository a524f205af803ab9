package cli

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/database"
	"logkiln/internal/format"
	"logkiln/internal/report"
	"logkiln/internal/scan"
	"logkiln/internal/sink"
)

// completionWait bounds the reading of a sample, for which the user's prompt waits.
const completionWait = 2 * time.Second

// addCompletions teaches the shell the values of every command's flags, by the flags' names.
func addCompletions(root *cobra.Command) {
	oneOf := func(values ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	}
	fields, numbers := completeList(fieldNames(nil)), completeList(fieldNames([]batch.Type{batch.Int, batch.Float, batch.Duration, batch.Bool}))
	days, zones := oneOf("today", "yesterday", "1h", "7d"), oneOf("UTC", "Asia/Shanghai", "+08:00")
	byFlag := map[string]cobra.CompletionFunc{
		"by": fields, "per": fields, "max": fields, "min": fields, "distinct": fields, "sum": numbers, "avg": numbers,
		"fields": completeList(columnNames), "sort": completeList(columnNames), "key": completeList(columnNames),
		"visitor": fields, "page": fields, "time": completeList(fieldNames([]batch.Type{batch.Time})),
		"panel": completeList(panelNames), "format": completeFormat,
		"since": days, "until": days, "date": days, "tz": zones, "log-tz": zones,
		"as": oneOf(append(slices.Clone(sink.Types), "html")...), "mode": oneOf(database.Modes...), "lang": oneOf("en", "zh"),
		"encoding": oneOf("gbk", "gb18030", "big5", "latin1", "shift_jis", "euc-kr"),
		"where":    cobra.NoFileCompletions, "step": cobra.NoFileCompletions,
	}
	for _, command := range root.Commands() {
		if command.Name() == "formats" {
			command.ValidArgsFunction = completeFormat
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if complete := byFlag[flag.Name]; complete != nil {
				// This fails only for a flag that is unknown or has a function already.
				_ = command.RegisterFlagCompletionFunc(flag.Name, complete)
			}
		})
	}
}

// completeFormat leaves the shell to offer files, for a YAML one, where no name fits.
func completeFormat(_ *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	entries, _ := format.Library()
	for _, entry := range entries {
		if f, err := entry.Load(); err == nil && !f.IsBase() && strings.HasPrefix(entry.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(entry.Name, f.Description))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}

// lister returns the names that a flag may take, each with any description after a tab.
type lister func(command *cobra.Command, input *scan.Input) []string

// completeList completes the last item of a list that is separated by commas.
func completeList(list lister) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) (lists []string, _ cobra.ShellCompDirective) {
		input := typedInput(command, args)
		if input == nil {
			return cobra.AppendActiveHelp(nil, "name a local input first, to complete its names"), cobra.ShellCompDirectiveNoFileComp
		}
		earlier := typed[:strings.LastIndexByte(typed, ',')+1]
		for _, item := range list(command, input) {
			name, _, _ := strings.Cut(item, "\t")
			// Cobra's script for bash drops a completion that has both a comma and a description.
			if earlier != "" {
				item = name
			}
			// A log chooses its own keys, and a shell must get none that it would expand or a terminal obey.
			if strings.HasPrefix(earlier+name, typed) && !slices.Contains(strings.Split(earlier, ","), name) && !strings.ContainsFunc(name, needsQuoting) {
				lists = append(lists, earlier+item)
			}
		}
		return lists, cobra.ShellCompDirectiveNoFileComp
	}
}

func needsQuoting(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-@", r)
}

// typedInput opens the first local input on the command line. It never reads a pipe or the network.
func typedInput(command *cobra.Command, args []string) *scan.Input {
	local := slices.IndexFunc(args, func(arg string) bool {
		info, err := os.Stat(arg)
		return err == nil && (info.IsDir() || info.Mode().IsRegular())
	})
	if local < 0 {
		return nil
	}
	var options scan.Options
	for name, value := range map[string]*string{"format": &options.Format, "columns": &options.Columns, "encoding": &options.Encoding} {
		*value, _ = command.Flags().GetString(name)
	}
	ctx, cancel := context.WithTimeout(command.Context(), completionWait)
	defer cancel()
	input, err := scan.Open(ctx, args[local:local+1], options)
	if err != nil {
		return nil
	}
	return input
}

// fieldNames lists the fields of the given types, or of any.
func fieldNames(types []batch.Type) lister {
	return func(_ *cobra.Command, input *scan.Input) (names []string) {
		for _, field := range input.Schema().Fields {
			if types == nil || slices.Contains(types, field.Type) {
				names = append(names, cobra.CompletionWithDesc(field.Name, field.Type.String()))
			}
		}
		return names
	}
}

// columnNames lists the columns of a command's result, as far as its flags tell them.
func columnNames(command *cobra.Command, input *scan.Input) (names []string) {
	switch command.Name() {
	case "clean":
		return fieldNames(nil)(command, input)
	case "top":
		per, _ := command.Flags().GetStringSlice("per")
		by, _ := command.Flags().GetStringSlice("by")
		names = slices.Concat(per, by, []string{aggregate.CountColumn})
		for _, measure := range *command.Flag("sum").Value.(measureFlag).measures {
			names = append(names, measure.Name())
		}
	}
	// Cobra parses the flags twice when it completes, which repeats their values.
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func panelNames(_ *cobra.Command, input *scan.Input) (names []string) {
	f := input.Format()
	planned, err := report.New(f.Report, f.Roles, input.Schema(), report.Options{})
	if err != nil {
		return nil
	}
	for _, table := range planned.Tables() {
		names = append(names, table.Name)
	}
	return names
}
