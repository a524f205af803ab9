// Package display words values for people, and keeps log text from acting on a terminal.
package display

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
	"github.com/dustin/go-humanize"
)

// Count returns 1217 as 1,217.
func Count(n int64) string { return humanize.Comma(n) }

// Decimal returns a number with two decimals, or with three digits if it is below one.
func Decimal(x float64) string {
	if size := math.Abs(x); !(size >= 1 && size < 1e15) {
		return strconv.FormatFloat(x, 'g', 3, 64)
	}
	return humanize.FormatFloat("#,###.##", x)
}

// Size returns a number of bytes as 3.1 MB, where a kB is 1,000 bytes.
func Size(bytes float64) string {
	if math.Abs(bytes) < 999.5 {
		return fmt.Sprintf("%.0f B", bytes)
	}
	const prefixes = "kMGTPE"
	i := 0
	for bytes /= 1000; math.Abs(bytes) >= 999.95 && i < len(prefixes)-1; i++ {
		bytes /= 1000
	}
	return fmt.Sprintf("%.1f %cB", bytes, prefixes[i])
}

// Share returns a fraction as 12.3%. Only nothing is 0.0%, and only all is 100.0%.
func Share(fraction float64) string {
	switch {
	case fraction > 0 && fraction < 0.0005:
		return "<0.1%"
	case fraction >= 0.9995 && fraction < 1:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*fraction)
}

// Printable returns text as one line in which whatever a terminal would act on, and bytes that
// are not UTF-8, are spelt out: \n, \x1b, \u202e.
func Printable(text string) string { return PrintableExcept(text, "") }

// PrintableExcept is Printable, but leaves the given control characters as they are.
func PrintableExcept(text, kept string) string {
	var out []byte
	copied := 0
	for at := 0; at < len(text); {
		if c := text[at]; c >= ' ' && c < 0x7f {
			at++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 || acts(r) && !strings.ContainsRune(kept, r) {
			quoted := strconv.QuoteToASCII(text[at : at+size])
			out = append(append(out, text[copied:at]...), quoted[1:len(quoted)-1]...)
			copied = at + size
		}
		at += size
	}
	if out == nil {
		return text
	}
	return string(out) + text[copied:]
}

func acts(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Width returns how many columns printable text takes; a Chinese character takes two.
func Width(text string) int { return displaywidth.String(text) }

// Cut shortens printable text to at most width columns, ending it with … if it lost any.
func Cut(text string, width int) string { return displaywidth.TruncateString(text, width, "…") }

// PadRight aligns printable text to the left of a column.
func PadRight(text string, width int) string { return text + Spaces(width-Width(text)) }

// PadLeft aligns printable text to the right of a column.
func PadLeft(text string, width int) string { return Spaces(width-Width(text)) + text }

// Spaces returns n spaces, or none if n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Wrap breaks printable text into lines of at most width columns, and at least one character.
func Wrap(text string, width int) (lines []string) {
	start, end, used := 0, 0, 0
	for characters := displaywidth.StringGraphemes(text); characters.Next(); {
		if used > 0 && used+characters.Width() > width {
			lines, start, used = append(lines, text[start:end]), end, 0
		}
		end, used = end+len(characters.Value()), used+characters.Width()
	}
	return append(lines, text[start:])
}
