package parquet

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

// tailBytes is read first, so that most footers take one request.
const tailBytes = 64 << 10

// ErrDamaged is matched by every error about bytes that are not valid Parquet.
var ErrDamaged = errors.New("damaged Parquet file")

func damaged(message string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(message, args...))
}

// catchDamage turns a panic into an error: the libraries' decoders trust the lengths in a file.
func catchDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged("%v", cause)
	}
}

// MagicBytes is how much of a file HasMagic needs.
const MagicBytes = len(magic) + 1

// HasMagic reports whether a file that begins with these bytes is meant to be Parquet.
func HasMagic(head []byte) bool {
	// What follows is a page header or a footer, and both begin with this byte, which text does not have.
	return len(head) > len(magic) && string(head[:len(magic)]) == magic && head[len(magic)] == 0x15
}

// File is a Parquet file's footer. Any number of goroutines may use it.
type File struct {
	source  io.ReaderAt
	size    int64
	footer  format.FileMetaData
	columns []*node // one a field
	fields  []batch.Field
}

// Open reads the footer.
func Open(source io.ReaderAt, size int64) (_ *File, err error) {
	defer catchDamage(&err)
	footer, err := readFooter(source, size)
	if err != nil {
		return nil, err
	}
	f := &File{source: source, size: size}
	if _, err := decodeThrift(footer, &f.footer); err != nil {
		return nil, damaged("its footer cannot be read: %v", err)
	}
	if f.columns, err = readSchema(&f.footer); err != nil {
		return nil, err
	}
	// Other programs copy metadata along with changed columns, so it counts only where it fits.
	var declared []batch.Field
	if json.Unmarshal([]byte(f.Metadata(fieldsKey)), &declared) != nil {
		declared = nil
	}
	for _, column := range f.columns {
		field := batch.Field{Name: column.path, Type: column.typ}
		if i := slices.IndexFunc(declared, func(d batch.Field) bool { return d.Name == field.Name }); i >= 0 {
			if field.Bytes = declared[i].Bytes; declared[i].Type == batch.Duration && field.Type == batch.Float {
				field.Type = batch.Duration
			}
		}
		f.fields = append(f.fields, field)
	}
	return f, nil
}

func readFooter(source io.ReaderAt, size int64) ([]byte, error) {
	const trailer = 4 + len(magic)
	tail := make([]byte, min(size, tailBytes))
	if err := readAt(source, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	end := len(tail) - trailer
	if end < 0 || string(tail[end+4:]) != magic {
		return nil, damaged("it has no footer, so it was cut off, is still being written or is encrypted")
	}
	length := int64(binary.LittleEndian.Uint32(tail[end:]))
	if length <= int64(end) {
		return slices.Clone(tail[int64(end)-length : end]), nil
	}
	if length > size-int64(trailer) {
		return nil, damaged("its footer is longer than the file")
	}
	footer := make([]byte, length)
	return footer, readAt(source, footer, size-int64(trailer)-length)
}

func readAt(source io.ReaderAt, into []byte, offset int64) error {
	n, err := source.ReadAt(into, offset)
	switch {
	case n == len(into):
		return nil
	case errors.Is(err, io.EOF):
		return damaged("it was cut short while it was read")
	}
	return err
}

// decodeThrift fills into, whose strings then point into data, and returns the bytes used.
func decodeThrift(data []byte, into any) (int, error) {
	reader := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err := thrift.NewDecoder(boundedLists{reader, len(data)}).Decode(into)
	return reader.BytesRead(), err
}

// boundedLists refuses a list longer than its message, for which the decoder would ask for memory.
type boundedLists struct {
	thrift.BytesReader
	most int
}

func (r boundedLists) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if int(list.Size) > r.most {
		return list, io.ErrUnexpectedEOF
	}
	return list, err
}

// WithSource returns the same file, read through another handle.
func (f *File) WithSource(source io.ReaderAt) *File {
	reopened := *f
	reopened.source = source
	return &reopened
}

// Fields lists the columns. A struct's members are fields of their own, named parent.member;
// lists and maps are JSON text.
func (f *File) Fields() []batch.Field { return f.fields }

// Metadata returns the footer's value for a key, or "".
func (f *File) Metadata(key string) string {
	for _, entry := range f.footer.KeyValueMetadata {
		if entry.Key == key {
			return entry.Value
		}
	}
	return ""
}

// Zone returns the zone that logkiln wrote the file in, or nil for another program's file.
func (f *File) Zone() *time.Location {
	zone, _ := clock.LoadZone(f.Metadata(zoneKey))
	return zone
}

// RowGroups returns the number of row groups.
func (f *File) RowGroups() int { return len(f.footer.RowGroups) }

// Rows returns the number of rows in a row group.
func (f *File) Rows(group int) int64 { return f.footer.RowGroups[group].NumRows }

// Bytes returns the size of a row group in the file.
func (f *File) Bytes(group int) int64 {
	var size int64
	for i := range f.footer.RowGroups[group].Columns {
		size += f.footer.RowGroups[group].Columns[i].MetaData.TotalCompressedSize
	}
	return size
}

// Bounds returns inclusive limits on a row group's values of an Int, Time or Date field, NULL
// aside. They are the limits of int64 where the file does not say.
func (f *File) Bounds(group int, field string) (low, high int64) {
	if column := f.column(field); column != nil && column.isFlat() {
		if low, high, ok := column.bounds(&f.footer.RowGroups[group].Columns[column.firstLeaf].MetaData.Statistics); ok {
			return low, high
		}
	}
	return math.MinInt64, math.MaxInt64
}

func (f *File) column(name string) *node {
	if i := slices.IndexFunc(f.columns, func(n *node) bool { return n.path == name }); i >= 0 {
		return f.columns[i]
	}
	return nil
}
