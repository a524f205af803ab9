package warehouse

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/parquet"
	"logkiln/internal/storage"
)

// originsKey is the footer's list of stretches.
const originsKey = "logkiln.origins"

// Staging is where the files of a change wait for its commit. Any machine may write there, and
// any number of attempts at the same rows, since every file gets a new name.
type Staging struct {
	Dir     string `json:"dir"`
	Version int64  `json:"version"`
}

// Staged lists finished files, with those of each day in the order of their rows.
type Staged struct {
	Files   []File `json:"files,omitempty"`
	Rejects []File `json:"rejects,omitempty"`
	// TooOld counts the rows that were left out because their day has been dropped.
	TooOld int64 `json:"too_old,omitempty"`
}

// Rows returns the number of rows in the files.
func (s Staged) Rows() int64 { return countRows(s.Files) }

// Check fails unless this machine sees all of the files that others have staged.
func (s Staging) Check(ctx context.Context, staged Staged) error {
	for _, file := range staged.Files {
		if _, err := storage.Stat(ctx, s.location(file.Path)); err != nil {
			return err
		}
	}
	return nil
}

// stretch is consecutive rows of one origin.
type stretch struct {
	Origin Origin `json:"origin"`
	Rows   int64  `json:"rows"`
}

func extend(stretches []stretch, more ...stretch) []stretch {
	for _, next := range more {
		if last := len(stretches) - 1; last >= 0 && stretches[last].Origin == next.Origin {
			stretches[last].Rows += next.Rows
		} else {
			stretches = append(stretches, next)
		}
	}
	return stretches
}

// randomName has 60 bits, and one case for file systems that ignore it.
func randomName() string { return strings.ToLower(rand.Text()[:12]) }

func (s Staging) location(filePath string) string {
	return storage.Join(s.Dir, hiddenFromGlobs(filePath))
}

func (s Staging) newFile(folder, ending string) File {
	return File{Path: fmt.Sprintf("%s/part-%06d-%s%s", folder, s.Version, randomName(), ending), Version: s.Version}
}

// writeDay stages a file of the row groups that fill appends, and whose origins it returns.
func (s Staging) writeDay(ctx context.Context, schema batch.Schema, day string, fill func(*parquet.Writer) ([]stretch, error)) (File, error) {
	file := s.newFile(DayField+"="+day, ".parquet")
	err := writeFile(ctx, s.location(file.Path), func(out io.Writer) error {
		// The pages of a small day are a few bytes each.
		buffered := bufio.NewWriterSize(out, 64<<10)
		writer := parquet.NewWriter(buffered, schema, parquet.WriterOptions{})
		stretches, err := fill(writer)
		if err != nil {
			return err
		}
		for _, s := range stretches {
			file.Origins = append(file.Origins, s.Origin)
		}
		slices.Sort(file.Origins)
		text, _ := json.Marshal(stretches) // numbers cannot fail
		writer.SetMetadata(originsKey, string(text))
		if err := writer.Close(); err != nil {
			return err
		}
		file.Origins, file.Rows, file.Bytes, file.Fields = slices.Compact(file.Origins), writer.Rows(), writer.Size(), len(schema.Fields)
		return buffered.Flush()
	})
	return file, err
}

// A row group of a groupWriter ends at either limit, which keeps readers' threads busy and memory small.
const groupRows, groupBytes = 1 << 19, 24 << 20

func newEncoder(fields []batch.Field) *parquet.Encoder {
	encoder := parquet.NewEncoder(fields)
	// A trial takes as long as compressing a small day.
	encoder.TrialRows = groupRows / 2
	return encoder
}

// groupWriter writes batches of any size to a file, as row groups of a good one.
type groupWriter struct {
	fields  []batch.Field
	file    *parquet.Writer
	encoder *parquet.Encoder
}

func (w *groupWriter) begin(file *parquet.Writer) {
	if w.file = file; w.encoder == nil || w.encoder.Rows() > 0 {
		w.encoder = newEncoder(w.fields)
	}
}

func (w *groupWriter) write(b *batch.Batch) error {
	if err := w.encoder.Write(b); err != nil || w.encoder.Rows() < groupRows && w.encoder.Size() < groupBytes {
		return err
	}
	return w.flush()
}

func (w *groupWriter) flush() error {
	if w.encoder.Rows() == 0 {
		return nil
	}
	group, err := w.encoder.Finish()
	if err != nil {
		return err
	}
	// The buffers that an encoder keeps count towards its size, and would end the next group early.
	if w.encoder.Size() > groupBytes/2 {
		w.encoder = newEncoder(w.fields)
	}
	return w.file.Append(group)
}
