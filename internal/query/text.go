//go:build cgo

package query

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// statement is one statement of a script, without its semicolon.
type statement struct {
	text string
	line int // on which text begins, from 1
}

// splitStatements cuts a script at the semicolons that are in no quotes or comment, and leaves out
// empty statements. DuckDB's own splitter does not give their text, which a cast must be put around.
func splitStatements(script string) (statements []statement) {
	token := regexp.MustCompile(`(?s)^(?:--[^\n]*|/\*|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|\$(?:[\pL_]\w*)?\$|\w[\w$]*|.)`)
	start := -1
	end := func(at int) {
		if start >= 0 {
			statements = append(statements, statement{script[start:at], 1 + strings.Count(script[:start], "\n")})
		}
		start = -1
	}
	for at := 0; at < len(script); {
		text := token.FindString(script[at:])
		switch {
		case text == ";":
			end(at)
		case text == "/*":
			at += commentLength(script[at:]) - len(text)
		case strings.HasPrefix(text, "--") || strings.TrimSpace(text) == "":
		case start < 0:
			start = at
		case len(text) > 1 && text[0] == '$':
			quoted, _, _ := strings.Cut(script[at+len(text):], text)
			at += len(text) + len(quoted)
		}
		at += len(text)
	}
	end(len(script))
	return statements
}

// commentLength measures a block comment, which may hold others.
func commentLength(text string) int {
	at := 0
	for depth := 0; at < len(text); {
		switch {
		case strings.HasPrefix(text[at:], "/*"):
			at, depth = at+2, depth+1
		case strings.HasPrefix(text[at:], "*/"):
			if at, depth = at+2, depth-1; depth == 0 {
				return at
			}
		default:
			at++
		}
	}
	return at
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// distinctNames numbers the names that an earlier one has, in any case: SQL, JSON and Parquet
// could not tell them apart.
func distinctNames(names []string) []string {
	distinct := make([]string, 0, len(names))
	for _, name := range names {
		free := name
		isSame := func(other string) bool { return strings.EqualFold(other, free) }
		for n := 2; free == "" || slices.ContainsFunc(distinct, isSame); n++ {
			free = fmt.Sprintf("%s_%d", name, n)
		}
		distinct = append(distinct, free)
	}
	return distinct
}
