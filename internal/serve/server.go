// Package serve is the dashboard's HTTP server. docs/dashboard.md specifies its API.
//
// A request can choose among the rows that were read from the inputs, and nothing else: no
// parameter names a file, and no handler opens one.
package serve

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"logkiln/internal/aggregate"
	"logkiln/internal/follow"
	"logkiln/internal/report"
	"logkiln/internal/usage"
	"logkiln/internal/web"
)

// These bound the memory that any number of clients can take. Those past a limit wait their turn.
const (
	maxConnections  = 1024
	maxRequestBytes = 64 << 10
	// One slow query must not stop the rest, and a slow download must not stop the page.
	querySlots    = 2
	downloadSlots = 1
	// patience is how long a client may leave a write unread while it holds a slot.
	patience = 20 * time.Second
)

// Options describe the dashboard.
type Options struct {
	About web.About
	// Report has the choices that a request does not make.
	Report report.Options
	// Aggregate's memory is shared by all requests.
	Aggregate aggregate.Options
	Access    Access
}

type server struct {
	Options
	inputs  *follow.Follower
	answers answerCache
}

// Handler serves the page and the API, over the rows that the inputs have at each request.
func Handler(inputs *follow.Follower, options Options) http.Handler {
	options.Aggregate.Memory /= querySlots + downloadSlots
	s := &server{Options: options, inputs: inputs}
	queries, downloads := make(chan struct{}, querySlots), make(chan struct{}, downloadSlots)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.page)
	mux.HandleFunc("GET /api/status", s.status)
	mux.Handle("GET /api/report", s.query(queries, s.report, "panel", "per", "n", "compare"))
	mux.Handle("GET /api/rows", s.query(queries, s.rows, "fields", "n"))
	mux.Handle("GET /api/download", s.query(downloads, s.download, "panel", "per", "n", "as"))
	return options.Access.guard(mux)
}

// Run serves until the context ends.
func Run(ctx context.Context, listener net.Listener, handler http.Handler) error {
	httpServer := &http.Server{
		Handler:        handler,
		BaseContext:    func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes: maxRequestBytes,
		ReadTimeout:    patience,
	}
	defer context.AfterFunc(ctx, func() { httpServer.Close() })()
	if err := httpServer.Serve(netutil.LimitListener(listener, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return ctx.Err()
}

func (s *server) page(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = web.WritePage(w, s.About, nil) // fails only when the client has left
}

func (s *server) status(w http.ResponseWriter, _ *http.Request) {
	progress, state := s.inputs.Progress(), s.inputs.State()
	writeJSON(w, http.StatusOK, struct {
		Version string  `json:"version"`
		Loaded  float64 `json:"loaded"`
		Rows    int64   `json:"rows"`
		Error   string  `json:"error,omitempty"`
	}{state.Version, progress, state.Rows.Rows(), state.Problem})
}

// query runs a handler once the inputs are read and a slot is free. A client that leaves cancels
// the request's context, which ends the wait or the query.
func (s *server) query(slots chan struct{}, handle func(context.Context, http.ResponseWriter, request) error, parameters ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		select {
		case <-s.inputs.Loaded():
		case <-ctx.Done():
			return
		}
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
		case <-ctx.Done():
			return
		}
		response := &patientWriter{ResponseWriter: w}
		parsed, err := s.parse(r.URL.RawQuery, parameters)
		if err == nil {
			err = handle(ctx, response, parsed)
		}
		switch {
		case err == nil:
		case response.begun:
			panic(http.ErrAbortHandler) // so that half a download does not pass for a whole one
		case usage.Is(err) || errors.Is(err, web.ErrTooLarge):
			refuse(w, http.StatusBadRequest, err.Error())
		default:
			refuse(w, http.StatusInternalServerError, err.Error())
		}
	}
}

type patientWriter struct {
	http.ResponseWriter
	begun bool
}

func (w *patientWriter) Write(data []byte) (int, error) {
	w.begun = true
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(patience)) // a closed connection fails the write too
	return w.ResponseWriter.Write(data)
}

func refuse(w http.ResponseWriter, status int, reason string) {
	w.Header().Del("Content-Disposition")
	writeJSON(w, status, map[string]string{"error": reason})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the client has left
}
