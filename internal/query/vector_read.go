//go:build cgo

package query

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

// resultType returns the type of a result's column in a batch, and the cast that it needs first.
func resultType(logical duckdb.LogicalType) (typ batch.Type, cast string) {
	switch duckdb.GetTypeId(logical) {
	case duckdb.TypeVarchar:
		return batch.Text, ""
	case duckdb.TypeBoolean:
		return batch.Bool, ""
	case duckdb.TypeInteger, duckdb.TypeBigInt, duckdb.TypeHugeInt:
		return batch.Int, ""
	case duckdb.TypeTinyInt, duckdb.TypeSmallInt, duckdb.TypeUTinyInt, duckdb.TypeUSmallInt, duckdb.TypeUInteger:
		return batch.Int, "::BIGINT"
	case duckdb.TypeDouble:
		return batch.Float, ""
	case duckdb.TypeFloat:
		// By way of its text, 0.1 stays 0.1.
		return batch.Float, "::VARCHAR::DOUBLE"
	case duckdb.TypeDecimal:
		if duckdb.DecimalScale(logical) == 0 {
			return batch.Int, "::HUGEINT"
		}
		return batch.Float, "::DOUBLE"
	case duckdb.TypeDate:
		return batch.Date, ""
	case duckdb.TypeTimestamp, duckdb.TypeTimestampTZ:
		return batch.Time, ""
	case duckdb.TypeTimestampS, duckdb.TypeTimestampMS, duckdb.TypeTimestampNS:
		return batch.Time, "::TIMESTAMP"
	case duckdb.TypeTimestampTZNS:
		return batch.Time, "::TIMESTAMPTZ"
	case duckdb.TypeInterval:
		return batch.Duration, ""
	case duckdb.TypeList, duckdb.TypeArray, duckdb.TypeStruct, duckdb.TypeMap, duckdb.TypeUnion, duckdb.TypeVariant:
		return batch.Text, "::JSON"
	}
	return batch.Text, "::VARCHAR"
}

// resultReader makes batches of a result's chunks.
type resultReader struct {
	fields []batch.Field
	types  []duckdb.Type
	walls  *clock.Clock
	rows   *batch.Batch
}

func newResultReader(result *duckdb.Result, schema batch.Schema) *resultReader {
	r := &resultReader{fields: schema.Fields, walls: clock.New(schema.Zone), rows: batch.New(schema.Fields)}
	for i := range duckdb.ColumnCount(result) {
		r.types = append(r.types, duckdb.ColumnType(result, i))
	}
	return r
}

// read returns a batch whose text points into the chunk.
func (r *resultReader) read(chunk duckdb.DataChunk) (*batch.Batch, error) {
	r.rows.Rows = int(duckdb.DataChunkGetSize(chunk))
	for i, column := range r.rows.Columns {
		vector := duckdb.DataChunkGetVector(chunk, duckdb.IdxT(i))
		column.Resize(r.rows.Rows)
		if mask := duckdb.VectorGetValidity(vector); mask != nil {
			valid := unsafe.Slice((*uint64)(mask), (r.rows.Rows+63)/64)
			for row := range column.Null {
				column.Null[row] = valid[row/64]>>(row%64)&1 == 0
			}
		}
		if !r.readValues(column, vector, r.types[i]) {
			return nil, fmt.Errorf("SQL: a value of the column %s is too large for the type %s; cast it to VARCHAR or DOUBLE", r.fields[i].Name, column.Type)
		}
	}
	return r.rows, nil
}

// readPlanLines makes a row of each line that EXPLAIN draws, since outputs escape line breaks.
func readPlanLines(chunk duckdb.DataChunk) (*batch.Batch, error) {
	var lines []string
	drawings := cells[textCell](duckdb.DataChunkGetVector(chunk, 1), int(duckdb.DataChunkGetSize(chunk)))
	for i := range drawings {
		lines = append(lines, strings.Split(strings.TrimSpace(drawings[i].text()), "\n")...)
	}
	return &batch.Batch{Rows: len(lines), Columns: []*batch.Column{{Text: lines, Null: make([]bool, len(lines))}}}, nil
}

// interval is DuckDB's duckdb_interval.
type interval struct {
	months, days int32
	microseconds int64
}

// readValues reports whether all the values fit.
func (r *resultReader) readValues(out *batch.Column, vector duckdb.Vector, typ duckdb.Type) bool {
	// DuckDB writes infinity as the largest value.
	isFinite := func(n, largest int64) bool { return n > -largest && n < largest }
	switch typ {
	case duckdb.TypeVarchar:
		return convert(out.Text, out.Null, vector, func(cell *textCell) (string, bool) { return cell.text(), true })
	case duckdb.TypeDouble:
		return convert(out.Float, out.Null, vector, func(f *float64) (float64, bool) { return *f, true })
	case duckdb.TypeBoolean:
		return convert(out.Int, out.Null, vector, func(n *int8) (int64, bool) { return int64(*n), true })
	case duckdb.TypeInteger:
		return convert(out.Int, out.Null, vector, func(n *int32) (int64, bool) { return int64(*n), true })
	case duckdb.TypeBigInt:
		return convert(out.Int, out.Null, vector, func(n *int64) (int64, bool) { return *n, true })
	case duckdb.TypeHugeInt:
		return convert(out.Int, out.Null, vector, func(n *hugeInt) (int64, bool) { return int64(n.low), n.high == int64(n.low)>>63 })
	case duckdb.TypeDate:
		return convert(out.Int, out.Null, vector, func(n *int32) (int64, bool) { return int64(*n), isFinite(int64(*n), math.MaxInt32) })
	case duckdb.TypeTimestampTZ:
		return convert(out.Int, out.Null, vector, func(n *int64) (int64, bool) { return *n, isFinite(*n, math.MaxInt64) })
	case duckdb.TypeTimestamp:
		return convert(out.Int, out.Null, vector, func(n *int64) (int64, bool) { return r.walls.Instant(*n), isFinite(*n, math.MaxInt64) })
	case duckdb.TypeInterval:
		return convert(out.Int, out.Null, vector, func(span *interval) (int64, bool) {
			// A month counts as 30 days, as it does when DuckDB compares intervals.
			const most = math.MaxInt64 / int64(time.Microsecond) / 2
			days := int64(span.months)*30 + int64(span.days)
			return (days*clock.Day + span.microseconds) * int64(time.Microsecond), isFinite(days, most/clock.Day) && isFinite(span.microseconds, most)
		})
	}
	return false
}

// convert reads the cells that are not NULL, since the others hold anything.
func convert[Cell, Value any](into []Value, nulls []bool, vector duckdb.Vector, read func(*Cell) (Value, bool)) bool {
	from := cells[Cell](vector, len(into))
	clear(into)
	for i := range into {
		if nulls[i] {
			continue
		}
		var fits bool
		if into[i], fits = read(&from[i]); !fits {
			return false
		}
	}
	return true
}
