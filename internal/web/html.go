package web

import (
	"context"
	"errors"
	"fmt"

	"logkiln/internal/account"
	"logkiln/internal/sink"
	"logkiln/internal/storage"
)

// HTMLOptions say where a saved page goes and what it is about.
type HTMLOptions struct {
	Destination string
	// Inputs are the files that must not be overwritten.
	Inputs []string
	About  About
}

// OpenHTML returns the output that saves results as one page, which needs no server or network.
func OpenHTML(ctx context.Context, options HTMLOptions, tables []sink.Table) (sink.Output, error) {
	file, err := sink.Create(ctx, options.Destination, options.Inputs)
	if err != nil {
		return nil, err
	}
	return savedPage{file: file, about: options.About, tables: tables}, nil
}

type savedPage struct {
	file   storage.Pending
	about  About
	tables []sink.Table
}

func (p savedPage) Write(ctx context.Context, results []sink.Result, summary *account.Summary) error {
	panels, err := ReadPanels(ctx, p.tables, results)
	if errors.Is(err, ErrTooLarge) {
		return fmt.Errorf("%w; keep fewer with -n or --where, write .csv or .parquet, or use logkiln serve", err)
	}
	if err != nil {
		return err
	}
	if err := WritePage(p.file, p.about, &View{Summary: *summary, Counts: p.about.Report.Counts, Panels: panels}); err != nil {
		return err
	}
	return p.file.Commit()
}

func (p savedPage) Close() error {
	p.file.Abort()
	return nil
}
