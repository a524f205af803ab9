package derive

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/suggest"
	"logkiln/internal/vector"
)

// cutter returns a part of some text, and whether there is one.
type cutter func(text string) (part string, found bool)

var parts = map[string]cutter{
	"method": func(request string) (string, bool) {
		urlStart, _, ok := cutRequest(request)
		return request[:max(urlStart-1, 0)], ok
	},
	"url": func(request string) (string, bool) {
		urlStart, urlEnd, ok := cutRequest(request)
		return request[urlStart:urlEnd], ok
	},
	"protocol": func(request string) (string, bool) {
		_, urlEnd, ok := cutRequest(request)
		return request[min(urlEnd+1, len(request)):], ok && urlEnd < len(request)
	},
	"malformed_request": func(request string) (string, bool) {
		_, _, ok := cutRequest(request)
		return request, !ok && request != ""
	},
	"query": func(url string) (string, bool) {
		_, query, found := strings.Cut(url, "?")
		return query, found
	},
	"host":      hostOf,
	"extension": extensionOf,
	"address": func(text string) (string, bool) {
		address, _ := cutPort(text)
		return address, true
	},
	"port": func(text string) (string, bool) {
		_, port := cutPort(text)
		return port, port != ""
	},
	"first": func(list string) (string, bool) {
		first, _, _ := strings.Cut(list, ",")
		return strings.TrimSpace(first), true
	},
	"forwarded_for":  forwardedFor,
	"request_time":   requestTime,
	"captured_agent": capturedAgent,
	"facility":       func(priority string) (string, bool) { return ofPriority(priority, facilities[:], 8) },
	"severity":       func(priority string) (string, bool) { return ofPriority(priority, severities[:], 1) },
}

func partOf(text *node, name string) (*node, error) {
	if name == pathPart {
		return computed(batch.Text, newPathCutter, text), nil
	}
	cut := parts[name]
	if cut == nil {
		return nil, &suggest.UnknownError{Kind: "part", Name: name, Known: append(slices.Sorted(maps.Keys(parts)), pathPart)}
	}
	return cutOf(text, func(*Evaluator) cutter { return cut }), nil
}

// cutOf returns what a cutter makes of each value that is not NULL.
func cutOf(text *node, newCutter func(*Evaluator) cutter) *node {
	return computed(batch.Text, func(e *Evaluator) step {
		cut := newCutter(e)
		return func(in, out []*batch.Column, rows int) error {
			out[0].Resize(rows)
			texts, nulls := in[0].Text[:rows], in[0].Null[:rows]
			parts, missing := out[0].Text[:rows], out[0].Null[:rows]
			for row, text := range texts {
				if !nulls[row] {
					if part, found := cut(text); found {
						parts[row] = part
						continue
					}
				}
				parts[row], missing[row] = "", true
			}
			return nil
		}
	}, text)
}

// cutRequest finds the URL in METHOD URL PROTOCOL. The URL may hold spaces.
func cutRequest(request string) (urlStart, urlEnd int, ok bool) {
	if strings.HasPrefix(request, "GET ") {
		urlStart = len("GET")
	}
	for urlStart < len(request) && (request[urlStart]&^0x20-'A' < 26 || request[urlStart] == '-' && urlStart > 0 || request[urlStart] == '_') {
		urlStart++
	}
	if urlStart == 0 || urlStart+1 >= len(request) || request[urlStart] != ' ' {
		return 0, 0, false
	}
	urlStart++
	if urlEnd = len(request) - len(" HTTP/1.1"); urlEnd > urlStart && request[urlEnd:urlEnd+6] == " HTTP/" {
		return urlStart, urlEnd, true
	}
	urlEnd = strings.LastIndexByte(request, ' ')
	if name, version, _ := strings.Cut(request[urlEnd+1:], "/"); urlEnd > urlStart && name != "" && name == strings.ToUpper(name) && version != "" && strings.Trim(version, "0123456789.") == "" {
		return urlStart, urlEnd, true
	}
	// HTTP/0.9 has no protocol, and a log may have cut a long request before it.
	return urlStart, len(request), request[urlStart] == '/' || strings.HasPrefix(request[urlStart:], "http")
}

// cutAuthority returns the host with its user and port, and what follows, if the URL is absolute.
func cutAuthority(url string) (authority, rest string, found bool) {
	colon := 0
	for colon < len(url) && (url[colon]|0x20-'a' < 26 || url[colon] == '-' || url[colon] == '+' || url[colon]-'0' < 10) {
		colon++
	}
	if rest, found = strings.CutPrefix(url[colon:], "://"); !found {
		return "", url, false
	}
	end := 0
	for end < len(rest) && rest[end] != '/' && rest[end] != '?' && rest[end] != '#' {
		end++
	}
	return rest[:end], rest[end:], true
}

// pathPart is asked for so often that it is cut from a whole column at once.
const pathPart = "path"

func newPathCutter(*Evaluator) step {
	var queries []int32
	return func(in, out []*batch.Column, rows int) error {
		out[0].Resize(rows)
		copy(out[0].Null, in[0].Null)
		urls, paths := in[0].Text[:rows], out[0].Text[:rows]
		queries = vector.Find(urls, '?', queries)
		for row, query := range queries[:rows] {
			if paths[row] = urls[row][:query]; query == 0 || urls[row][0] == '/' {
				continue
			}
			if _, path, absolute := cutAuthority(paths[row]); absolute {
				paths[row] = cmp.Or(path, "/")
			}
		}
		return nil
	}
}

func hostOf(url string) (string, bool) {
	authority, _, found := cutAuthority(url)
	if !found {
		// Some clients send a referer without its scheme.
		authority, _, _ = strings.Cut(url, "/")
		found = strings.Contains(authority, ".") && !strings.ContainsAny(authority, " ?=")
	}
	for i := range len(authority) {
		if c := authority[i]; c == ':' || c-'@' <= 'Z'-'@' {
			authority, _ = cutPort(strings.ToLower(authority[strings.LastIndexByte(authority, '@')+1:]))
			break
		}
	}
	return authority, found && authority != ""
}

func extensionOf(path string) (string, bool) {
	const longest = len(".webmanifest")
	for i := len(path) - 1; i >= max(len(path)-longest, 0) && path[i] != '/'; i-- {
		if path[i] == '.' {
			return strings.ToLower(path[i+1:]), true
		}
	}
	return "", false
}

// cutPort splits host:port and [address]:port. Load balancers also write IPv6 without brackets,
// always with a port.
func cutPort(text string) (host, port string) {
	colon := strings.LastIndexByte(text, ':')
	if colon < 0 || text[len(text)-1] == ']' {
		return strings.Trim(text, "[]"), ""
	}
	host, port = text[:colon], text[colon+1:]
	if strings.HasPrefix(host, "[") {
		return strings.Trim(host, "[]"), port
	}
	if strings.IndexByte(host, ':') >= 0 {
		if _, err := netip.ParseAddr(host); err != nil || strings.Trim(port, "0123456789") != "" {
			return text, ""
		}
	}
	return host, port
}

var (
	facilities = [...]string{
		"kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp",
		"ntp", "audit", "alert", "clock", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
	}
	severities = [...]string{"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"}
)

func ofPriority(priority string, names []string, divisor int64) (string, bool) {
	number, err := readInt(priority)
	if err != nil || number < 0 || number >= int64(len(facilities)*len(severities)) {
		return "", false
	}
	return names[int(number/divisor)%len(names)], true
}
