package address

import (
	"math/rand/v2"
	"net/netip"
	"strconv"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"192.0.2.1": "192.0.2.1", "192.000.002.010": "192.0.2.10", "192.0.2.1:8080": "192.0.2.1",
		"::ffff:192.0.2.1": "192.0.2.1", "[2001:db8::1]:443": "2001:db8::1", "fe80::1%eth0": "fe80::1",
		"": "", "1.2.3": "", "1.2.3.": "", "1.2.3.256": "", "1.2.3.4.5": "", "1..2.3": "", "1.2.3.0004": "",
		"1.2.3.4:x": "", "host9.example.net": "", "host:80": "",
	} {
		if addr, ok := Parse(text); ok != (want != "") || ok && addr.String() != want {
			t.Errorf("%q: %v, %v; want %q", text, addr, ok, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("192.0.2.1")
	f.Add("::ffff:1.2.3.4%x")
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := Parse(text)
		if want, err := netip.ParseAddr(text); err == nil && (!ok || got != want.WithZone("").Unmap()) {
			t.Fatalf("%q: %v, %v; want %v", text, got, ok, want)
		}
	})
}

func TestParseV4AgreesWithAPlainReading(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	parts := []string{"0", "7", "42", "007", "199", "255", "256", "1000", "", "1/", ":", "é", "1.2"}
	for range 50_000 {
		var picked []string
		for range 3 + r.IntN(2) {
			picked = append(picked, parts[r.IntN(len(parts))])
		}
		text := strings.Join(picked, ".")
		want, valid := uint32(0), strings.Count(text, ".") == 3
		for part := range strings.SplitSeq(text, ".") {
			n, err := strconv.ParseUint(part, 10, 8)
			want, valid = want<<8|uint32(n), valid && err == nil && len(part) <= 3
		}
		if got, ok := ParseV4(text); ok != valid || ok && got != want {
			t.Fatalf("%q: %x, %v; want %x, %v", text, got, ok, want, valid)
		}
	}
}
