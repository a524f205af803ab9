package sink

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"logkiln/internal/account"
	"logkiln/internal/batch"
)

// textWriter writes results in one dialect to one file.
type textWriter struct {
	file    *textFile
	dialect *dialect
	header  bool
	summary *account.Summary
}

// writeDelimited writes several tables as sections, each under a comment with its name.
func (w textWriter) writeDelimited(ctx context.Context, tables []filledTable) error {
	for i, table := range tables {
		var before string
		if len(tables) > 1 {
			before = blankLineUnlessFirst(i) + "# " + table.Name + "\n"
		}
		if w.header {
			before += w.headerOf(table.Rows.Schema())
		}
		if err := w.writeRows(ctx, table.Rows, framing{before: before}); err != nil {
			return err
		}
	}
	return nil
}

func (w textWriter) writeMarkdown(ctx context.Context, tables []filledTable) error {
	for i, table := range tables {
		before := blankLineUnlessFirst(i)
		if table.Name != "" {
			before += "## " + string(w.dialect.appendEscaped(nil, table.title())) + "\n\n"
		}
		before += w.headerOf(table.Rows.Schema())
		for _, field := range table.Rows.Schema().Fields {
			if isNumber(field.Type) {
				before += "| --: "
			} else {
				before += "| --- "
			}
		}
		if err := w.writeRows(ctx, table.Rows, framing{before: before + "|\n"}); err != nil {
			return err
		}
	}
	return nil
}

// writeJSONLines tells the rows of several tables apart by a first key.
func (w textWriter) writeJSONLines(ctx context.Context, tables []filledTable) error {
	key := "panel"
	for slices.ContainsFunc(tables, func(t filledTable) bool { return slices.Contains(t.Rows.Schema().Names(), key) }) {
		key = "_" + key
	}
	for _, table := range tables {
		opening := "{"
		if len(tables) > 1 {
			opening += w.dialect.quoteJSON(key) + ":" + w.dialect.quoteJSON(table.Name) + ","
		}
		if err := w.writeRows(ctx, table.Rows, framing{opening: opening}); err != nil {
			return err
		}
	}
	return nil
}

// writeJSONArray writes a lone table.
func (w textWriter) writeJSONArray(ctx context.Context, rows batch.Stream) error {
	return w.writeRows(ctx, rows, framing{before: "[", opening: "  {", inArray: true, afterLast: "\n", after: "]\n"})
}

// writeJSONReport puts the summary last, since it is complete only when the panels have run.
func (w textWriter) writeJSONReport(ctx context.Context, tables []filledTable) error {
	before := "{\n  \"panels\": {"
	for _, table := range tables {
		before += "\n    " + w.dialect.quoteJSON(table.Name) + ": ["
		if err := w.writeRows(ctx, table.Rows, framing{before: before, opening: "      {", inArray: true, afterLast: "\n    ", after: "]"}); err != nil {
			return err
		}
		before = ","
	}
	summary, err := json.MarshalIndent(w.summary, "  ", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w.file, "\n  },\n  \"summary\": "+string(summary)+"\n}\n")
	return err
}

// headerOf encodes the names as a row, since they may come from the log too.
func (w textWriter) headerOf(schema batch.Schema) string {
	names := batch.New(make([]batch.Field, len(schema.Fields)))
	names.Rows = 1
	for i, column := range names.Columns {
		column.Null, column.Text = []bool{false}, []string{schema.Fields[i].Name}
	}
	encoder := newEncoder(w.dialect, schema.With(make([]batch.Field, len(schema.Fields))), "")
	header := encoder.Append(nil, names)
	w.summary.GuardedFormulas += encoder.guarded
	return string(header)
}

func blankLineUnlessFirst(i int) string { return strings.Repeat("\n", min(i, 1)) }

func isNumber(t batch.Type) bool { return t == batch.Int || t == batch.Float || t == batch.Duration }

// framing is the text around a table's rows.
type framing struct {
	// before waits for the first rows, so that a run that fails at once prints nothing.
	before string
	// opening comes before the first key of each JSON row.
	opening string
	inArray bool
	// afterLast follows the rows if there were any.
	afterLast, after string
}

func (w textWriter) writeRows(ctx context.Context, rows batch.Stream, frame framing) error {
	c := &textConsumer{textWriter: w, framing: frame, schema: rows.Schema()}
	if err := rows.Run(ctx, c); err != nil {
		return err
	}
	// The scan fills in the summary while it runs.
	w.summary.GuardedFormulas += c.guarded
	end := frame.before + frame.after
	if c.begun {
		end = frame.afterLast + frame.after
	}
	_, err := io.WriteString(w.file, end)
	return err
}

// textConsumer has workers encode and compress whole parts, which leaves only the write to do in turn.
type textConsumer struct {
	textWriter
	framing
	schema  batch.Schema
	begun   bool
	guarded int64
}

// textPartBytes keeps the parts that wait to be written small, though JSON is thrice its input.
const textPartBytes = 512 << 10

func (c *textConsumer) PartBytes() int {
	if c.file.packing != unpacked {
		return packedPartBytes
	}
	return textPartBytes
}

func (c *textConsumer) NewWorker() batch.Worker {
	if !c.inArray {
		return &textWorker{to: c, encoder: newEncoder(c.dialect, c.schema, c.opening), part: newPart()}
	}
	// The last row of an array has no comma, so each row brings the one before it.
	encoder := newEncoder(c.dialect, c.schema, ",\n"+c.opening)
	encoder.strands = encoder.strands[:len(encoder.strands)-1]
	return &textWorker{to: c, encoder: encoder, part: newPart()}
}

func (c *textConsumer) emit(p *part, guarded int64) error {
	c.guarded += guarded
	if !c.begun {
		c.begun = true
		if c.inArray {
			p.text = bytes.TrimPrefix(p.text, []byte(","))
			c.file.packing.pack(p)
		}
		if _, err := io.WriteString(c.file, c.before); err != nil {
			return err
		}
	}
	return c.file.writePart(p)
}

type textWorker struct {
	to      *textConsumer
	encoder *Encoder
	part    *part
}

func (w *textWorker) Write(b *batch.Batch) error {
	w.part.text = w.encoder.Append(w.part.text, b)
	return nil
}

func (w *textWorker) Cut() (func() error, error) {
	p, guarded := w.part, w.encoder.guarded
	if len(p.text) == 0 {
		return nil, nil
	}
	w.to.file.packing.pack(p)
	w.part, w.encoder.guarded = newPart(), 0
	// A buffer that grew to this size by doubling would leave as much again behind.
	w.part.text = slices.Grow(w.part.text, len(p.text)+len(p.text)/8)
	return func() error { return w.to.emit(p, guarded) }, nil
}
