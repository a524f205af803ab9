package spark

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/warehouse"
)

const (
	// fetchBytes is about how much of a query's result the driver and the client hold at once.
	fetchBytes = fetchChunks * chunkBytes
	batchRows  = 2048
)

// Table is a table under the name that a query uses.
type Table struct {
	Name string
	*warehouse.Table
}

// Query is Spark SQL that has been checked, and whose rows are a batch.Stream.
type Query struct {
	session *session
	text    string
	schema  batch.Schema
	// cells turn the columns c0, c1… into the text that appendRow reads.
	cells []string
}

// Prepare starts Spark and finds the columns of a query. It ships no binary.
func Prepare(ctx context.Context, options Options, text string, tables []Table, zone *time.Location) (*Query, error) {
	var views string
	for _, table := range tables {
		view, err := table.view(ctx)
		if err != nil {
			return nil, err
		}
		views += view
	}
	dir, err := os.MkdirTemp("", "logkiln-spark-")
	if err != nil {
		return nil, err
	}
	s, err := startSession(ctx, options, dir, []string{"spark.sql.session.timeZone=" + zone.String()}, nil)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	q := &Query{session: s, text: strings.TrimRight(strings.TrimPrefix(text, "\ufeff"), "; \t\r\n"), schema: batch.Schema{Zone: zone}}
	err = s.query(ctx, views+"DESCRIBE QUERY "+q.text+"\n;", func(line []byte) error {
		if cells := strings.Split(string(line), "\t"); len(cells) == 3 {
			q.addColumn(strings.TrimSpace(cells[0]), strings.TrimSpace(cells[1]))
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, q.Close())
	}
	return q, nil
}

var sparkTypes = [...]string{
	batch.Text: "STRING", batch.Int: "BIGINT", batch.Float: "DOUBLE", batch.Bool: "BOOLEAN",
	batch.Time: "TIMESTAMP", batch.Date: "DATE", batch.Duration: "DOUBLE",
}

// view states the columns, since older files lack the fields that were added later.
func (t Table) view(ctx context.Context) (string, error) {
	published, err := t.IsPublished(ctx)
	if err != nil {
		return "", err
	}
	if !published {
		return "", fmt.Errorf("the last change to %s is not yet in its folder, which Spark reads; `logkiln compact` or the next load puts it there", t.Dir)
	}
	location, err := t.HiveLocation()
	var columns string
	for _, field := range t.Fields {
		columns += warehouse.HiveIdentifier(field.Name) + " " + sparkTypes[field.Type] + ", "
	}
	return fmt.Sprintf("CREATE TEMPORARY VIEW %s (%s%s DATE) USING parquet OPTIONS (path %s);\n",
		warehouse.HiveIdentifier(t.Name), columns, warehouse.HiveIdentifier(warehouse.DayField), warehouse.HiveString(location)), err
}

func (q *Query) addColumn(name, sparkType string) {
	field, cell := batch.Field{Name: name}, "%s"
	kind, size, _ := strings.Cut(strings.ReplaceAll(sparkType, "<", "("), "(")
	switch kind {
	case "tinyint", "smallint", "int", "bigint":
		field.Type = batch.Int
	case "float", "double":
		field.Type = batch.Float
	case "decimal":
		if field.Type = batch.Float; strings.HasSuffix(size, ",0)") {
			field.Type = batch.Int
		}
	case "boolean":
		field.Type, cell = batch.Bool, "CAST(%s AS INT)"
	case "timestamp", "timestamp_ntz":
		field.Type, cell = batch.Time, "unix_micros(CAST(%s AS TIMESTAMP))"
	case "date":
		field.Type, cell = batch.Date, "unix_date(%s)"
	case "array", "map", "struct":
		cell = "to_json(%s)"
	case "binary":
		cell = "hex(%s)"
	}
	q.cells = append(q.cells, fmt.Sprintf("CAST("+cell+" AS STRING)", fmt.Sprint("c", len(q.cells))))
	q.schema.Fields = append(q.schema.Fields, field)
}

// Schema implements batch.Stream.
func (q *Query) Schema() batch.Schema { return q.schema }

// Run implements batch.Stream. It may be called once.
func (q *Query) Run(ctx context.Context, to batch.Consumer) error {
	return batch.Serial{Columns: q.schema, Produce: q.produce}.Run(ctx, to)
}

// Close ends the Spark session.
func (q *Query) Close() error {
	q.session.close()
	return os.RemoveAll(q.session.dir)
}

// window is the rows between two places, both included.
type window struct{ first, last, rows, bytes int64 }

// windows runs the query, and cuts its result into pieces that the driver can hold.
func (q *Query) windows(ctx context.Context) (windows []window, err error) {
	names := make([]string, len(q.cells))
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	rows := fmt.Sprintf("SELECT monotonically_increasing_id() AS place, to_json(array(%s)) AS data FROM (%s\n) AS q(%s)",
		strings.Join(q.cells, ", "), q.text, strings.Join(names, ", "))
	// A place is its partition's number, and then 33 bits that count rows. The sizes allow for the driver's objects.
	const sizes = "SELECT min(place), max(place), count(*), sum(octet_length(data) + 64) FROM logkiln_kept GROUP BY shiftright(place, 14) ORDER BY 1;"
	err = q.session.query(ctx, keep(rows)+sizes, func(line []byte) error {
		var w window
		if n, _ := fmt.Sscanf(string(line), "%d\t%d\t%d\t%d", &w.first, &w.last, &w.rows, &w.bytes); n < 4 {
			return nil
		}
		if last := len(windows) - 1; last >= 0 && windows[last].bytes+w.bytes <= fetchBytes {
			windows[last] = window{windows[last].first, w.last, windows[last].rows + w.rows, windows[last].bytes + w.bytes}
		} else {
			windows = append(windows, w)
		}
		return nil
	})
	return windows, err
}

func (q *Query) produce(ctx context.Context, yield func(*batch.Batch) error) error {
	windows, err := q.windows(ctx)
	if err != nil {
		return err
	}
	b := batch.New(q.schema.Fields)
	for _, w := range windows {
		statement := fmt.Sprintf("SELECT 'row', data FROM logkiln_kept WHERE place BETWEEN %dL AND %dL;", w.first, w.last)
		err := q.session.query(ctx, statement, func(line []byte) error {
			row, isRow := bytes.CutPrefix(line, []byte("row\t"))
			if !isRow {
				return nil
			}
			w.rows--
			if err := q.appendRow(b, row); err != nil || b.Rows < batchRows {
				return err
			}
			full := b
			b = batch.New(q.schema.Fields)
			return yield(full)
		})
		if err != nil {
			return err
		}
		if w.rows != 0 {
			return errChanged
		}
	}
	if b.Rows == 0 {
		return nil
	}
	return yield(b)
}

func (q *Query) appendRow(b *batch.Batch, row []byte) error {
	var cells []*string
	if err := json.Unmarshal(row, &cells); err != nil || len(cells) != len(b.Columns) {
		return errors.New("a row from Spark is damaged; see that its log does not go to standard output")
	}
	b.Rows++
	for i, column := range b.Columns {
		text := "0"
		if column.Null = append(column.Null, cells[i] == nil); cells[i] != nil {
			text = *cells[i]
		} else if column.Type == batch.Text {
			text = ""
		}
		switch column.Type {
		case batch.Text:
			column.Text = append(column.Text, text)
		case batch.Float:
			value, _ := strconv.ParseFloat(text, 64) // Go reads all that Java prints
			column.Float = append(column.Float, value)
		default:
			value, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return fmt.Errorf("%s in the column %s is beyond a 64-bit integer; cast it to DOUBLE or STRING", text, q.schema.Fields[i].Name)
			}
			column.Int = append(column.Int, value)
		}
	}
	return nil
}
