package derive

import (
	"iter"
	"net/netip"
	"strings"
)

// tailItems lists what a server was set to log after its usual fields: words, quoted text and
// lists, each with its name where it is written name=value.
func tailItems(tail string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for tail != "" {
			end, name := 0, ""
			for end < len(tail) && tail[end] != '"' && (tail[end] != ' ' || end > 0 && tail[end-1] == ',') {
				if end++; tail[end-1] == '=' && name == "" {
					name, tail, end = tail[:end-1], tail[end:], 0
				}
			}
			value := tail[:end]
			if tail = tail[end:]; end == 0 && strings.HasPrefix(tail, `"`) {
				value, tail, _ = strings.Cut(tail[1:], `"`)
			}
			if tail = strings.TrimPrefix(tail, " "); !yield(name, value) {
				return
			}
		}
	}
}

// forwardedFor returns the first item of a tail if it is a list of addresses, or an item that is
// named for the header. An address further on is more likely the server's or its upstream's.
func forwardedFor(tail string) (string, bool) {
	unnamed := 0
	for name, value := range tailItems(tail) {
		if name == "xff" || strings.Contains(name, "forwarded") {
			return value, value != "-"
		}
		if name != "" || isSeconds(value) {
			continue
		}
		first, _, _ := strings.Cut(value, ",")
		if unnamed++; unnamed == 1 && len(first) > 2 {
			if _, err := netip.ParseAddr(first); err == nil || first == "unknown" {
				return value, true
			}
		}
	}
	return "", false
}

// requestTime returns nginx's $request_time from a tail. Of several times without names it is
// the longest, since it includes the upstream's. A whole number could be Apache's %D or %T, or
// a size, and is not guessed at.
func requestTime(tail string) (longest string, found bool) {
	for name, value := range tailItems(tail) {
		switch {
		case name == "rt" || name == "request_time":
			return value, true
		case name == "" && isSeconds(value) && (len(value) > len(longest) || len(value) == len(longest) && value > longest):
			longest = value
		}
	}
	return longest, longest != ""
}

// isSeconds reports whether text has milliseconds as nginx writes them, and is not its $msec.
func isSeconds(text string) bool {
	if len(text) < len("0.000") || len(text) > len("999999.000") || text[len(text)-4] != '.' {
		return false
	}
	_, ok := readDecimal(text, 1)
	return ok
}

// capturedAgent returns the one of HAProxy's captured headers that begins as product/version.
func capturedAgent(headers string) (string, bool) {
	for header := range strings.SplitSeq(headers, "|") {
		product, version, _ := strings.Cut(header, "/")
		if product != "" && version != "" && version[0]-'0' < 10 && !strings.ContainsAny(product, ":=") {
			return header, true
		}
	}
	return "", false
}
