// Package warehouse keeps tables: folders of Parquet files by day, whose contents a versioned
// manifest fixes. docs/tables.md gives the layout and the write order.
package warehouse

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/format"
)

const (
	// layout is raised when a manifest says something that older versions must not pass over.
	layout = 1

	// ManifestFolder is in every table, and marks it as one.
	ManifestFolder = "_logkiln"
	retiredFolder  = "_logkiln/retired"
	stagingFolder  = "_staging"
	rejectsFolder  = "_rejects"

	// DayField is the partition column, which is only in the path.
	DayField = "date"
	// NoDay is the partition of rows without a time, under the name that Hive reads as NULL.
	NoDay = "__HIVE_DEFAULT_PARTITION__"
)

// Manifest is one version of a table, complete in itself.
type Manifest struct {
	Layout int `json:"layout"`
	// ID stays the same for the life of a table, wherever it is moved.
	ID        string    `json:"id"`
	Committed time.Time `json:"committed"`
	// Run is the staging folder that holds this version's new files until they are in place.
	Run string `json:"run"`

	Settings
	// Fields only ever grow at the end. A file lacks those that came after it.
	Fields []batch.Field `json:"fields"`
	// FirstDay is set once days have been dropped. Rows of earlier days are not stored.
	FirstDay string `json:"first_day,omitempty"`

	// Files are in the order of their rows: by day with NoDay last, then as they were loaded.
	Files   []File `json:"files"`
	Rejects []File `json:"rejects,omitempty"`
	// Retired and Dropped are paths of the previous version that this one does not have.
	Retired []string `json:"retired,omitempty"`
	Dropped []string `json:"dropped,omitempty"`

	// Logs is the loader's record of what it has read.
	Logs json.RawMessage `json:"logs,omitempty"`
}

// Settings say how a table's logs are read. Every load must use the same.
type Settings struct {
	// Format is the definition, as YAML, of all the fields that the table's logs have had.
	// It is empty until a log has been loaded.
	Format    string `json:"format"`
	Anonymize bool   `json:"anonymize,omitempty"`
	Where     string `json:"where,omitempty"`
	Encoding  string `json:"encoding,omitempty"`
	Zone      string `json:"zone"`
	// TimeField decides a row's day. Without one, all rows are in NoDay.
	TimeField string `json:"time_field,omitempty"`
}

// ReadFormat returns the table's format, or nil if it has none yet.
func (s *Settings) ReadFormat() (*format.Format, error) {
	if s.Format == "" {
		return nil, nil
	}
	// Not format.Read, whose checks do not hold for the union of a family's formats.
	f := new(format.Format)
	if err := yaml.Unmarshal([]byte(s.Format), f); err != nil {
		return nil, fmt.Errorf("the table's format is damaged: %w", err)
	}
	return f, nil
}

// ColumnOf returns the column that a field is stored in. A log's own date must make way for the day.
func ColumnOf(field string) string {
	if strings.EqualFold(field, DayField) {
		return "log_" + field
	}
	return field
}

// Origin tells apart the rows that can be taken out together: it is a log's number for its whole
// lines, and the negative of that for a last line that has no newline yet.
type Origin int64

// File is a Parquet file of one day, or a file of rejects.
type File struct {
	// Path is within the table, with slashes.
	Path  string `json:"path"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
	// Fields is how many of the table's fields there were when it was written.
	Fields int `json:"fields,omitempty"`
	// Origins is sorted. Which rows have which is in the file's footer.
	Origins []Origin `json:"origins"`
	// Version is that of the manifest that added the file.
	Version int64 `json:"version"`
}

// Day returns the file's partition value: YYYY-MM-DD or NoDay.
func (f File) Day() string { return strings.TrimPrefix(path.Dir(f.Path), DayField+"=") }

// DayNumber returns the file's day, and false for NoDay.
func (f File) DayNumber() (int64, bool) {
	day, err := time.Parse(time.DateOnly, f.Day())
	return day.UnixMicro() / clock.Day, err == nil
}

// DayName returns the partition value of a day.
func DayName(day int64) string { return time.UnixMicro(day * clock.Day).UTC().Format(time.DateOnly) }

// Days lists the partition values that have rows, in order.
func (m *Manifest) Days() []string {
	days := make([]string, len(m.Files))
	for i, file := range m.Files {
		days[i] = file.Day()
	}
	return slices.Compact(days)
}

// Rows returns the number of rows in the table.
func (m *Manifest) Rows() int64 { return countRows(m.Files) }

func countRows(files []File) (rows int64) {
	for _, file := range files {
		rows += file.Rows
	}
	return rows
}

// Schema returns the stored fields, in the table's zone.
func (m *Manifest) Schema() (batch.Schema, error) {
	zone, err := clock.LoadZone(m.Zone)
	return batch.Schema{Fields: m.Fields, Zone: zone}, err
}

// AddFields appends the fields that the table lacks, and refuses one that it has with another type.
func (m *Manifest) AddFields(fields []batch.Field) error {
	for _, field := range fields {
		// Hive, Spark and DuckDB ignore the case of names.
		i := slices.IndexFunc(m.Fields, func(f batch.Field) bool { return strings.EqualFold(f.Name, field.Name) })
		switch {
		case i < 0:
			m.Fields = append(slices.Clip(m.Fields), field)
		case m.Fields[i].Name != field.Name:
			return fmt.Errorf("the fields %s and %s differ only in case, which SQL cannot tell apart; rename one in the format", m.Fields[i].Name, field.Name)
		case m.Fields[i].Type != field.Type:
			return fmt.Errorf("the field %s is %s in the table but %s in this load; give it its old type in the format, or load into a new table", field.Name, m.Fields[i].Type, field.Type)
		}
	}
	return nil
}

// check keeps an edited or damaged manifest from moving or removing files outside the table.
func (m *Manifest) check() error {
	if m.Layout != layout {
		return fmt.Errorf("it has layout %d, and this logkiln knows layout %d; use a newer logkiln", m.Layout, layout)
	}
	paths := slices.Concat(m.Retired, m.Dropped, []string{stagingFolder + "/" + m.Run})
	for _, file := range slices.Concat(m.Files, m.Rejects) {
		paths = append(paths, file.Path)
	}
	for _, p := range paths {
		if folder, name, _ := strings.Cut(p, "/"); folder == "" || name == "" || strings.Contains(name, "/") || strings.Contains(p, "..") || strings.Contains(p, `\`) {
			return fmt.Errorf("%q is not a file of the table", p)
		}
	}
	return nil
}
