package derive

import (
	"net/netip"
	"slices"
	"strings"

	"logkiln/internal/address"
	"logkiln/internal/batch"
	"logkiln/internal/geo"
)

// The networks to which --anonymize cuts addresses.
const (
	ipv4NetworkBits = 24
	ipv6NetworkBits = 48
)

// anonymized returns a field as users see it. Places are looked up from the whole address.
func (c *Catalog) anonymized(name string, n *node) *node {
	if !c.options.Anonymize || n.Type != batch.Text || name == c.FileField || slices.Contains(geo.Fields, name) || name == visitorField && n.recipe != nil {
		return n
	}
	return cutOf(n, func(*Evaluator) cutter {
		return func(text string) (string, bool) {
			if name == c.format.Roles.Address {
				return anonymizeClient(text), true
			}
			return Anonymize(text), true
		}
	})
}

// anonymizeClient also cuts a host's name, which often spells its address, to its domain.
func anonymizeClient(text string) string {
	if client, ok := address.Parse(text); ok {
		return network(client)
	}
	labels := strings.Split(text, ".")
	if last := labels[len(labels)-1]; len(labels) > 2 && last != "" && last[0] >= 'A' {
		return strings.Join(labels[len(labels)-2:], ".")
	}
	return Anonymize(text)
}

func network(whole netip.Addr) string {
	bits := ipv6NetworkBits
	if whole = whole.Unmap(); whole.Is4() {
		bits = ipv4NetworkBits
	}
	prefix, _ := whole.Prefix(bits)
	return prefix.Addr().String()
}

// Anonymize cuts every address in some text to its network. A version after a product's name,
// as in Chrome/120.0.6.71, is no address unless a port follows it.
func Anonymize(text string) string {
	text = cutAddresses(text)
	// A URL may spell IPv6 with %3A. Where it does, it comes back with colons.
	if strings.Count(text, "%3") >= 2 {
		plain := escapedColons.Replace(text)
		if cut := cutAddresses(plain); cut != plain {
			return cut
		}
	}
	return text
}

var escapedColons = strings.NewReplacer("%3A", ":", "%3a", ":")

func cutAddresses(text string) string {
	var out []byte
	copied := 0
	for at := 0; at < len(text); at++ {
		if !inAddress(text[at]) {
			continue
		}
		start := at
		for at < len(text) && inAddress(text[at]) {
			at++
		}
		if start += escapeDigits(text[:start], text[start:at]); at-start < len("1::1") {
			continue
		}
		for from, to, cut := findAddress(text, start, at); cut != ""; from, to, cut = findAddress(text, to, at) {
			out, copied = append(append(out, text[copied:from]...), cut...), to
		}
	}
	if out == nil {
		return text
	}
	return string(append(out, text[copied:]...))
}

// escapeDigits returns how many of a run's first bytes end an escape, as in %221.2.3.4 or \x221.2.3.4.
func escapeDigits(before, run string) int {
	digits := 0
	switch {
	case strings.HasSuffix(before, "%"), strings.HasSuffix(before, `\x`):
		digits = 2
	case strings.HasSuffix(before, `\u`):
		digits = 4
	}
	// A point or colon that soon shows that the digits are the address's own.
	if len(run) <= digits || strings.ContainsAny(run[:digits+1], ".:") {
		return 0
	}
	return digits
}

func inAddress(c byte) bool { return isDigit(c) || c|0x20-'a' < 6 || c == '.' || c == ':' }

func isDigit(c byte) bool { return c-'0' < 10 }

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

// findAddress returns the first address in text[start:end], and what is to stand for it.
func findAddress(text string, start, end int) (from, to int, cut string) {
	if run := text[start:end]; strings.Count(run, ":") >= 2 && !strings.Contains(strings.TrimRight(run, "."), ".") && (end == len(text) || !isLetter(text[end])) {
		// The run may begin with the end of a word and a colon, and end in a port or punctuation.
		for _, from := range []int{start, start + strings.IndexByte(run, ':') + 1} {
			for _, to := range []int{start + len(strings.TrimRight(run, ".")), start + strings.LastIndexByte(run, ':')} {
				if found, err := netip.ParseAddr(text[from:max(from, to)]); err == nil && (from == 0 || !isLetter(text[from-1]) || text[from-1] == 'n') {
					return from, to, network(found)
				}
			}
		}
	}
	for from = start; from < end; from = to + 1 {
		for to = from; to < end && (isDigit(text[to]) || text[to] == '.' && to+1 < end && isDigit(text[to+1]) && to > from); {
			to++
		}
		hasPort := to+1 < end && text[to] == ':' && isDigit(text[to+1])
		last := to
		if strings.Count(text[from:to], ".") == 4 {
			last = from + strings.LastIndexByte(text[from:to], '.') // tcpdump's way to write a port
		}
		if ip, ok := address.ParseV4(text[from:last]); ok && (hasPort || !isVersion(text[:from])) {
			return from, last, network(address.V4(ip))
		}
	}
	return 0, 0, ""
}

// isVersion reports whether text ends in a product's name and a slash, as in a user agent.
func isVersion(before string) bool {
	name, found := strings.CutSuffix(before, "/")
	start := len(name)
	for start > 0 && (isLetter(name[start-1]) || isDigit(name[start-1])) {
		start--
	}
	return found && start < len(name) && (start == 0 || name[start-1] == ' ' || name[start-1] == '(') || strings.HasSuffix(before, "rv:")
}
