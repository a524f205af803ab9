package database

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"logkiln/internal/sink"
)

// standIns returns the tables that an export of empty input would replace, without columns.
// Its format is not known, and so neither are a report's panels: those that were asked for
// stand in, or else those that earlier runs wrote.
func (o *output) standIns(ctx context.Context, conn *sql.Conn) (tables []sink.Table, err error) {
	if o.options.keepsRows() {
		return nil, nil
	}
	if len(o.tables) == 1 && o.tables[0].Name == "" {
		return []sink.Table{{}}, nil
	}
	panels := slices.Clone(o.options.Panels)
	if len(panels) == 0 {
		base := o.options.nameOf(sink.Table{})
		rows, err := conn.QueryContext(ctx, o.commentedQuery(), base.schema, o.options.panelMark())
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		for rows.Next() {
			var name string
			if err := rows.Scan(&name); err != nil {
				return nil, err
			}
			// A table that was renamed keeps its comment.
			if panel, found := strings.CutPrefix(strings.ToLower(name), strings.ToLower(base.name)+"_"); found {
				panels = append(panels, name[len(name)-len(panel):])
			}
		}
		if err := rows.Err(); err != nil {
			return nil, err
		}
	}
	for _, panel := range panels {
		tables = append(tables, sink.Table{Name: panel})
	}
	return tables, nil
}
