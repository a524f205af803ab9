package sink

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"logkiln/internal/suggest"
	"logkiln/internal/usage"
)

// Types are the values of --as.
var Types = []string{"table", "csv", "tsv", "jsonl", "json", "md", "hive", "parquet", "xlsx"}

var typeByEnding = map[string]string{
	".csv": "csv", ".tsv": "tsv", ".txt": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json",
	".md": "md", ".hive": "hive", ".parquet": "parquet", ".xlsx": "xlsx",
}

// choice is what the options mean for each file that is written.
type choice struct {
	as      string
	packing packing
	header  bool
	// dialect is nil for the types that are not encoded text.
	dialect *dialect
}

// choose takes the file's name, if it has one, and the type to use if neither that nor --as gives any.
func choose(options Options, name, fallback string) (choice, error) {
	c := choice{as: strings.ToLower(options.As), header: !options.NoHeader}
	name = strings.ToLower(name)
	if how := packing(path.Ext(name)); how == gzipped || how == zstandard {
		c.packing, name = how, strings.TrimSuffix(name, string(how))
	}
	if c.as == "" {
		c.as = cmp.Or(typeByEnding[path.Ext(name)], fallback)
		c.header = c.header && path.Ext(name) != ".txt"
		if c.as == "table" && options.Delimiter != "" {
			c.as = "tsv"
		}
	}
	switch {
	case c.as == "":
		return c, usage.Errorf("cannot tell what to write to %s; end its name with .csv, .tsv, .txt, .jsonl, .json, .md, .parquet, .xlsx or .html, with / for a folder, or give --as", options.Destination)
	case !slices.Contains(Types, c.as):
		return c, &suggest.UnknownError{Kind: "output type", Name: options.As, Known: Types}
	case c.isBinary() && c.packing != unpacked:
		return c, usage.Errorf("%s is compressed already; leave out %s", c.as, c.packing)
	}
	return c, c.chooseDialect(options)
}

func (c *choice) chooseDialect(options Options) error {
	delimiter, err := parseDelimiter(options.Delimiter)
	if err != nil {
		return err
	}
	switch c.as {
	case "csv":
		c.dialect = csvDialect(cmp.Or(delimiter, ','), !options.Exact)
		return nil
	case "tsv":
		c.dialect = tsvDialect(cmp.Or(delimiter, '\t'))
		return nil
	case "hive":
		c.dialect, c.header = hiveDialect(cmp.Or(delimiter, '\x01')), false
		return nil
	case "json", "jsonl":
		c.dialect = jsonDialect()
	case "md":
		c.dialect = markdownDialect()
	}
	if delimiter != 0 {
		return usage.Errorf("--delimiter is for csv, tsv and hive, not for %s", c.as)
	}
	return nil
}

// parseDelimiter reads a character, or its escape as shells pass it on: \t, \x01, \001. None is 0.
func parseDelimiter(given string) (byte, error) {
	if given == "" {
		return 0, nil
	}
	text := given
	if unquoted, err := strconv.Unquote(`"` + given + `"`); err == nil {
		text = unquoted
	}
	if strings.EqualFold(text, "tab") {
		return '\t', nil
	}
	if len(text) != 1 || text[0] >= 0x80 || isAlphanumeric(text[0]) || strings.ContainsAny(text, "\"'\\\r\n\x00") {
		return 0, usage.Errorf(`--delimiter %s cannot be used; give one ASCII character that is no letter, digit, quote or backslash, such as ';', '\t' or '\x01'`, given)
	}
	return text[0], nil
}

func (c choice) isBinary() bool { return c.as == "parquet" || c.as == "xlsx" }

// ending is that of the files in a folder.
func (c choice) ending() string {
	if c.as == "table" {
		return ".txt"
	}
	return "." + c.as
}
