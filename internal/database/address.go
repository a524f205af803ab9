package database

import (
	"net/url"
	"regexp"
	"strings"

	"logkiln/internal/usage"
)

// IsURL reports whether a destination is meant as a database. That includes a mistyped URL with
// a password, which messages about files would repeat.
func IsURL(destination string) bool {
	scheme, rest, found := strings.Cut(strings.ToLower(destination), ":")
	_, known := isPostgres[scheme]
	isStore := scheme == "file" || scheme == "hdfs" || strings.HasPrefix(scheme, "s3")
	return found && (known || scheme == "jdbc" || !isStore && strings.HasPrefix(rest, "//") && strings.Contains(rest, "@"))
}

var isPostgres = map[string]bool{"mysql": false, "mariadb": false, "postgres": true, "postgresql": true}

// address is a database URL, with the password apart so that the rest can be shown.
type address struct {
	postgres, jdbc       bool
	user, password, host string
	database             string
	parameters           url.Values
}

var afterCredentials = regexp.MustCompile(`^[^@/?#]*(/[^@/?#]*)?(\?([\w.-]+=.*)?)?$`)

// parseAddress never quotes the text in an error, since it may hold a password.
func parseAddress(text string) (address, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	scheme, jdbc := strings.CutPrefix(strings.ToLower(scheme), "jdbc:")
	postgres, known := isPostgres[scheme]
	if !known {
		return address{}, usage.Errorf("logkiln exports to mysql://, mariadb:// and postgres:// URLs, with or without jdbc: before them")
	}
	// People paste passwords that hold @, / or #, so the host begins where the rest makes sense.
	for at := -1; at < len(rest); at++ {
		if at >= 0 && rest[at] != '@' || !afterCredentials.MatchString(rest[at+1:]) {
			continue
		}
		place, query, _ := strings.Cut(rest[at+1:], "?")
		parsed, err := url.Parse("db://" + place)
		if err != nil {
			continue
		}
		user, password, _ := strings.Cut(rest[:max(at, 0)], ":")
		a := address{
			postgres: postgres, jdbc: jdbc, user: unescape(user), password: unescape(password),
			host: parsed.Host, database: strings.TrimPrefix(parsed.Path, "/"), parameters: url.Values{},
		}
		a.readParameters(query)
		return a, nil
	}
	return address{}, usage.Errorf("the database URL is not of the form %s://user:password@host:port/database", scheme)
}

func (a *address) readParameters(query string) {
	// URLs copied from XML settings keep their &amp;.
	for pair := range strings.SplitSeq(strings.ReplaceAll(query, "&amp;", "&"), "&") {
		switch name, value, _ := strings.Cut(pair, "="); name {
		case "":
		case "user":
			a.user = unescape(value)
		case "password":
			a.password = unescape(value)
		default:
			a.parameters.Set(name, unescape(value))
		}
	}
}

// unescape decodes %XX, unless the text has a % that shows it was never encoded.
func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

var aboutTLS = regexp.MustCompile(`(?i)ssl|tls|cert|trust`)

// unknownParameter passes over the tuning that Java programs carry in their URLs, but never
// over a wish for security.
func unknownParameter(name string) error {
	if aboutTLS.MatchString(name) {
		return usage.Errorf("the database URL has a TLS parameter that logkiln does not know; use sslmode, sslrootcert, sslcert and sslkey")
	}
	return nil
}
