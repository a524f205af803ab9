package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/query"
	"logkiln/internal/scan"
)

// sqlScans serves a query's scans, and accounts for them.
type sqlScans struct {
	tables       []*sqlTable
	ledger       *ledger
	zone         string
	stopProgress func()

	mutex sync.Mutex
	all   []*scan.Scan
	// unreadable is the first failure of a file, which a query with a LIMIT may not have waited for.
	unreadable error
}

func (s *sqlScans) startProgress() {
	s.stopProgress = sync.OnceFunc(showProgress(s.ledger.stderr, func() (done, total int64) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		for _, each := range s.all {
			done, total = done+each.Done.Load(), total+each.Total.Load()
		}
		return done, total
	}))
}

func (s *sqlScans) offer() []query.Table {
	// A guess need only tell a log from a list to look things up in.
	const bytesPerLine, linesOfPipe = 100, 1 << 24
	var offered []query.Table
	for _, t := range s.tables {
		plan := t.input.Plan()
		table := query.Table{Name: t.name, Fields: t.input.Schema().Fields, FieldsUnknown: plan.Empty}
		if plan.Empty {
			table.Fields = slices.DeleteFunc(slices.Clone(table.Fields), func(f batch.Field) bool { return f.Type == batch.Text })
		}
		for _, file := range plan.Files {
			switch {
			case file.Stored != nil:
				table.Rows, table.IsStored = table.Rows+file.Stored.Rows, true
			case file.IsStream():
				table.Rows, table.Once = table.Rows+linesOfPipe, true
			default:
				table.Rows += 1 + file.Size/bytesPerLine
			}
		}
		t.listed = map[string]int64{}
		table.Select = func(fields []string, hint *filter.Expr) (batch.Stream, error) {
			rows, err := t.input.Select(scan.Request{Fields: fields, Where: t.where, Hint: hint, OnReject: s.listOnce(t)})
			if err != nil {
				return nil, err
			}
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.all = append(s.all, rows)
			return &sqlScan{rows, s, t}, nil
		}
		offered = append(offered, table)
	}
	return offered
}

// listOnce returns one scan's OnReject. Every scan meets a field's faults in the same order, so
// the nth is new if no other scan has got that far.
func (s *sqlScans) listOnce(t *sqlTable) func(account.Reject) error {
	met := map[string]int64{}
	return func(reject account.Reject) error {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if met[reject.Field]++; met[reject.Field] <= t.listed[reject.Field] {
			return nil
		}
		if t.listed[reject.Field]++; s.ledger.onReject == nil {
			return nil
		}
		return s.ledger.onReject(reject)
	}
}

type sqlScan struct {
	*scan.Scan
	scans *sqlScans
	table *sqlTable
}

func (s *sqlScan) Run(ctx context.Context, to batch.Consumer) error {
	err := s.Scan.Run(ctx, to)
	s.scans.mutex.Lock()
	defer s.scans.mutex.Unlock()
	t, summary := s.table, s.Summary()
	// An input of one part is read to its end, however few rows the query wants.
	if !errors.Is(err, context.Canceled) || s.Done.Load() == s.Total.Load() && summary.Bytes >= s.Total.Load() && s.Total.Load() > 0 {
		t.isWhole, s.scans.unreadable = true, cmp.Or(s.scans.unreadable, t.input.Judge(s.Tallies()))
	}
	if len(summary.Places) == 0 {
		summary.Places = t.summary.Places
	}
	if summary.Read > t.summary.Read || summary.Read == t.summary.Read && summary.BadValues >= t.summary.BadValues {
		t.summary = summary
	}
	t.summary.Places = summary.Places
	return err
}

// summarize adds up the tables, once no scan is running.
func (s *sqlScans) summarize(total *account.Summary) {
	var formats []string
	for _, t := range s.tables {
		if name := t.input.Format().Name; !slices.Contains(formats, name) {
			formats = append(formats, name)
		}
		own := t.summary
		own.BadValues = -t.listed[""]
		for _, count := range t.listed {
			own.BadValues += count
		}
		total.Add(own.Counts)
		total.Files, total.Bytes, total.Notes = total.Files+own.Files, total.Bytes+own.Bytes, append(total.Notes, own.Notes...)
		if len(own.Places) > 0 {
			total.Places = own.Places
		}
		if !t.isWhole && own.Read > 0 {
			total.Notes = append(total.Notes, fmt.Sprintf("The query had its answer before the end of %s; the counts are of what was read by then.", t.name))
		}
	}
	total.Format, total.Zone = cmp.Or(strings.Join(formats, ", "), "sql"), s.zone
}

// accountedQuery fills in the summary when the query ends.
type accountedQuery struct {
	query.Result
	scans   *sqlScans
	summary *account.Summary
}

func (q *accountedQuery) Run(ctx context.Context, to batch.Consumer) error {
	err := q.Result.Run(ctx, batch.Before(to, func(next batch.Worker) batch.Worker { return firstRows{next, q.scans.stopProgress} }))
	q.scans.stopProgress()
	q.scans.summarize(q.summary)
	if err = cmp.Or(err, q.scans.unreadable); err != nil {
		return err
	}
	return q.scans.ledger.flush()
}

// firstRows says when a result begins, since its rows may go to the screen that shows progress.
type firstRows struct {
	batch.Worker
	begin func()
}

func (w firstRows) Write(b *batch.Batch) error {
	w.begin()
	return w.Worker.Write(b)
}
