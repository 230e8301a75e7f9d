// Package hrana speaks libSQL's protocol of that name over HTTP, in versions 2 and 3, as JSON.
//
// A stream is a connection that lasts across requests. Each answer holds a
// baton, which lets the client use the stream once more.
package hrana

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/budget"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/sqlite"
)

// Limits bound what clients can take. Their times are real time.
type Limits struct {
	// Time is for all statements of one HTTP request, and Idle for the gap between two requests of a stream.
	Time, Idle time.Duration
	// Bytes is for a request, for the rows of a pipeline's answer, and for the SQL that a stream stores.
	Bytes int
	// Statements is for one HTTP request, and Streams for the whole server.
	Statements, Streams int
	// Budget is for the memory of all bodies, answers and stored SQL.
	Budget *budget.Budget
}

// Server holds the open streams of all databases. Closing a database's file ends its streams.
type Server struct {
	limits Limits
	// slots holds an item for each open stream.
	slots chan struct{}

	mu sync.Mutex
	// batons leads to the streams that may be used again.
	batons map[string]*stream
}

// NewServer starts nothing.
func NewServer(limits Limits) *Server {
	return &Server{limits: limits, slots: make(chan struct{}, limits.Streams), batons: map[string]*stream{}}
}

// Access is what a request's token allows. A stream serves only the access that opened it.
type Access struct {
	File     *sqlite.File
	ReadOnly bool
}

// begin starts a request's time.
func (s *Server) begin(r *http.Request) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(r.Context(), s.limits.Time,
		fmt.Errorf("the request took longer than %v, which is bunnysim's limit", s.limits.Time))
}

// limitWrites keeps a client that stops reading from holding a stream or memory.
// The extra time is for a cursor's error to reach one that reads.
func (s *Server) limitWrites(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.limits.Time + s.limits.Idle))
}

func (s *Server) checkCount(statements int) error {
	if statements > s.limits.Statements {
		return errProtocol("The request has %d statements, and bunnysim takes %d in one.", statements, s.limits.Statements)
	}
	return nil
}

func refuse(status int, code, format string, args ...any) *api.Error {
	return &api.Error{Status: status, Code: code, Detail: fmt.Sprintf(format, args...)}
}

func errProtocol(format string, args ...any) *api.Error {
	return refuse(http.StatusBadRequest, "PROTOCOL_ERROR", format, args...)
}

// WriteError answers with a refusal. The Go client reads its text from "error", and the others from "message".
func WriteError(w http.ResponseWriter, _ *http.Request, e *api.Error) {
	_ = writeJSON(w, e.Status, struct { // this fails only when the caller has left
		Error   string `json:"error"`
		Message string `json:"message"`
		Code    string `json:"code,omitzero"`
	}{e.Detail, e.Detail, e.Code})
}

func writeJSON(w http.ResponseWriter, status int, body any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return json.NewEncoder(w).Encode(body)
}

// failure returns an error as an answer holds it.
func failure(err error) *sqlite.Error {
	if known, ok := errors.AsType[*sqlite.Error](err); ok {
		return known
	}
	return &sqlite.Error{Code: "INTERNAL", Message: err.Error()}
}
