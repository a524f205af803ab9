package dataset

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

// nullFolder is the value in the name of a folder whose rows have NULL.
const nullFolder = "__HIVE_DEFAULT_PARTITION__"

// addPartitions gives each file the fields of its folders that it has no column for.
func (s *Set) addPartitions() error {
	stored := len(s.Fields)
	for _, file := range s.Files {
		folders := strings.Split(filepath.ToSlash(file.Location), "/")
		for _, folder := range folders[:len(folders)-1] {
			key, value, found := strings.Cut(folder, "=")
			if key = unescape(key); !found || key == "" || indexOf(file.footer.Load().Fields(), key) >= 0 {
				continue
			}
			if indexOf(s.Fields, key) < 0 {
				s.Fields = append(s.Fields, batch.Field{Name: key})
			}
			if file.Partition == nil {
				file.Partition = map[string]string{}
			}
			if delete(file.Partition, key); value != nullFolder {
				file.Partition[key] = unescape(value)
			}
		}
	}
	for i := range s.Fields {
		field := &s.Fields[i]
		if i >= stored {
			field.Type = s.partitionType(field.Name)
		} else if file := s.misfit(field.Name, field.Type); file != nil {
			return fmt.Errorf("%s: its folder gives %s the value %q, but other files have that column as %s; read them apart",
				file.Location, field.Name, file.Partition[field.Name], field.Type)
		}
	}
	return nil
}

// unescape undoes the %XX by which Hive, Spark and DuckDB put any text in a folder's name.
func unescape(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToValidUTF8(name, "?")
}

func (s *Set) partitionType(key string) batch.Type {
	for _, typ := range []batch.Type{batch.Date, batch.Int} {
		if s.misfit(key, typ) == nil {
			return typ
		}
	}
	return batch.Text
}

// misfit returns a file whose folder's value for the key is not of the type, or nil.
func (s *Set) misfit(key string, typ batch.Type) *File {
	i := slices.IndexFunc(s.Files, func(file *File) bool {
		value, found := file.Partition[key]
		_, fits := partitionNumber(value, typ)
		return found && !fits && typ != batch.Text
	})
	if i < 0 {
		return nil
	}
	return s.Files[i]
}

func partitionNumber(value string, typ batch.Type) (n int64, fits bool) {
	if typ == batch.Date {
		day, err := time.Parse(time.DateOnly, value)
		return day.UnixMicro() / clock.Day, err == nil
	}
	n, err := strconv.ParseInt(value, 10, 64)
	return n, err == nil && typ == batch.Int
}

// constant is a column that has one value in every row.
type constant struct {
	column batch.Column
	text   string
	number int64
}

func newConstant(value string, typ batch.Type) *constant {
	number, _ := partitionNumber(value, typ)
	return &constant{column: batch.Column{Type: typ}, text: value, number: number}
}

func (c *constant) rows(n int) *batch.Column {
	switch {
	case len(c.column.Null) == n:
	case c.column.Type == batch.Text:
		c.column.Repeat(c.text, n)
	default:
		c.column.Resize(n)
		for i := range c.column.Int {
			c.column.Int[i] = c.number
		}
	}
	return &c.column
}
