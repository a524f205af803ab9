// Package inspect explains how an input is read.
package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/scan"
	"logkiln/internal/sink"
)

const (
	sampleRows = 3
	// maxFaultKinds is how many kinds of fault are told apart.
	maxFaultKinds = 10
)

// Findings are what an inspection found.
type Findings struct {
	account.Summary
	Description string `json:"description,omitempty"`
	// Whole says that all the input was read.
	Whole  bool    `json:"whole"`
	Fields []Field `json:"fields"`
	Faults []Fault `json:"faults"`
	// Verdict is why other commands would fail on this input, or "".
	Verdict string `json:"verdict,omitempty"`
}

// Field is a field and its values in the first rows, as TSV has them.
type Field struct {
	batch.Field
	// Default says that `clean` writes it unasked.
	Default bool     `json:"default"`
	Values  []string `json:"values"`
}

// Fault is the first of some rejects that have one kind of reason.
type Fault struct {
	account.Reject
	Count int64 `json:"count"`

	kind string
}

var errEnough = errors.New("enough lines were read")

// Run reads every field of about so many lines, or of all if that is 0.
func Run(ctx context.Context, input *scan.Input, lines int64) (*Findings, error) {
	f := &Findings{Description: input.Format().Description, Faults: []Fault{}}
	seen := int64(0)
	count := func(more int) error {
		if seen += int64(more); lines > 0 && seen > lines {
			return errEnough
		}
		return nil
	}
	// Reasons are of one kind if they differ only in their numbers and the value that they quote.
	details := regexp.MustCompile(`^(\S+ )"(?:[^"\\]|\\.)*"|\d+`)
	rows, err := input.Select(scan.Request{Fields: input.Schema().Names(), OnReject: func(reject account.Reject) error {
		f.addFault(reject, details.ReplaceAllString(reject.Reason, "$1"))
		if reject.Field != "" {
			return nil
		}
		return count(1)
	}})
	if err != nil {
		return nil, err
	}
	first := &firstRows{schema: rows.Schema(), count: count}
	err = rows.Run(ctx, first)
	if f.Whole = !errors.Is(err, errEnough); errors.As(err, new(*scan.UnreadableError)) {
		f.Verdict, _, _ = strings.Cut(err.Error(), ". In line ")
	} else if err != nil && f.Whole {
		return nil, err
	}
	f.Summary = rows.Summary()
	defaults := input.DefaultFields()
	for i, field := range rows.Schema().Fields {
		described := Field{Field: field, Default: slices.Contains(defaults, field.Name), Values: []string{}}
		for _, row := range first.lines {
			described.Values = append(described.Values, strings.Split(row, "\t")[i])
		}
		f.Fields = append(f.Fields, described)
	}
	return f, nil
}

func (f *Findings) addFault(reject account.Reject, kind string) {
	if i := slices.IndexFunc(f.Faults, func(known Fault) bool { return known.kind == kind }); i >= 0 {
		f.Faults[i].Count++
	} else if len(f.Faults) < maxFaultKinds {
		f.Faults = append(f.Faults, Fault{Reject: reject, Count: 1, kind: kind})
	}
}

// WriteJSON writes the findings for programs.
func (f *Findings) WriteJSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(f)
}

// firstRows is a consumer that keeps the first rows as lines of TSV, and counts the others.
type firstRows struct {
	schema batch.Schema
	count  func(rows int) error
	lines  []string
}

func (c *firstRows) PartBytes() int { return 0 }

func (c *firstRows) NewWorker() batch.Worker {
	return &firstRowsWorker{all: c, encoder: sink.NewTSVEncoder(c.schema)}
}

type firstRowsWorker struct {
	all     *firstRows
	encoder *sink.Encoder
	text    []byte
	rows    int
}

func (w *firstRowsWorker) Write(b *batch.Batch) error {
	if w.rows < sampleRows {
		w.text = w.encoder.Append(w.text, b)
	}
	w.rows += b.Rows
	return nil
}

func (w *firstRowsWorker) Cut() (func() error, error) {
	lines, rows := strings.SplitN(string(w.text), "\n", sampleRows+1), w.rows
	w.text, w.rows = w.text[:0], 0
	return func() error {
		w.all.lines = append(w.all.lines, lines[:min(rows, sampleRows-len(w.all.lines))]...)
		return w.all.count(rows)
	}, nil
}
