// Package source turns inputs into files, and files into chunks of whole lines.
//
// A file's content is its bytes after decompression, with UTF-16 turned into UTF-8 and lone CRs
// into newlines where the file has no others. All offsets are into the content.
package source

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"logkiln/internal/storage"
	"logkiln/internal/usage"
)

// Stdin is the input that stands for standard input.
const Stdin = "-"

// maxFolderDepth stops a symbolic link that leads back into its own folder.
const maxFolderDepth = 32

// File is one log. Its size is pinned when it is found, so that every read sees the same bytes.
type File struct {
	Location string    `json:"location"`
	Size     int64     `json:"size"` // as stored; 0 for a stream
	ModTime  time.Time `json:"mod_time"`
	// Encoding is --encoding, or "" for UTF-8.
	Encoding string `json:"encoding,omitempty"`
	// Packed says that the content is not the stored bytes, so it can only be read from its
	// start. Sample sets it.
	Packed bool `json:"packed,omitempty"`
	// Marked says that a byte-order mark names the encoding, whatever Encoding is. Sample sets it.
	Marked bool `json:"marked,omitempty"`
	// Spooled is where Spool has put a pipe's bytes.
	Spooled string `json:"spooled,omitempty"`

	stream *stream
}

// IsStream reports whether the file is a pipe, whose content can be opened only once.
func (f *File) IsStream() bool { return f.stream != nil }

// Expand lists the files that inputs name: in the order given, and by name within a folder or
// a glob. Hidden files and Hadoop's bookkeeping are passed over in folders.
func Expand(ctx context.Context, inputs []string, stdin io.Reader) ([]*File, error) {
	var files []*File
	for _, input := range inputs {
		if input == Stdin {
			if stdin == nil {
				return nil, usage.Errorf("standard input can be read only once")
			}
			files = append(files, &File{Location: Stdin, ModTime: time.Now(), stream: newStream(stdin)})
			stdin = nil
			continue
		}
		matches, err := Match(ctx, input)
		if err != nil {
			return nil, err
		}
		entries, err := Flatten(ctx, matches, "")
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			file, err := FileOf(ctx, entry)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// Match returns the files and folders that one input names, of which there is at least one.
func Match(ctx context.Context, input string) ([]storage.Info, error) {
	if !storage.IsPattern(input) {
		info, err := storage.Stat(ctx, input)
		return []storage.Info{info}, err
	}
	matches, err := storage.Glob(ctx, input)
	if err == nil && len(matches) == 0 {
		err = fmt.Errorf("%s: no file matches", input)
	}
	return matches, err
}

// Flatten replaces folders with what is in them. An inner folder that has an entry named marker
// stays whole.
func Flatten(ctx context.Context, entries []storage.Info, marker string) ([]storage.Info, error) {
	return appendFlat(ctx, nil, entries, marker, 0)
}

func appendFlat(ctx context.Context, flat, entries []storage.Info, marker string, depth int) ([]storage.Info, error) {
	for _, entry := range entries {
		switch {
		case depth > 0 && (entry.IsStream || storage.IsBookkeeping(storage.Base(entry.Location))):
		case !entry.IsDir:
			flat = append(flat, entry)
		case depth == maxFolderDepth:
			return nil, fmt.Errorf("%s: folders are nested more than %d deep; is there a loop of links?", entry.Location, maxFolderDepth)
		default:
			inside, err := storage.List(ctx, entry.Location)
			if err != nil {
				return nil, err
			}
			if depth > 0 && slices.ContainsFunc(inside, func(each storage.Info) bool { return storage.Base(each.Location) == marker }) {
				flat = append(flat, entry)
			} else if flat, err = appendFlat(ctx, flat, inside, marker, depth+1); err != nil {
				return nil, err
			}
		}
	}
	return flat, nil
}

// FileOf returns the file of an entry that is no folder. It opens a pipe.
func FileOf(ctx context.Context, entry storage.Info) (*File, error) {
	if !entry.IsStream {
		return &File{Location: entry.Location, Size: entry.Size, ModTime: entry.ModTime}, nil
	}
	pipe, err := storage.Abandonable(ctx, func() (storage.File, error) { return storage.Open(ctx, entry.Location) })
	if err != nil {
		return nil, err
	}
	return &File{Location: entry.Location, ModTime: time.Now(), stream: newStream(pipe.ReadRange(0, -1))}, nil
}
