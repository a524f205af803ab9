package parse

import "strings"

// Likeness says, from 0 to 1, how near a rejected line is to the shape that it should have.
func (r Reject) Likeness(spec *Spec, layout Layout) float64 {
	matched := float64(r.At) / float64(len(r.Text)+1)
	switch spec.Syntax {
	case Delimited:
		// Any text has some spaces, so they are no sign of a W3C row.
		if found := r.count - 1; found > 0 && layout.Delimiter != ' ' {
			return float64(min(found, layout.Cells[0]-1)) / float64(max(found, layout.Cells[0]-1))
		}
		return 0
	case Pattern:
		// A pattern can go far in any words. Its quotes and brackets are what marks it.
		shared, all := 0, 0
		for _, mark := range []string{`"`, "[", "]", "|", "\t"} {
			inLine, inPattern := strings.Count(r.Text, mark), strings.Count(spec.Patterns[0], mark)
			shared, all = shared+min(inLine, inPattern), all+inLine+inPattern
		}
		return 1.8 * float64(shared) / float64(max(all, 1))
	case JSON:
		if brace := strings.IndexByte(r.Text, '{'); brace == 0 || brace > 0 && r.At > brace {
			return 0.9 + matched/10
		}
		return 0
	}
	return matched
}
