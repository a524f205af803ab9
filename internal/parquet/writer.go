// Package parquet turns batches into Parquet files, and anyone's Parquet files into batches.
//
// Files that it writes hold version 1 pages, compressed with zstd and guarded by a CRC, in the
// dictionary, delta and plain encodings. Every column is optional. The footer's metadata says what
// Parquet's own types cannot, so that a file reads back as the same fields in the same zone.
//
//	Text  STRING     Int   INT64                   Float     DOUBLE
//	Bool  BOOLEAN    Time  INT64, UTC microseconds Duration  DOUBLE, in seconds
//	Date  DATE
package parquet

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"logkiln/internal/batch"
)

const (
	magic = "PAR1"

	fieldsKey = "logkiln.fields"
	zoneKey   = "logkiln.zone"

	// rowGroupInput is the log text behind one row group. Every row group repeats its
	// dictionaries, so smaller ones make larger files; larger ones leave threads idle.
	rowGroupInput = 16 << 20
)

// WriterOptions are the choices for a new file.
type WriterOptions struct {
	// Metadata is stored in the footer, for File.Metadata.
	Metadata map[string]string
}

// Writer writes one file. As a batch.Consumer it makes a row group of each part; row groups from
// an Encoder of the same fields may also be appended directly.
type Writer struct {
	out      io.Writer
	schema   batch.Schema
	metadata map[string]string
	size     int64
	footer   format.FileMetaData
	// written holds groups whose memory workers may use again.
	written sync.Pool
}

// NewWriter returns a writer that sends few, large writes to out.
func NewWriter(out io.Writer, schema batch.Schema, options WriterOptions) *Writer {
	w := &Writer{out: out, schema: schema, metadata: map[string]string{}}
	maps.Copy(w.metadata, options.Metadata)
	return w
}

// SetMetadata adds to the footer's metadata, at any time before Close.
func (w *Writer) SetMetadata(key, value string) { w.metadata[key] = value }

// Size returns the number of bytes written so far.
func (w *Writer) Size() int64 { return w.size }

// Rows returns the number of rows written so far.
func (w *Writer) Rows() int64 { return w.footer.NumRows }

// PartBytes implements batch.Consumer.
func (w *Writer) PartBytes() int { return rowGroupInput }

// NewWorker implements batch.Consumer.
func (w *Writer) NewWorker() batch.Worker { return worker{NewEncoder(w.schema.Fields), w} }

type worker struct {
	*Encoder
	file *Writer
}

func (w worker) Cut() (func() error, error) {
	group, err := w.Finish()
	if written, found := w.file.written.Get().(*EncodedGroup); found && err == nil {
		w.reuse(written)
	}
	return func() error {
		defer w.file.written.Put(group)
		return w.file.Append(group)
	}, err
}

// Append writes a row group, unless it is empty. Calls must not overlap.
func (w *Writer) Append(group *EncodedGroup) error {
	if group.rows == 0 {
		return nil
	}
	if err := w.begin(); err != nil {
		return err
	}
	entry := format.RowGroup{NumRows: group.rows, FileOffset: w.size, Ordinal: int16(len(w.footer.RowGroups))}
	for _, chunk := range group.chunks {
		meta := chunk.meta
		meta.DataPageOffset = w.size + int64(len(chunk.dictionary))
		if len(chunk.dictionary) > 0 {
			meta.DictionaryPageOffset = w.size
		}
		entry.Columns = append(entry.Columns, format.ColumnChunk{MetaData: meta})
		entry.TotalByteSize += meta.TotalUncompressedSize
		entry.TotalCompressedSize += meta.TotalCompressedSize
		if err := w.write(chunk.dictionary, chunk.pages); err != nil {
			return err
		}
	}
	w.footer.RowGroups = append(w.footer.RowGroups, entry)
	w.footer.NumRows += group.rows
	return nil
}

// Close writes the footer. It does not close the underlying writer.
func (w *Writer) Close() error {
	fields, err := json.Marshal(w.schema.Fields)
	if err != nil {
		return err
	}
	w.metadata[fieldsKey], w.metadata[zoneKey] = string(fields), w.schema.Zone.String()
	for _, key := range slices.Sorted(maps.Keys(w.metadata)) {
		w.footer.KeyValueMetadata = append(w.footer.KeyValueMetadata, format.KeyValue{Key: key, Value: w.metadata[key]})
	}
	// Java readers distrust the statistics of a writer whose name is not in this form.
	w.footer.Version, w.footer.CreatedBy = 1, "logkiln version 1.0.0 (build 0)"
	w.footer.Schema = []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(w.schema.Fields)))}}
	for _, field := range w.schema.Fields {
		w.footer.Schema = append(w.footer.Schema, schemaElement(field))
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return err
	}
	if err := w.begin(); err != nil {
		return err
	}
	return w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
}

func (w *Writer) begin() error {
	if w.size > 0 {
		return nil
	}
	return w.write([]byte(magic))
}

func (w *Writer) write(pieces ...[]byte) error {
	for _, piece := range pieces {
		n, err := w.out.Write(piece)
		if w.size += int64(n); err != nil {
			return err
		}
	}
	return nil
}

var physicalTypes = [...]format.Type{
	batch.Text:     format.ByteArray,
	batch.Int:      format.Int64,
	batch.Float:    format.Double,
	batch.Bool:     format.Boolean,
	batch.Time:     format.Int64,
	batch.Date:     format.Int32,
	batch.Duration: format.Double,
}

// schemaElement sets no type_length, since Hive refuses a number that has one.
func schemaElement(field batch.Field) format.SchemaElement {
	element := format.SchemaElement{
		Name:           field.Name,
		Type:           thrift.New(physicalTypes[field.Type]),
		RepetitionType: thrift.New(format.Optional),
	}
	switch field.Type {
	case batch.Text:
		element.ConvertedType.Set(deprecated.UTF8)
		element.LogicalType.Value = &format.StringType{}
	case batch.Time:
		element.ConvertedType.Set(deprecated.TimestampMicros)
		element.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case batch.Date:
		element.ConvertedType.Set(deprecated.Date)
		element.LogicalType.Value = &format.DateType{}
	}
	return element
}
