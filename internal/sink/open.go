package sink

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/display"
	"logkiln/internal/parquet"
	"logkiln/internal/storage"
	"logkiln/internal/usage"
)

// Open readies a destination for the tables' results. It refuses bad choices, and places that
// cannot be written, before any log is read.
func Open(ctx context.Context, options Options, tables []Table) (Output, error) {
	if options.IsStdout() {
		return openStdout(options, tables)
	}
	if IsFolder(ctx, options.Destination) {
		return openFolder(ctx, options, tables)
	}
	var fallback string
	if existing, _ := storage.Stat(ctx, options.Destination); existing.IsStream || strings.HasPrefix(options.Destination, "/dev/") {
		fallback = "tsv"
	}
	c, err := choose(options, storage.Base(options.Destination), fallback)
	if err = cmp.Or(err, c.checkFits(tables)); err != nil {
		return nil, err
	}
	file, err := Create(ctx, options.Destination, options.Inputs)
	if err != nil {
		return nil, err
	}
	return &fileOutput{choice: c, tables: tables, file: file}, nil
}

// IsFolder reports whether a destination is for part files.
func IsFolder(ctx context.Context, destination string) bool {
	if destination == "" || destination == "-" {
		return false
	}
	existing, err := storage.Stat(ctx, destination)
	return err == nil && existing.IsDir || os.IsPathSeparator(destination[len(destination)-1])
}

// PartEnding checks the options of a folder, and returns the ending of its files.
func PartEnding(options Options) (string, error) {
	c, err := choose(options, "", "tsv")
	return c.ending(), err
}

// Create is storage.Create for a file that the user named: it refuses one of the inputs.
func Create(ctx context.Context, location string, inputs []string) (storage.Pending, error) {
	if err := refuseInput(ctx, location, inputs); err != nil {
		return nil, err
	}
	return storage.Create(ctx, location)
}

func refuseInput(ctx context.Context, location string, inputs []string) error {
	if info, err := storage.Stat(ctx, location); err != nil || info.IsStream {
		return nil //nolint:nilerr // there is nothing to overwrite
	}
	for _, input := range inputs {
		if input == "-" {
			input = "/dev/stdin"
		}
		if storage.Same(ctx, location, input) {
			return usage.Errorf("%s is an input, and input is never modified; write to another name", location)
		}
	}
	return nil
}

// checkFits refuses several tables for the types whose readers expect one schema in a file.
func (c choice) checkFits(tables []Table) error {
	if len(tables) > 1 && (c.as == "parquet" || c.as == "hive") {
		return usage.Errorf("a %s file holds one panel, not %d; choose one with --panel, or write a file a panel with -o DIR/ --as %[1]s", c.as, len(tables))
	}
	return nil
}

// filledTable is a table with its result.
type filledTable struct {
	Table
	Result
}

func fill(tables []Table, results []Result) []filledTable {
	filled := make([]filledTable, len(tables))
	for i := range filled {
		filled[i] = filledTable{tables[i], results[i]}
	}
	return filled
}

func (t Table) title() string { return cmp.Or(t.Title, t.Name) }

// write writes one whole file.
func (c choice) write(ctx context.Context, out io.Writer, screen display.Screen, tables []filledTable, summary *account.Summary) error {
	switch c.as {
	case "xlsx":
		return writeWorkbook(ctx, out, tables)
	case "parquet":
		return writeParquet(ctx, out, tables[0].Rows)
	}
	w := textWriter{file: &textFile{out: out, packing: c.packing}, dialect: c.dialect, header: c.header, summary: cmp.Or(summary, &account.Summary{})}
	var err error
	switch {
	case c.as == "table":
		err = writeForPeople(ctx, w.file, screen, c.header, tables)
	case c.as == "md":
		err = w.writeMarkdown(ctx, tables)
	case c.as == "jsonl":
		err = w.writeJSONLines(ctx, tables)
	case c.as == "json" && tables[0].Name == "":
		err = w.writeJSONArray(ctx, tables[0].Rows)
	case c.as == "json":
		err = w.writeJSONReport(ctx, tables)
	default:
		err = w.writeDelimited(ctx, tables)
	}
	if err != nil {
		return err
	}
	return w.file.finish()
}

func writeParquet(ctx context.Context, out io.Writer, rows batch.Stream) error {
	w := parquet.NewWriter(out, rows.Schema(), parquet.WriterOptions{})
	if err := rows.Run(ctx, w); err != nil {
		return err
	}
	return w.Close()
}

type fileOutput struct {
	choice
	tables []Table
	file   storage.Pending
}

func (o *fileOutput) Write(ctx context.Context, results []Result, summary *account.Summary) error {
	if err := o.write(ctx, o.file, display.Screen{}, fill(o.tables, results), summary); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return o.file.Commit()
}

func (o *fileOutput) Close() error {
	o.file.Abort()
	return nil
}

type stdoutOutput struct {
	choice
	tables []Table
	out    io.Writer
	screen display.Screen
}

func openStdout(options Options, tables []Table) (Output, error) {
	screen, fallback := display.ScreenOf(options.Stdout), "tsv"
	if screen.IsTerminal() {
		fallback = "table"
	}
	c, err := choose(options, "", fallback)
	if err = cmp.Or(err, c.checkFits(tables)); err != nil {
		return nil, err
	}
	if screen.IsTerminal() && c.isBinary() {
		return nil, usage.Errorf("%s is not for a terminal; give -o FILE.%[1]s", c.as)
	}
	if screen.IsTerminal() && c.dialect != nil {
		options.Stdout = escapingWriter{options.Stdout}
	}
	return &stdoutOutput{choice: c, tables: tables, screen: screen, out: options.Stdout}, nil
}

func (o *stdoutOutput) Write(ctx context.Context, results []Result, summary *account.Summary) error {
	return o.write(ctx, o.out, o.screen, fill(o.tables, results), summary)
}

func (o *stdoutOutput) Close() error { return nil }

// escapingWriter keeps the exact types from passing control characters to a terminal.
type escapingWriter struct{ out io.Writer }

func (w escapingWriter) Write(data []byte) (int, error) {
	_, err := io.WriteString(w.out, display.PrintableExcept(batch.View(data), "\t\n"))
	return len(data), err
}
