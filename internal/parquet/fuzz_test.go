package parquet

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
	"unicode/utf8"

	"logkiln/internal/batch"
)

// FuzzRead checks that any bytes give an error or well-formed batches.
func FuzzRead(f *testing.F) {
	schema, batches := sample(20)
	f.Add(encode(f, schema, batches))
	for _, path := range must(filepath.Glob("testdata/*.parquet")) {
		f.Add(must(os.ReadFile(path)))
	}
	enough := errors.New("enough rows")
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Open(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		reader := NewReader(batch.Schema{Fields: file.Fields(), Zone: time.UTC}, time.UTC)
		for group := range file.RowGroups() {
			for _, field := range file.Fields() {
				file.Bounds(group, field.Name)
			}
			rows := 0
			_ = reader.Read(file, group, func(b *batch.Batch) error {
				checkBatch(t, b)
				if rows += b.Rows; rows > 2*batchRows {
					return enough
				}
				return nil
			})
		}
	})
}

func checkBatch(t *testing.T, b *batch.Batch) {
	for _, c := range b.Columns {
		if b.Rows == 0 || len(c.Null) != b.Rows || len(c.Text)+len(c.Int)+len(c.Float) != b.Rows {
			t.Fatalf("a %s column does not have the batch's %d rows", c.Type, b.Rows)
		}
		for row, text := range c.Text {
			if !utf8.ValidString(text) || c.Dict != nil && !c.Null[row] && c.Dict.Values[c.Codes[row]] != text {
				t.Fatalf("row %d holds %q", row, text)
			}
		}
	}
}
