package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"mime"
	"net/http"
	"slices"
	"sync"

	"logkiln/internal/account"
	"logkiln/internal/clock"
	"logkiln/internal/filter"
	"logkiln/internal/report"
	"logkiln/internal/sink"
	"logkiln/internal/usage"
	"logkiln/internal/web"
)

const (
	defaultRows = 200
	maxRows     = 10_000
	// previousRanks is how deep the previous period is ranked, to find what today's leaders had then.
	previousRanks = 500
	maxCacheBytes = 32 << 20
)

// condition is that of the request's rows within a span.
func (r request) condition(span report.Span) *filter.Expr {
	return filter.And(filter.Between(r.state.Format.Roles.Time, span.Since, span.Until), r.where)
}

// run computes a report of the rows in a span, and hands its results to use.
func (s *server) run(ctx context.Context, r request, span report.Span, limit int, use func(*report.Report, []sink.Result, account.Summary) error) error {
	options := s.Report
	options.Panels, options.Per, options.Limit = r.list("panel", options.Panels), r.list("per", options.Per), limit
	if r.state.Empty {
		options = report.Options{Chinese: options.Chinese}
	}
	if span.Since > math.MinInt64 && span.Until < math.MaxInt64 {
		options.Span = span
	}
	planned, err := report.New(r.state.Format.Report, r.state.Format.Roles, r.state.Rows.Schema(), options)
	if err != nil {
		return err
	}
	answers, err := r.state.Rows.Aggregate(ctx, r.condition(span), planned.Queries(), s.Aggregate)
	if err != nil {
		return err
	}
	results, release, err := planned.Finish(ctx, answers.Results, s.Aggregate)
	if err != nil {
		return cmp.Or(err, answers.Release())
	}
	summary := r.state.Summary
	summary.Filtered, summary.Kept = summary.Filtered+summary.Kept-answers.Rows, answers.Rows
	return cmp.Or(use(planned, results, summary), release(), answers.Release())
}

func (s *server) view(ctx context.Context, r request, span report.Span, limit int) (view web.View, err error) {
	err = s.run(ctx, r, span, limit, func(planned *report.Report, results []sink.Result, summary account.Summary) error {
		view.Summary, view.Counts = summary, r.state.Format.Report.Counts
		if view.Panels, err = web.ReadPanels(ctx, planned.Tables(), results); err != nil {
			return err
		}
		for i := range view.Panels {
			view.Panels[i].Keys, view.Panels[i].Where = planned.RowFilter(i)
		}
		return nil
	})
	return view, err
}

func (s *server) report(ctx context.Context, w http.ResponseWriter, r request) error {
	limit, err := r.count(s.Report.Limit, 0, maxRows)
	if err != nil {
		return err
	}
	previous, err := r.previous()
	if err != nil {
		return err
	}
	return s.answers.write(w, r, "report", func() (any, error) {
		view, err := s.view(ctx, r, r.span, limit)
		if err != nil || previous == nil {
			return view, err
		}
		if limit > 0 {
			limit = max(limit, previousRanks)
		}
		earlier, err := s.view(ctx, r, *previous, limit)
		c := clock.New(r.state.Rows.Schema().Zone)
		view.Previous = &web.Period{Since: string(c.AppendRFC3339(nil, previous.Since)), Until: string(c.AppendRFC3339(nil, previous.Until)), Panels: earlier.Panels}
		return view, err
	})
}

func (s *server) rows(ctx context.Context, w http.ResponseWriter, r request) error {
	count, err := r.count(defaultRows, 1, maxRows)
	if err != nil {
		return err
	}
	rows, err := r.state.Rows.Select(r.list("fields", r.state.Fields), r.condition(r.span), 1)
	if err != nil {
		return err
	}
	return s.answers.write(w, r, "rows", func() (any, error) { return web.ReadTable(ctx, rows.Last(count)) })
}

var downloadTypes = []string{"csv", "tsv", "jsonl", "json", "md", "parquet"}

func (s *server) download(ctx context.Context, w http.ResponseWriter, r request) error {
	limit, err := r.count(0, 0, math.MaxInt32)
	as := cmp.Or(r.Get("as"), "csv")
	switch {
	case err != nil:
		return err
	case len(r.list("panel", nil)) != 1:
		return usage.Errorf("name one panel to download, as in panel=totals")
	case !slices.Contains(downloadTypes, as):
		return usage.Errorf("as is %q; give one of %v", as, downloadTypes)
	}
	return s.run(ctx, r, r.span, limit, func(planned *report.Report, results []sink.Result, summary account.Summary) error {
		table := planned.Tables()[0]
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": table.Name + "." + as}))
		table.Name = "" // written as the lone result of `top` is
		output, err := sink.Open(ctx, sink.Options{As: as, Stdout: w}, []sink.Table{table})
		if err != nil {
			return err
		}
		return cmp.Or(output.Write(ctx, results[:1], &summary), output.Close())
	})
}

// answerCache spares the work when several people watch one view, or one goes Back.
type answerCache struct {
	sync.Mutex
	version string
	bytes   int
	answers map[string][]byte
}

func (c *answerCache) write(w http.ResponseWriter, r request, kind string, compute func() (any, error)) error {
	// The span is in the key because an age such as 1h moves with the clock.
	key := fmt.Sprint(kind, r.state.Version, r.span, r.Encode())
	c.Lock()
	answer, ok := c.answers[key]
	c.Unlock()
	if !ok {
		value, err := compute()
		if err != nil {
			return err
		}
		if answer, err = json.Marshal(value); err != nil {
			return err
		}
		c.Lock()
		if c.bytes += len(key) + len(answer); c.version != r.state.Version || c.bytes > maxCacheBytes {
			c.version, c.bytes, c.answers = r.state.Version, len(key)+len(answer), map[string][]byte{}
		}
		c.answers[key] = answer
		c.Unlock()
	}
	w.Header().Set("Content-Type", "application/json")
	_, err := w.Write(answer)
	return err
}
