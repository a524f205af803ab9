// Command bench times logkiln beside its peers, and generates the logs that they read. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

func suites() []suite {
	return []suite{
		coreSuite(),
		formatsSuite(),
		tablesSuite(),
		exportSuite(),
		sparkSuite(),
		reportSuite(),
		doorsSuite(),
		scaleSuite(),
	}
}

type options struct {
	data, out, page, only string
	scale                 float64
	timeout               time.Duration
	all, prepare, verbose bool
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func rootCommand() *cobra.Command {
	var o options
	var names []string
	for _, s := range suites() {
		names = append(names, s.name)
	}
	command := &cobra.Command{
		Use:          "bench SUITE...",
		Long:         "Time logkiln beside its peers. The suites are " + strings.Join(names, ", ") + ".",
		Example:      "  go run ./bench core\n  go run ./bench formats --only 'caddy|alb' --scale 0.1",
		ValidArgs:    names,
		Args:         cobra.MatchAll(cobra.MinimumNArgs(1), cobra.OnlyValidArgs),
		SilenceUsage: true, SilenceErrors: true,
		RunE: func(command *cobra.Command, args []string) error { return run(command.Context(), o, args) },
	}
	flags := command.Flags()
	flags.StringVar(&o.data, "data", "bench/data", "the folder that keeps inputs and peers between runs")
	flags.StringVar(&o.out, "out", "", "the folder that answers are written to (default: out, in the data folder)")
	flags.StringVar(&o.page, "page", "docs/performance.md", `the page whose tables get the results; "" for none`)
	flags.StringVar(&o.only, "only", ".*", "run the jobs whose whole name matches this regular expression")
	flags.Float64Var(&o.scale, "scale", 1, "multiply the inputs' sizes by this; the page is then left alone")
	flags.DurationVar(&o.timeout, "timeout", 2*time.Minute, "give up on a job when one run takes this long")
	flags.BoolVar(&o.all, "all", false, "also run rivals that are known to be far behind")
	flags.BoolVar(&o.prepare, "prepare", false, "make the inputs, and time nothing")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "show every run")
	command.AddCommand(generateCommand(), readCommand())
	return command
}

func newBench(ctx context.Context, o options) (*bench, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the suites run on Linux only")
	}
	root, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if !exists(filepath.Join(root, "bench", "peers")) {
		return nil, errors.New("run this from the project's top folder")
	}
	if o.out == "" {
		o.out = filepath.Join(o.data, "out")
	}
	for _, folder := range []*string{&o.data, &o.out} {
		if *folder, err = filepath.Abs(*folder); err != nil {
			return nil, err
		}
		// Paths go unquoted into shell commands, SQL and Python.
		if !regexp.MustCompile(`^[\pL\pN/._-]+$`).MatchString(*folder) {
			return nil, fmt.Errorf("%s has a space or a symbol in its path; name another folder with --data or --out", *folder)
		}
		if err := os.MkdirAll(*folder, 0o755); err != nil {
			return nil, err
		}
	}
	if o.scale != 1 {
		o.page = ""
	}
	b := &bench{ctx: ctx, options: o, root: root, binary: filepath.Join(o.data, "bin", "logkiln"), ready: map[string]bool{}}
	log.Print("building logkiln")
	return b, b.do("go", "build", "-o", b.binary, "./cmd/logkiln")
}

func run(ctx context.Context, o options, names []string) error {
	only, err := regexp.Compile("^(" + o.only + ")$")
	if err != nil {
		return fmt.Errorf("--only: %w", err)
	}
	b, err := newBench(ctx, o)
	if err != nil {
		return err
	}
	var ran int
	var failed []string
	for _, s := range suites() {
		for i := range s.jobs {
			j := &s.jobs[i]
			if !slices.Contains(names, s.name) || !only.MatchString(j.name) {
				continue
			}
			ran++
			if err := b.runJob(&s, j); ctx.Err() != nil {
				return errors.New("interrupted")
			} else if err != nil {
				log.Printf("%s: %v", j.name, err)
				failed = append(failed, j.name)
			}
		}
	}
	switch {
	case ran == 0:
		return fmt.Errorf("no job's name matches %s", o.only)
	case len(failed) > 0:
		return fmt.Errorf("these jobs have no result: %s", strings.Join(failed, ", "))
	}
	return nil
}

func (b *bench) runJob(s *suite, j *job) error {
	if b.prepare {
		_, err := b.inputs(j)
		return err
	}
	r, err := b.measure(j, s.budget)
	if err != nil {
		return err
	}
	line := row(j, r)
	fmt.Println(line)
	if b.page == "" {
		return nil
	}
	return record(b.page, s, line)
}
