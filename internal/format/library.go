package format

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"logkiln/internal/suggest"
	"logkiln/internal/usage"
)

//go:embed builtin/*.yaml
var builtinFiles embed.FS

const (
	// userPriority puts a user's formats before all that are built in.
	userPriority = 100
	// maxFileBytes is far above any format, and stops a log that is given as one.
	maxFileBytes = 1 << 20
)

// Entry is a format that has a name.
type Entry struct {
	Name string
	// Path is the file of a user's format, or "" for a built-in one.
	Path string
	Text []byte
	// Load reads the file once.
	Load func() (*Format, error)
}

// IsBase reports whether the format has no syntax, and so serves only to be extended.
func (f *Format) IsBase() bool { return f.Parse.Syntax == "" }

var (
	builtinOnce    sync.Once
	builtinEntries []Entry
)

func builtins() []Entry {
	builtinOnce.Do(func() {
		paths, _ := fs.Glob(builtinFiles, "builtin/*.yaml")
		for _, path := range paths {
			text, _ := builtinFiles.ReadFile(path)
			builtinEntries = append(builtinEntries, Entry{Name: stem(path), Text: text, Load: sync.OnceValues(func() (*Format, error) { return Read(text) })})
		}
	})
	return builtinEntries
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func isYAML(path string) bool { return filepath.Ext(path) == ".yaml" || filepath.Ext(path) == ".yml" }

// UserFolder returns the folder of the user's own formats, or "" where there is no home.
func UserFolder() string {
	config := os.Getenv("XDG_CONFIG_HOME")
	if config == "" {
		var err error
		if config, err = os.UserConfigDir(); err != nil {
			return ""
		}
	}
	return filepath.Join(config, "logkiln", "formats")
}

// Library lists the user's formats, each named by its file, and then the built-in ones that
// they do not replace.
func Library() ([]Entry, error) {
	folder := UserFolder()
	files, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	var entries []Entry
	for _, file := range files {
		if isYAML(file.Name()) && !strings.HasPrefix(file.Name(), ".") {
			entry, err := readEntry(filepath.Join(folder, file.Name()))
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry)
		}
	}
	for _, builtin := range builtins() {
		if !slices.ContainsFunc(entries, func(e Entry) bool { return e.Name == builtin.Name }) {
			entries = append(entries, builtin)
		}
	}
	return entries, nil
}

func readEntry(path string) (Entry, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return Entry{}, usage.Errorf("%s: a format file is at most 1 MiB", path)
	}
	text, err := os.ReadFile(path)
	return Entry{Name: stem(path), Path: path, Text: text, Load: sync.OnceValues(func() (*Format, error) {
		f, err := Read(text)
		if err == nil && f.IsBase() {
			err = errors.New("it needs a section parse, with a syntax")
		}
		if err != nil {
			return nil, usage.Errorf("%s: %w", path, err)
		}
		f.Name = cmp.Or(f.Name, stem(path))
		f.Detect.Priority += userPriority
		return f, nil
	})}, err
}

// Find returns the entry of a name.
func Find(entries []Entry, name string) (Entry, error) {
	var names []string
	for _, entry := range entries {
		if entry.Name == name {
			return entry, nil
		}
		names = append(names, entry.Name)
	}
	return Entry{}, &suggest.UnknownError{Kind: "format", Name: name, Known: names}
}

// Builtin returns a built-in format.
func Builtin(name string) (*Format, error) {
	entry, err := Find(builtins(), name)
	if err != nil {
		return nil, err
	}
	return entry.Load()
}

// Choose returns the entry that --format stands for: a name, a file, a regular expression, or
// what was pasted from a server's configuration.
func Choose(choice string) (Entry, error) {
	if info, err := os.Stat(choice); err == nil && !info.IsDir() && strings.ContainsAny(choice, `./\`) || isYAML(choice) {
		return readEntry(choice)
	}
	if pasted, err := translate(choice); pasted != nil || err != nil {
		if err != nil {
			return Entry{}, usage.Errorf("--format: %w", err)
		}
		text, err := pasted.YAML()
		return Entry{Name: pasted.Name, Text: text, Load: func() (*Format, error) { return pasted.resolve() }}, err
	}
	entries, err := Library()
	if err != nil {
		return Entry{}, err
	}
	for _, entry := range entries {
		if entry.Path != "" && entry.Name != choice {
			if f, err := entry.Load(); err == nil && f.Name == choice {
				return entry, nil
			}
		}
	}
	return Find(entries, choice)
}

// Read returns the format that a YAML file describes.
func Read(text []byte) (*Format, error) {
	f := new(Format)
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(f); err != nil && !errors.Is(err, io.EOF) {
		return nil, explainYAML(err)
	}
	return f.resolve()
}

func (f *Format) resolve() (*Format, error) {
	merged := f.Clone()
	if f.Extends != "" {
		parent, err := Builtin(f.Extends)
		if err != nil {
			return nil, fmt.Errorf("extends: %w", err)
		}
		merged = f.inherit(parent)
		merged.Name = f.Name
	}
	if merged.IsBase() {
		return merged, nil
	}
	return merged, merged.finish(f.Fields)
}

// explainYAML words the library's error without the names of Go types.
func explainYAML(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if mismatch := new(yaml.TypeError); errors.As(err, &mismatch) {
		message = mismatch.Errors[0]
	}
	message = regexp.MustCompile(`field (.*) not found in type .*`).ReplaceAllString(message, `there is no setting "$1" here`)
	return errors.New(regexp.MustCompile(`cannot unmarshal !!(\w+).* into .*`).ReplaceAllString(message, "a value of this kind ($1) does not belong here"))
}
