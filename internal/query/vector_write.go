//go:build cgo

package query

import (
	"encoding/binary"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"logkiln/internal/batch"
)

// inlineBytes is the longest text that a textCell holds itself.
const inlineBytes = 12

// textCell is DuckDB's duckdb_string_t. After the length comes short text, padded with zeros, or
// the first four bytes of longer text and its address.
type textCell struct {
	length uint32
	rest   [inlineBytes]byte
}

func (c *textCell) address() uint64           { return binary.NativeEndian.Uint64(c.rest[4:]) }
func (c *textCell) setAddress(address uint64) { binary.NativeEndian.PutUint64(c.rest[4:], address) }

func (c *textCell) text() string {
	if c.length <= inlineBytes {
		return batch.View(c.rest[:c.length])
	}
	return unsafe.String(*(**byte)(unsafe.Pointer(&c.rest[4])), c.length)
}

// hugeInt is DuckDB's 128-bit integer.
type hugeInt struct {
	low  uint64
	high int64
}

// inputType returns the type that SQL sees, for the caller to destroy.
func inputType(typ batch.Type) duckdb.LogicalType {
	if typ == batch.Duration {
		// Sums of floats would depend on the order of threads. Products of narrower decimals overflow.
		return duckdb.CreateDecimalType(19, 9)
	}
	return duckdb.CreateLogicalType([...]duckdb.Type{
		batch.Text:  duckdb.TypeVarchar,
		batch.Int:   duckdb.TypeBigInt,
		batch.Float: duckdb.TypeDouble,
		batch.Bool:  duckdb.TypeBoolean,
		batch.Time:  duckdb.TypeTimestampTZ,
		batch.Date:  duckdb.TypeDate,
	}[typ])
}

func cells[T any](vector duckdb.Vector, rows int) []T {
	return unsafe.Slice((*T)(duckdb.VectorGetData(vector)), rows)
}

// vectorBuilder copies columns into DuckDB's memory, with a few calls to C for each vector.
type vectorBuilder struct {
	long []byte
}

// build returns the rows from start to end, for the caller to destroy.
func (b *vectorBuilder) build(column *batch.Column, start, end int) duckdb.Vector {
	logical := inputType(column.Type)
	defer duckdb.DestroyLogicalType(&logical)
	vector, rows := duckdb.CreateVector(logical, duckdb.VectorSize()), end-start
	switch column.Type {
	case batch.Text:
		b.fillText(vector, column.Text[start:end])
	case batch.Float:
		copy(cells[float64](vector, rows), column.Float[start:end])
	case batch.Bool:
		narrow(cells[int8](vector, rows), column.Int[start:end])
	case batch.Date:
		narrow(cells[int32](vector, rows), column.Int[start:end])
	case batch.Duration:
		out := cells[hugeInt](vector, rows)
		for i, nanoseconds := range column.Int[start:end] {
			out[i] = hugeInt{uint64(nanoseconds), nanoseconds >> 63}
		}
	default:
		copy(cells[int64](vector, rows), column.Int[start:end])
	}
	if nulls := (batch.Column{Null: column.Null[start:end]}); nulls.AnyNull() {
		duckdb.VectorEnsureValidityWritable(vector)
		valid := unsafe.Slice((*uint64)(duckdb.VectorGetValidity(vector)), (rows+63)/64)
		for i, null := range nulls.Null {
			if null {
				valid[i/64] &^= 1 << (i % 64)
			}
		}
	}
	return vector
}

func narrow[T int8 | int32](into []T, from []int64) {
	for i, value := range from {
		into[i] = T(value)
	}
}

// fillText hands DuckDB all the long texts as one, which the vector then owns, and points into it.
func (b *vectorBuilder) fillText(vector duckdb.Vector, texts []string) {
	// DuckDB's texts are under 4 GB, and so must be what is handed over at once.
	const mostAtOnce = 1 << 30
	all := cells[textCell](vector, len(texts))
	for start := 0; start < len(texts); {
		end := start
		for b.long = b.long[:0]; end < len(texts) && len(b.long) < mostAtOnce; end++ {
			text, cell := texts[end], &all[end]
			*cell = textCell{length: uint32(len(text))}
			if len(text) <= inlineBytes {
				copy(cell.rest[:], text)
				continue
			}
			*(*[4]byte)(cell.rest[:]) = [4]byte(batch.Bytes(text))
			cell.setAddress(uint64(len(b.long)))
			b.long = append(b.long, text...)
		}
		if len(b.long) > 0 {
			first := all[start]
			duckdb.UnsafeVectorAssignStringElementLen(vector, duckdb.IdxT(start), b.long)
			base := all[start].address()
			all[start] = first
			for i := start; i < end; i++ {
				if cell := &all[i]; cell.length > inlineBytes {
					cell.setAddress(base + cell.address())
				}
			}
		}
		start = end
	}
}
