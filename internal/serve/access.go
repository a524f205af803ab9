package serve

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Access says who may use the server.
type Access struct {
	// Token, if not empty, must come with every request.
	Token string
	// Hosts are the names that the Host header may have, besides localhost and addresses.
	Hosts []string
	// AnyHost is for a server on the network, whose names are not known. The token protects it.
	AnyHost bool
}

// AccessFor returns the rules for a listener. Off loopback they have a token, made up if none is given.
func AccessFor(listener net.Addr, token string, hosts []string) Access {
	access := Access{Token: token, Hosts: hosts}
	if address, ok := listener.(*net.TCPAddr); !ok || !address.IP.IsLoopback() {
		access.AnyHost = len(hosts) == 0
		if token == "" {
			access.Token = rand.Text()
		}
	}
	return access
}

// URL returns the address to open in a browser.
func (a Access) URL(listener net.Addr) string {
	link := url.URL{Scheme: "http", Host: listener.String(), Path: "/"}
	if address, ok := listener.(*net.TCPAddr); ok && address.IP.IsUnspecified() {
		link.Host = fmt.Sprintf("localhost:%d", address.Port)
	}
	if a.Token != "" {
		link.RawQuery = url.Values{"token": {a.Token}}.Encode()
	}
	return link.String()
}

// knowsHost stops a site that points its own name at this machine from reading the answers.
func (a Access) knowsHost(header string) bool {
	name := strings.TrimSuffix((&url.URL{Host: header}).Hostname(), ".")
	address, err := netip.ParseAddr(name)
	return a.AnyHost || strings.EqualFold(name, "localhost") || err == nil && (address.IsLoopback() || a.Token != "") ||
		slices.ContainsFunc(a.Hosts, func(host string) bool { return strings.EqualFold(host, name) })
}

// cookie is named after its token, because servers on several ports of a host share their cookies.
func (a Access) cookie() *http.Cookie {
	sum := sha256.Sum256([]byte(a.Token))
	return &http.Cookie{Name: fmt.Sprintf("logkiln-%x", sum[:3]), Value: url.QueryEscape(a.Token), HttpOnly: true, SameSite: http.SameSiteLaxMode}
}

func (a Access) hasToken(r *http.Request) bool {
	equal := func(given, want string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(want)) == 1 }
	want := a.cookie()
	cookie, err := r.Cookie(want.Name)
	return err == nil && equal(cookie.Value, want.Value) ||
		equal(r.Header.Get("Authorization"), "Bearer "+a.Token) || equal(r.URL.Query().Get("token"), a.Token)
}

func (a Access) guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Frame-Options", "DENY")
		isPage, site := r.URL.Path == "/", r.Header.Get("Sec-Fetch-Site")
		switch query := r.URL.Query(); {
		case !a.knowsHost(r.Host):
			refuse(w, http.StatusForbidden, fmt.Sprintf("the host %q is not this server's; use localhost, or name it with --allow-host", r.Host))
		case !isPage && (site == "cross-site" || site == "same-site"):
			// Another site could not read the answer, but could learn from how long it takes.
			refuse(w, http.StatusForbidden, "other sites' pages may not call the API")
		case a.Token != "" && !a.hasToken(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "this server needs its token; open the link that it printed, or send Authorization: Bearer TOKEN")
		case a.Token != "" && isPage && query.Has("token"):
			// The token leaves the address bar, so that sharing a view does not share it.
			http.SetCookie(w, a.cookie())
			query.Del("token")
			w.Header().Set("Location", strings.TrimSuffix("./?"+query.Encode(), "?"))
			w.WriteHeader(http.StatusSeeOther)
		default:
			next.ServeHTTP(w, r)
		}
	}
}
