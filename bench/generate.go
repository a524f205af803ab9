package main

import (
	"errors"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"logkiln/internal/loggen"
)

//go:generate go run . generate course --lines 1500 -o ../examples/course.txt
//go:generate go run . generate track --lines 200 --days 1 -o ../examples/track.data
//go:generate go run . generate audit --lines 120 --days 1 -o ../examples/audit.log
//go:generate go run . generate combined --lines 600 --days 2 -o ../examples/access.log

// byteSize is a flag such as 500MB.
type byteSize int64

func (s *byteSize) String() string { return humanize.Bytes(uint64(*s)) }
func (s *byteSize) Type() string   { return "size" }

func (s *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	*s = byteSize(size)
	return err
}

func generateCommand() *cobra.Command {
	var options loggen.Options
	var output string
	command := &cobra.Command{
		Use:     "generate LOG",
		Short:   "Write a made-up log",
		Long:    "Write a made-up log. LOG is one of: " + strings.Join(loggen.Names(), ", ") + ".",
		Example: "  go run ./bench generate combined --size 500MB -o access.log",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if output == "" {
				return loggen.Write(command.OutOrStdout(), args[0], options)
			}
			file, err := os.Create(output)
			if err != nil {
				return err
			}
			return errors.Join(loggen.Write(file, args[0], options), file.Close())
		},
	}
	flags := command.Flags()
	flags.StringVarP(&output, "output", "o", "", "the file to write (default: standard output)")
	flags.Int64Var(&options.Lines, "lines", 0, "the size in lines")
	flags.Var((*byteSize)(&options.Bytes), "size", "the size in bytes, such as 500MB")
	flags.Uint64Var(&options.Seed, "seed", 1, "another seed gives another log")
	flags.IntVar(&options.Days, "days", 3, "the days that the log spans")
	flags.BoolVar(&options.Shuffled, "shuffled", false, "put times in no order")
	flags.BoolVar(&options.UniqueAddresses, "unique-addresses", false, "give every line another address")
	flags.BoolVar(&options.LongURLs, "long-urls", false, "add long tracking parameters to URLs")
	flags.BoolVar(&options.NonASCII, "non-ascii", false, "put unescaped Chinese, Cyrillic and emoji in URLs")
	flags.IntVar(&options.BadPercent, "bad-percent", 0, "cut this percentage of the lines short")
	return command
}
