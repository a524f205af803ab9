package serve_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"logkiln/internal/aggregate"
	"logkiln/internal/filter"
	"logkiln/internal/follow"
	"logkiln/internal/report"
	"logkiln/internal/scan"
	"logkiln/internal/serve"
)

const log = `192.0.2.1 - - [01/Mar/2026:09:30:00 +0800] "GET /a HTTP/1.1" 200 10
192.0.2.1 - - [01/Mar/2026:10:00:00 +0800] "GET /a HTTP/1.1" 200 10
192.0.2.2 - - [01/Mar/2026:10:10:00 +0800] "GET /a HTTP/1.1" 200 10
192.0.2.2 - - [01/Mar/2026:10:20:00 +0800] "GET =1+1 HTTP/1.1" 404 5
junk
`

func follower(t *testing.T, text string) *follow.Follower {
	t.Helper()
	file := filepath.Join(t.TempDir(), "a.log")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := follow.Open(t.Context(), follow.Options{Inputs: []string{file}, Memory: 1 << 20, Where: func(*scan.Input) (*filter.Expr, error) { return nil, nil }})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func handler(t *testing.T, text string, access serve.Access) http.Handler {
	t.Helper()
	f := follower(t, text)
	var running sync.WaitGroup
	running.Go(func() { _ = f.Run(t.Context(), func(string) {}) })
	t.Cleanup(running.Wait)
	return serve.Handler(f, serve.Options{Report: report.Options{Limit: 10}, Aggregate: aggregate.Options{Memory: 256 << 20, Threads: 2}, Access: access})
}

// get checks the answer to a request, whose headers are pairs of a name and a value.
func get(t *testing.T, h http.Handler, target string, status int, want string, headers ...string) *httptest.ResponseRecorder {
	t.Helper()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://127.0.0.1:8080"+strings.ReplaceAll(target, " ", "%20"), nil)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response := httptest.NewRecorder()
	h.ServeHTTP(response, request)
	if response.Code != status || !strings.Contains(response.Body.String(), want) {
		t.Errorf("%s %q: got %d %.600s\nwant %d %s", target, headers, response.Code, response.Body, status, want)
	}
	return response
}

func TestAnswers(t *testing.T) {
	h := handler(t, log, serve.Access{})
	get(t, h, "/api/report?panel=status", 200, `"rows":[[200,3],[404,1]],"ranked_by":"count","groups":2,"total":4,"keys":["status"]`)
	get(t, h, "/api/status", 200, `"loaded":1,"rows":4}`)
	get(t, h, "/api/report?where=status=200&where=ip LIKE '%25.1'", 200, `"read":5,"kept":2,"filtered":2,"rejected":1`)
	get(t, h, "/api/report?panel=status&since=2026-03-01 10:00&until=2026-03-01 10:20", 200, `"rows":[[200,2]]`)
	get(t, h, "/api/report?panel=status&per=ip&n=1", 200, `"rows":[["192.0.2.1",200,2],["192.0.2.2",200,1]]`)
	get(t, h, "/api/report?panel=visits", 200, `"rows":[[2,0.5,1.5,900]]`)
	compared := "/api/report?panel=status&compare=true&since=2026-03-01 10:00&until=2026-03-01 11:00"
	get(t, h, compared, 200, `"previous":{"since":"2026-03-01T09:00:00+08:00","until":"2026-03-01T10:00:00+08:00"`)
	get(t, h, compared, 200, `"rows":[[200,1]]`)
	get(t, h, "/api/rows?fields=time,status&n=2", 200, `"rows":[["2026-03-01T10:20:00+08:00",404],["2026-03-01T10:10:00+08:00",200]]`)
	download := get(t, h, "/api/download?panel=path", 200, "path,count,bytes\n/a,3,30\n'=1+1,1,5\n")
	if got := download.Header().Get("Content-Disposition"); got != "attachment; filename=path.csv" {
		t.Errorf("got %q", got)
	}
	get(t, h, "/api/download?panel=status&as=jsonl&where=status>400", 200, `{"status":404,"count":1}`)
}

func TestEmptyLog(t *testing.T) {
	h := handler(t, "", serve.Access{})
	get(t, h, "/api/report?where=status=200&panel=path", 200, `"rows":[[0]]`)
	get(t, h, "/api/rows", 200, `"rows":[]`)
}

func TestBadRequestsGetTheirReason(t *testing.T) {
	h := handler(t, log, serve.Access{})
	for target, reason := range map[string]string{
		"/api/report?where=staus=1":             `did you mean \"status\"?`,
		"/api/rows?where=status=":               "expected a field or a value",
		"/api/report?where=status='x'":          "status",
		"/api/report?where=path~'('":            "missing closing )",
		"/api/report?panel=pth":                 `unknown panel \"pth\"`,
		"/api/report?n=-1":                      "give a whole number from 0 to 10000",
		"/api/report?n=1&n=2":                   "only where may repeat",
		"/api/report?since=soon":                `since: \"soon\" is not a time`,
		"/api/report?since=1h&until=2h":         "since must be before until",
		"/api/report?compare=true":              "compare needs since",
		"/api/report?input=other.log":           `unknown parameter \"input\"`,
		"/api/report?where=%zz":                 "malformed",
		"/api/rows?fields=nope":                 `unknown field \"nope\"`,
		"/api/download":                         "name one panel",
		"/api/download?panel=path&as=other.csv": "give one of",
	} {
		get(t, h, target, 400, reason)
	}
	get(t, h, "/a.log", 404, "")
}

func TestLoopbackChecksTheHost(t *testing.T) {
	h := handler(t, log, serve.AccessFor(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, "", []string{"logs.example"}))
	for _, host := range []string{"localhost:8080", "LOCALHOST", "127.0.0.1", "[::1]:9", "logs.example:443"} {
		get(t, h, "/api/status", 200, "version", "Host", host)
	}
	for _, host := range []string{"other.example", "localhost.other.example", "127.0.0.1.other.example:8080", "192.0.2.1", ""} {
		get(t, h, "/api/status", 403, "--allow-host", "Host", host)
	}
	get(t, h, "/api/status", 403, "other sites", "Sec-Fetch-Site", "cross-site")
	get(t, h, "/", 200, "<title>", "Sec-Fetch-Site", "cross-site") // a shared link
}

func TestOtherAddressesNeedAToken(t *testing.T) {
	everywhere := &net.TCPAddr{IP: net.IPv4zero, Port: 8080} // only described; nothing listens
	access := serve.AccessFor(everywhere, "", nil)
	link, err := url.Parse(access.URL(everywhere))
	if err != nil || len(link.Query().Get("token")) < 20 || access.Token == serve.AccessFor(everywhere, "", nil).Token {
		t.Fatalf("got the link %v, %v", link, err)
	}
	h := handler(t, log, access)
	for _, path := range []string{"/", "/?token=", "/?token=wrong", "/api/status", "/api/report", "/api/rows", "/api/download?panel=path"} {
		get(t, h, path, 401, "token")
	}
	get(t, h, "/api/rows", 200, "192.0.2.1", "Authorization", "Bearer "+access.Token, "Host", "logs.example")
	redirect := get(t, h, "/?rows=true&"+link.RawQuery, 303, "").Header()
	if got := redirect.Get("Location"); got != "./?rows=true" {
		t.Errorf("redirected to %q", got)
	}
	cookie, _, _ := strings.Cut(redirect.Get("Set-Cookie"), ";")
	get(t, h, "/api/rows", 200, "192.0.2.1", "Cookie", cookie)
}

func TestManyClientsAllGetTheirOwnAnswer(t *testing.T) {
	h := handler(t, log, serve.Access{})
	var clients sync.WaitGroup
	for i := range 100 {
		clients.Go(func() {
			get(t, h, fmt.Sprintf("/api/report?where=bytes>%d", i), 200, fmt.Sprintf(`"kept":%d,`, []int{4, 3, 0}[min(i/5, 2)]))
		})
	}
	clients.Wait()
}

func TestAbandonedRequestEnds(t *testing.T) {
	// The follower never runs, so only the client's leaving can end the request.
	h := serve.Handler(follower(t, log), serve.Options{})
	ctx, leave := context.WithCancel(t.Context())
	go leave()
	response := httptest.NewRecorder()
	h.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodGet, "http://localhost/api/report", nil))
	if response.Body.Len() > 0 {
		t.Errorf("got %s", response.Body)
	}
}
