package scan

import (
	"fmt"
	"strconv"
	"strings"

	"logkiln/internal/display"
	"logkiln/internal/usage"
)

// rejectLimit is passed by a file with more rejected lines than both the count and the share.
type rejectLimit struct {
	count int64
	share float64
}

var defaultRejectLimit = rejectLimit{count: 10, share: 0.1}

func parseRejectLimit(text string) (rejectLimit, error) {
	if text == "" {
		return defaultRejectLimit, nil
	}
	if count, err := strconv.ParseUint(text, 10, 63); err == nil {
		return rejectLimit{count: int64(count)}, nil
	}
	number, isPercent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(number, 64)
	if isPercent {
		share /= 100
	}
	if err != nil || !(share >= 0 && share <= 1) {
		return rejectLimit{}, usage.Errorf("--max-rejects %q is neither a number of lines nor a share such as 25%%", text)
	}
	return rejectLimit{share: share}, nil
}

// UnreadableError says that a file is mostly not in the format that it was read as.
type UnreadableError struct{ message string }

func (e *UnreadableError) Error() string { return e.message }

// Judge returns an *UnreadableError for the first tally that fails its file.
func (in *Input) Judge(tallies []Tally) error {
	for _, tally := range tallies {
		all := tally.State.Counts
		all.Add(tally.Unfinished)
		rows := all.Kept + all.Filtered
		fail := func(fault *Fault, advice, text string, args ...any) error {
			file := &in.plan.Files[tally.File]
			return &UnreadableError{fmt.Sprintf("%s, read as %s: %s. In line %d, %s. %s",
				file.Name(), in.plan.Formats[file.Format].Name, fmt.Sprintf(text, args...), fault.Line, fault.Reason, advice)}
		}
		const inspect = "`logkiln inspect` shows more"
		switch {
		case tally.FirstReject != nil && rows == 0:
			return fail(tally.FirstReject, inspect, "every line was rejected")
		case tally.FirstReject != nil && all.Rejected > in.limit.count && float64(all.Rejected) > in.limit.share*float64(all.Read):
			return fail(tally.FirstReject, inspect+", and --max-rejects raises the limit", "%s of %s lines were rejected", display.Count(all.Rejected), display.Count(all.Read))
		case tally.FirstBadTime != nil && !tally.AnyTime && rows == tally.Counts.Kept+tally.Counts.Filtered:
			return fail(tally.FirstBadTime, inspect, "none of its times can be read")
		}
	}
	return nil
}
