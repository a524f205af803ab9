package visits

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/format"
	"logkiln/internal/usage"
)

// DefaultGap is the usual silence after which a visit has ended.
const DefaultGap = 30 * time.Minute

// The columns of a visit, after visitor and before the Details. The pages are there if the log has any.
const (
	Start     = "start"
	End       = "end"
	Duration  = "duration"
	Views     = "views"
	Bounce    = "bounce" // whether there was one view only
	EntryPage = "entry_page"
	ExitPage  = "exit_page"
)

// Options say how rows are cut into visits.
type Options struct {
	Subject
	// Gap is the longest silence within a visit.
	Gap time.Duration
	// Page is the field that names a page. If empty it is the format's, if any.
	Page string
	// NoPages leaves out the entry and exit page, which saves holding every view's.
	NoPages bool
	// AllRows takes every row for a view, and not only the format's page views.
	AllRows bool
	// Details are fields whose values a visit takes from its first view.
	Details []string
}

// Plan cuts a log into visits. It never changes, so it may be used by several goroutines at once.
type Plan struct {
	gap    int64
	query  aggregate.Query
	schema batch.Schema
	// Among the columns of the query's result, these have the page (if any) and the details.
	page, details []int
}

// NewPlan plans the visits of a log whose scan offers the available fields.
func NewPlan(available batch.Schema, roles format.Roles, options Options) (*Plan, error) {
	where, err := options.resolve(available, roles)
	if err != nil {
		return nil, err
	}
	if options.Gap < 0 {
		return nil, usage.Errorf("--gap cannot be negative; give a time such as 30m")
	}
	if roles.PageView != "" && !options.AllRows && slices.Contains(available.Names(), roles.PageView) {
		views, err := filter.Parse(filter.Name(roles.PageView))
		if err != nil {
			return nil, err
		}
		where = filter.And(views, where)
	}
	p := &Plan{gap: options.Gap.Microseconds(), query: aggregate.Query{Where: where, By: []string{options.Visitor, options.Time}, Sequences: true}}
	visitor, _ := available.Index(options.Visitor)
	fields := []batch.Field{
		{Name: visitorField, Type: available.Fields[visitor].Type},
		{Name: Start, Type: batch.Time}, {Name: End, Type: batch.Time}, {Name: Duration, Type: batch.Duration},
		{Name: Views, Type: batch.Int}, {Name: Bounce, Type: batch.Bool},
	}
	if page := cmp.Or(options.Page, roles.URL); !options.NoPages && (options.Page != "" || slices.Contains(available.Names(), page)) {
		at, err := available.Index(page)
		if err != nil {
			return nil, fmt.Errorf("--page: %w", err)
		}
		kind := available.Fields[at].Type
		p.page, fields = []int{p.carry(page)}, append(fields, batch.Field{Name: EntryPage, Type: kind}, batch.Field{Name: ExitPage, Type: kind})
	}
	for _, detail := range options.Details {
		at, err := available.Index(detail)
		if err != nil {
			return nil, err
		}
		if slices.Contains(available.With(fields).Names(), detail) {
			return nil, usage.Errorf("a visit has a column %s already", detail)
		}
		p.details, fields = append(p.details, p.carry(detail)), append(fields, available.Fields[at])
	}
	p.schema = available.With(fields)
	return p, nil
}

// carry makes a field a column of the query's result, and returns which.
func (p *Plan) carry(field string) int {
	if !slices.Contains(p.query.By, field) {
		p.query.By = append(p.query.By, field)
	}
	return slices.Index(p.query.By, field)
}

// Query returns what must be computed from the log.
func (p *Plan) Query() aggregate.Query { return p.query }

// Schema describes a visit.
func (p *Plan) Schema() batch.Schema { return p.schema }

// Visits turns the result of Query into a row for each visit, in no fixed order.
func (p *Plan) Visits(result batch.Stream) batch.Stream {
	return walk{sequences: result, schema: result.Schema().With(p.schema.Fields), newWalker: func(out *batch.Batch) walker {
		return &cutter{Plan: p, out: out, ties: slices.Concat(p.page, p.details)}
	}}
}

// cutter is the walker that makes visits.
type cutter struct {
	*Plan
	out *batch.Batch
	// ties are the columns that order rows of equal time.
	ties        []int
	entry, exit row
	views       int64
}

func (c *cutter) step(r row, first bool) {
	now := r.time()
	if !first && now-c.exit.time() > c.gap {
		c.end()
		first = true
	}
	if first {
		c.entry, c.exit, c.views = r, r, r.count()
		return
	}
	c.views += r.count()
	if now == c.entry.time() && r.compare(c.entry, c.ties) < 0 {
		c.entry = r
	}
	if now > c.exit.time() || r.compare(c.exit, c.page) > 0 {
		c.exit = r
	}
}

func (c *cutter) end() {
	start, end, out := c.entry.time(), c.exit.time(), c.out.Columns
	c.entry.appendTo(out[0], visitorColumn)
	figures := [...]int64{start, end, int64(time.UnixMicro(end).Sub(time.UnixMicro(start))), c.views, boolValue(c.views == 1)}
	for i, figure := range figures {
		appendInt(out[1+i], figure)
	}
	out = out[1+len(figures):]
	for _, page := range c.page {
		c.entry.appendTo(out[0], page)
		c.exit.appendTo(out[1], page)
		out = out[2:]
	}
	for i, detail := range c.details {
		c.entry.appendTo(out[i], detail)
	}
	c.out.Rows++
}

func (c *cutter) kept() []*row { return []*row{&c.entry, &c.exit} }

// Run returns the visits of a log that has the fields of Query, by their start and then their
// visitor. They are valid until release is called.
func (p *Plan) Run(ctx context.Context, log batch.Stream, options aggregate.Options) (visits batch.Stream, release func() error, err error) {
	return twoStages(ctx, log, p.query, options, func(sequences batch.Stream, options aggregate.Options) (batch.Stream, func() error, error) {
		sorted, release, err := aggregate.Sort(ctx, swapFirstColumns(p.Visits(sequences)), options)
		if err != nil {
			return nil, nil, err
		}
		return swapFirstColumns(sorted), release, nil
	})
}

func swapFirstColumns(rows batch.Stream) batch.Stream {
	fields, columns := slices.Clone(rows.Schema().Fields), []int{1, 0}
	fields[0], fields[1] = fields[1], fields[0]
	for len(columns) < len(fields) {
		columns = append(columns, len(columns))
	}
	return batch.Project(rows, columns, rows.Schema().With(fields))
}
