package serve

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"logkiln/internal/filter"
	"logkiln/internal/follow"
	"logkiln/internal/report"
	"logkiln/internal/suggest"
	"logkiln/internal/usage"
)

// request is a query's parameters, and the rows that it is asked of.
type request struct {
	url.Values
	state *follow.State
	where *filter.Expr
	// span has math.MinInt64 and math.MaxInt64 for open ends.
	span report.Span
	now  time.Time
}

// parse reads the parameters that choose rows, and checks that the others are among those named.
func (s *server) parse(rawQuery string, others []string) (r request, err error) {
	r = request{state: s.inputs.State(), now: time.Now().Truncate(time.Second)}
	if r.Values, err = url.ParseQuery(rawQuery); err != nil {
		return r, usage.Errorf("the query string is malformed: %w", err)
	}
	known := append([]string{"where", "since", "until", "token"}, others...)
	for name, values := range r.Values {
		if !slices.Contains(known, name) {
			return r, &suggest.UnknownError{Kind: "parameter", Name: name, Known: known}
		}
		if len(values) > 1 && name != "where" {
			return r, usage.Errorf("%s is given %d times; only where may repeat", name, len(values))
		}
	}
	for _, text := range r.Values["where"] {
		if strings.TrimSpace(text) == "" {
			continue
		}
		where, err := filter.Parse(text)
		if err != nil {
			return r, err
		}
		r.where = filter.And(r.where, where)
	}
	if r.span.Since, err = r.moment("since", math.MinInt64); err != nil {
		return r, err
	}
	if r.span.Until, err = r.moment("until", math.MaxInt64); err != nil {
		return r, err
	}
	if r.state.Empty {
		// Until there is a line, nobody knows which fields and panels there are.
		r.where = nil
	}
	switch {
	case r.state.Format.Roles.Time == "" && r.Get("since")+r.Get("until") != "":
		err = usage.Errorf("this log has no time, so since and until do not apply")
	case r.span.Since >= r.span.Until:
		err = usage.Errorf("since must be before until")
	}
	return r, err
}

func (r request) moment(name string, open int64) (int64, error) {
	if r.Get(name) == "" {
		return open, nil
	}
	instant, err := filter.ParseMoment(r.Get(name), r.now, r.state.Rows.Schema().Zone)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return instant, nil
}

// count reads n.
func (r request) count(otherwise, least, most int) (int, error) {
	if !r.Has("n") {
		return otherwise, nil
	}
	n, err := strconv.Atoi(r.Get("n"))
	if err != nil || n < least || n > most {
		return 0, usage.Errorf("n is %q; give a whole number from %d to %d", r.Get("n"), least, most)
	}
	return n, nil
}

func (r request) list(name string, otherwise []string) []string {
	if r.Get(name) == "" {
		return otherwise
	}
	return strings.Split(r.Get(name), ",")
}

// previous returns the span of the same length that ends where the request's begins, if it asks
// to compare. A request without until is taken to end now.
func (r *request) previous() (*report.Span, error) {
	switch compare := r.Get("compare"); {
	case compare == "" || compare == "false":
		return nil, nil
	case compare != "true":
		return nil, usage.Errorf("compare is %q; give true or false", compare)
	case r.Get("since") == "":
		return nil, usage.Errorf("compare needs since, because all time has no period before it")
	}
	if r.Get("until") == "" {
		r.span.Until = max(r.now.Add(time.Second).UnixMicro(), r.span.Since+1)
	}
	previous := r.span.Previous(r.state.Rows.Schema().Zone)
	return &previous, nil
}
