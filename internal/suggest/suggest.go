// Package suggest words the error for a name that is not among the known ones.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// UnknownError is a name that the user gave and logkiln does not know. It counts as wrong usage.
type UnknownError struct {
	Kind  string // what was looked for, in the singular: "field", "panel"
	Name  string
	Known []string
}

func (e *UnknownError) Error() string {
	hint := "."
	if nearest := Nearest(e.Name, e.Known); nearest != "" {
		hint = fmt.Sprintf("; did you mean %q?", nearest)
	}
	return fmt.Sprintf("unknown %s %q%s The %ss are: %s", e.Kind, e.Name, hint, e.Kind, strings.Join(e.Known, ", "))
}

// Nearest returns the known name that name most likely stands for, or "" if none is close.
func Nearest(name string, known []string) string {
	name = strings.ToLower(name)
	best, bestDistance := "", len(name)/3+2
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if strings.HasPrefix(lower, name) || strings.HasSuffix(lower, "_"+name) {
			distance = min(distance, 1)
		}
		if distance < bestDistance || distance == bestDistance && len(candidate) < len(best) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}
