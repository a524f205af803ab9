//go:build cgo

package query

import (
	"errors"
	"fmt"
	"strings"

	"logkiln/internal/usage"
)

// explain makes one line of DuckDB's message about the statement. Its messages are
// "Kind Error: cause", then lines of hints, then the place as "LINE n: text" and a caret.
func (s statement) explain(message string) error {
	message, place, _ := strings.Cut(message, "\nLINE ")
	kind, cause, found := strings.Cut(message, " Error: ")
	if !found {
		cause = message
	}
	switch {
	case kind == "Permission" || strings.Contains(cause, "INSTALL "):
		first, _, _ := strings.Cut(cause, "\n")
		return usage.Errorf("SQL: %s; a query reads only its inputs and loads no extension: give a file as NAME=FILE, and write with -o", strings.TrimRight(first, ".!"))
	case strings.HasPrefix(cause, "Table with name") && !strings.Contains(cause, "!\nDid you mean \"logs\""):
		first, _, _ := strings.Cut(cause, "!")
		return usage.Errorf("SQL: %s; inputs after the query are the table logs, or the table NAME if given as NAME=INPUT", first)
	case kind == "Out of Memory":
		return errors.New("SQL: the query needs more memory than it may use; raise --memory or lower --threads")
	case strings.Contains(cause, "configuration has been locked"):
		return usage.Errorf("SQL: a query cannot change settings; use --tz, --threads and --memory")
	}
	var lines []string
	for line := range strings.Lines(cause) {
		if line = strings.Join(strings.Fields(line), " "); line != "" {
			lines = append(lines, line)
		}
	}
	cause = strings.Join(lines, " ")
	var line int
	if _, err := fmt.Sscanf(place, "%d:", &line); err == nil && s.line > 0 && s.line+line > 2 {
		cause = fmt.Sprintf("line %d: %s", s.line+line-1, cause)
	}
	if kind == "Parser" || kind == "Binder" || kind == "Catalog" {
		return usage.Errorf("SQL: %s", cause)
	}
	return fmt.Errorf("SQL: %s", cause)
}
