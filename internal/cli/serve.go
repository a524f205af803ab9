package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"logkiln/internal/aggregate"
	"logkiln/internal/display"
	"logkiln/internal/follow"
	"logkiln/internal/report"
	"logkiln/internal/serve"
	"logkiln/internal/usage"
	"logkiln/internal/web"
)

type serveFlags struct {
	listen, token string
	hosts         []string
	report        report.Options
	in            inputFlags
	out           outputFlags // only its language
	memory        memoryFlag
}

func newServe(streams Streams) *cobra.Command {
	f := new(serveFlags)
	command := &cobra.Command{
		Use:   "serve INPUT...",
		Short: "Show the report in a browser, live, with filters",
		Long: `Show the report in a browser, live, with filters.

It follows files as they grow and rotate. On any address but loopback it requires a token,
which it makes up and prints unless --token or LOGKILN_TOKEN gives one.`,
		Example: `  logkiln serve access.log
  logkiln serve logs/ --since 30d --lang zh
  logkiln serve access.log --listen 0.0.0.0:8080`,
		Args: needInputs,
		RunE: func(command *cobra.Command, args []string) error { return f.run(command.Context(), streams, args) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080", "the `address` to listen on; port 0 takes any that is free")
	flags.StringVar(&f.token, "token", "", "require this `secret` of every client (default: $LOGKILN_TOKEN)")
	flags.StringSliceVar(&f.hosts, "allow-host", nil, "also answer to these host `names`, as behind a proxy")
	flags.StringSliceVar(&f.report.Panels, "panel", nil, "the `panels` to show (default: all)")
	flags.BoolVar(&f.report.Visits, "visits", false, "add the panels visits, entry and exit, with visits cut at 30 minutes")
	flags.IntVarP(&f.report.Limit, "limit", "n", defaultLimit, "how many rows a ranking shows; 0 for all")
	flags.StringVar(&f.out.lang, "lang", "en", "the page's `language`: en or zh")
	f.in.add(flags)
	f.memory.add(flags)
	return command
}

func (f *serveFlags) run(ctx context.Context, streams Streams, inputs []string) (err error) {
	scanOptions, optionsErr := f.in.options(streams)
	memory, memoryErr := f.memory.bytes()
	if err := cmp.Or(optionsErr, memoryErr, checkLimit(f.report.Limit), f.out.check()); err != nil {
		return err
	}
	if _, _, err := net.SplitHostPort(f.listen); err != nil {
		return usage.Errorf("--listen %q is not a host and a port, such as 127.0.0.1:8080", f.listen)
	}
	f.report.Panels, f.report.Chinese = trimAll(f.report.Panels), f.out.lang == "zh"
	follower, err := follow.Open(ctx, follow.Options{Inputs: inputs, Scan: scanOptions, Where: f.in.condition, Memory: memory / 2})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, follower.Close()) }()
	state := follower.State()
	if _, err := report.New(state.Format.Report, state.Format.Roles, state.Rows.Schema(), f.report); err != nil && !state.Empty {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	access := serve.AccessFor(listener.Addr(), cmp.Or(f.token, os.Getenv("LOGKILN_TOKEN")), trimAll(f.hosts))
	handler := serve.Handler(follower, serve.Options{
		About:     web.About{Lang: f.out.lang, Inputs: inputs, Where: state.Where},
		Report:    f.report,
		Aggregate: aggregate.Options{Memory: memory / 2, Threads: f.in.Threads},
		Access:    access,
	})
	fmt.Fprintln(streams.Out, access.URL(listener.Addr()))
	fmt.Fprintln(streams.Err, "Open that address in a browser. Ctrl-C stops.")
	tell := func(problem string) { fmt.Fprintln(streams.Err, display.Printable(problem)) }
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return follower.Run(ctx, tell) })
	group.Go(func() error { return serve.Run(ctx, listener, handler) })
	return group.Wait()
}
