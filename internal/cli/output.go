package cli

import (
	"context"
	"path"
	"strings"

	"github.com/spf13/pflag"

	"logkiln/internal/database"
	"logkiln/internal/sink"
	"logkiln/internal/usage"
	"logkiln/internal/web"
)

// outputFlags say where results go.
type outputFlags struct {
	sink     sink.Options
	database database.Options
	fields   []string
	lang     string
}

func (f *outputFlags) add(flags *pflag.FlagSet) {
	flags.StringVarP(&f.sink.Destination, "output", "o", "", "a `file`, typed by its ending; DIR/; or a mysql:// or postgres:// URL (default: standard output)")
	flags.StringVar(&f.sink.As, "as", "", "the output's `type`: "+strings.Join(sink.Types, ", ")+" or html (default: by the ending; table on a terminal, else tsv)")
	flags.StringSliceVar(&f.fields, "fields", nil, "choose, order and rename the columns: `F,F:NEW,…`")
	flags.BoolVar(&f.sink.NoHeader, "no-header", false, "write no line of column names")
	flags.StringVar(&f.sink.Delimiter, "delimiter", "", "the `character` between cells")
	flags.BoolVar(&f.sink.Exact, "exact", false, "in CSV, leave text as it is that a spreadsheet would run as a formula")
	flags.StringVar(&f.lang, "lang", "en", "the `language` of titles and pages: en or zh")
	flags.StringVar(&f.database.Table, "table", "", "the database table's `name`; a report's panels become NAME_PANEL")
	flags.StringVar(&f.database.Mode, "mode", "", "for a table that has rows: `"+strings.Join(database.Modes, "|")+"`")
	flags.StringSliceVar(&f.database.Key, "key", nil, "the `columns` by which rows are upserted or replaced")
	flags.BoolVar(&f.database.AllowEmpty, "allow-empty", false, "let empty input empty a table")
}

func (f *outputFlags) check() error {
	if f.lang = strings.ToLower(f.lang); strings.HasPrefix(f.lang, "zh") {
		f.lang = "zh"
	} else if strings.HasPrefix(f.lang, "en") {
		f.lang = "en"
	} else {
		return usage.Errorf("--lang is en or zh")
	}
	if d := f.database; !database.IsURL(f.sink.Destination) && (d.Table != "" || d.Mode != "" || d.Key != nil || d.AllowEmpty) {
		return usage.Errorf("--table, --mode, --key and --allow-empty need a database: -o mysql://… or -o postgres://…")
	}
	return nil
}

// open readies the destination for some tables, before any log is read.
func (f *outputFlags) open(ctx context.Context, tables []sink.Table, about web.About) (sink.Output, error) {
	destination := f.sink.Destination
	switch ending := strings.ToLower(path.Ext(destination)); {
	case database.IsURL(destination):
		f.database.URL = destination
		return database.Open(ctx, f.database, tables)
	case f.sink.As == "html" || f.sink.As == "" && (ending == ".html" || ending == ".htm"):
		if destination == "" || destination == "-" {
			return nil, usage.Errorf("a page needs a file: -o report.html")
		}
		about.Lang = f.lang
		return web.OpenHTML(ctx, web.HTMLOptions{Destination: destination, Inputs: f.sink.Inputs, About: about}, tables)
	}
	return sink.Open(ctx, f.sink, tables)
}
