package display

import (
	"math"
	"strings"
	"testing"
)

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{Count(-1234567), "-1,234,567"},
		{Decimal(12345.678), "12,345.68"}, {Decimal(0.012345), "0.0123"}, {Decimal(0), "0"}, {Decimal(math.NaN()), "NaN"},
		{Size(999), "999 B"}, {Size(3145836), "3.1 MB"}, {Size(999_990), "1.0 MB"},
		{Share(0), "0.0%"}, {Share(0.0001), "<0.1%"}, {Share(0.123), "12.3%"}, {Share(0.9999), ">99.9%"}, {Share(1), "100.0%"},
		{Printable("广东 😀 a\\b"), "广东 😀 a\\b"},
		{Printable("\x1b[2J\n\x7f\u009b\u202e\xff"), `\x1b[2J\n\x7f\u009b\u202e\xff`},
		{PrintableExcept("a\tb\r\n", "\t\n"), "a\tb\\r\n"},
		{Cut("广西壮族自治区", 6), "广西…"}, {Cut("广西", 4), "广西"},
		{PadLeft("广西", 6) + PadRight("广西", 5), "  广西广西 "},
		{strings.Join(Wrap("a广西壮族", 4), "|"), "a广|西壮|族"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
