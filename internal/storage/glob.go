package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"logkiln/internal/usage"
)

// maxAlternatives bounds what braces expand to, since each alternative is a search of its own.
const maxAlternatives = 10_000

// IsBookkeeping reports whether a name is hidden, or one that Hadoop, Spark or a table keeps
// beside its data. Other names that begin with _ are data: nginx calls its default server _.
func IsBookkeeping(name string) bool {
	switch name {
	case "_SUCCESS", "_temporary", "_logs", "_metadata", "_common_metadata", "_spark_metadata", "_staging", "_logkiln", "_rejects":
		return true
	}
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_started_") || strings.HasPrefix(name, "_committed_") ||
		strings.HasSuffix(name, "._COPYING_") || strings.HasSuffix(name, "_$folder$")
}

// IsPattern reports whether a location has any of the characters that Glob treats specially.
func IsPattern(location string) bool { return strings.ContainsAny(location, "*?[{") }

// Glob returns the files and folders that match *, ?, [a-z], {a,b} and ** (any depth of folders),
// sorted by location; no match is no error. A location that exists as written is its only match.
// A wildcard at the start of a name does not match bookkeeping, and ** enters no symbolic link.
// A last ** matches files alone, so that none is found again through its folder.
func Glob(ctx context.Context, pattern string) ([]Info, error) {
	info, err := Stat(ctx, pattern)
	if err == nil {
		return []Info{info}, nil
	}
	if !IsPattern(pattern) {
		return nil, ignoreAbsent(err)
	}
	root, rest := split(pattern)
	if root == "" {
		root = filepath.VolumeName(rest)
		rest = filepath.ToSlash(rest[len(root):])
	}
	alternatives := expandBraces(rest)
	if !doublestar.ValidatePattern(rest) || len(alternatives) > maxAlternatives {
		return nil, usage.Errorf("%s does not exist, and as a pattern it has an unclosed bracket or over %d alternatives", pattern, maxAlternatives)
	}
	var found matches
	for _, alternative := range alternatives {
		start := root + "."
		if strings.HasPrefix(alternative, "/") {
			start = root + "/"
		}
		names := strings.FieldsFunc(alternative, func(r rune) bool { return r == '/' })
		if err := found.search(ctx, start, names); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(found, func(a, b Info) int { return strings.Compare(a.Location, b.Location) })
	return slices.CompactFunc(found, func(a, b Info) bool { return a.Location == b.Location }), nil
}

type matches []Info

// search adds what matches the names, one a level, below dir.
func (m *matches) search(ctx context.Context, dir string, names []string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for len(names) > 0 && !IsPattern(names[0]) {
		dir, names = Join(dir, names[0]), names[1:]
	}
	if len(names) == 0 {
		info, err := Stat(ctx, dir)
		if err == nil {
			*m = append(*m, info)
		}
		return ignoreAbsent(err)
	}
	entries, err := List(ctx, dir)
	if err != nil {
		return ignoreAbsent(err)
	}
	return m.searchEntries(ctx, entries, names)
}

func (m *matches) searchEntries(ctx context.Context, entries []Info, names []string) error {
	pattern, rest := names[0], names[1:]
	if pattern == "**" && len(rest) > 0 {
		if err := m.searchEntries(ctx, entries, rest); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		var err error
		switch name := Base(entry.Location); {
		case name != pattern && (IsBookkeeping(name) && IsPattern(pattern[:1]) || !doublestar.MatchUnvalidated(pattern, name)):
		case pattern == "**" && entry.IsDir:
			if !isLink(entry.Location) {
				err = m.search(ctx, entry.Location, names)
			}
		case len(rest) == 0:
			*m = append(*m, entry)
		case entry.IsDir:
			err = m.search(ctx, entry.Location, rest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// expandBraces turns a{b,c} into ab and ac. It stops soon after maxAlternatives.
func expandBraces(pattern string) []string {
	var commas []int // of the outermost braces, after the opening one
	depth := 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				commas = append(commas, i)
			}
		case c == ',' && depth == 1:
			commas = append(commas, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			var all []string
			for n, end := range append(commas[1:], i) {
				if len(all) <= maxAlternatives {
					all = append(all, expandBraces(pattern[:commas[0]]+pattern[commas[n]+1:end]+pattern[i+1:])...)
				}
			}
			return all
		}
	}
	return []string{pattern}
}

func isLink(location string) bool {
	if !IsLocal(location) {
		return false
	}
	info, err := os.Lstat(location)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// ignoreAbsent also passes over a path that runs through a file.
func ignoreAbsent(err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return ignoreMissing(err)
}
