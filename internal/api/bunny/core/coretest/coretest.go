// Package coretest serves some of bunny.net's routes from a state file of their own, inside a test.
package coretest

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// API is a server to mount routes on, and a client of it.
type API struct {
	bunny.Routers
	Store *state.Store
	// Key is what calls are made with.
	Key string
	// Transcript holds every answer and the server's log.
	Transcript bytes.Buffer

	t      testing.TB
	server *api.Server
}

// New returns an API without routes.
func New(t testing.TB) *API {
	t.Helper()
	store, err := state.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	a := &API{Store: store, Key: "any", t: t}
	a.server = api.New(api.Config{Log: slog.New(slog.NewTextHandler(&a.Transcript, nil))})
	a.Routers = bunny.Mount(a.server)
	return a
}

// Call sends a request such as "GET /pullzone", wants the status, and returns the answer.
func (a *API) Call(request, body string, status int) []byte {
	a.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req := httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(body))
	req.Header.Set("AccessKey", a.Key)
	answer := httptest.NewRecorder()
	a.server.ServeHTTP(answer, req)
	a.Transcript.Write(answer.Body.Bytes())
	if answer.Code != status {
		a.t.Fatalf("%s %s: got %d %s, want %d", request, body, answer.Code, answer.Body, status)
	}
	return answer.Body.Bytes()
}

// Refused wants the status, and each of the reasons in the answer.
func (a *API) Refused(request, body string, status int, reasons ...string) {
	a.t.Helper()
	answer := a.Call(request, body, status)
	for _, reason := range reasons {
		if !bytes.Contains(answer, []byte(reason)) {
			a.t.Errorf("%s %s: the answer %s lacks %q", request, body, answer, reason)
		}
	}
}

// Update writes to the records of the default account.
func (a *API) Update(fn func(*state.Tx) error) {
	a.t.Helper()
	if err := a.Store.Update(state.DefaultAccount, fn); err != nil {
		a.t.Fatal(err)
	}
}

// Get is As for a GET that succeeds.
func Get[T any](a *API, path string) T {
	a.t.Helper()
	return As[T](a, "GET "+path, "", http.StatusOK)
}

// As is Call, with the answer decoded.
func As[T any](a *API, request, body string, status int) (answer T) {
	a.t.Helper()
	if err := json.Unmarshal(a.Call(request, body, status), &answer); err != nil {
		a.t.Fatalf("%s: %v", request, err)
	}
	return answer
}

// Conforms checks an answer against a schema of the core API's OpenAPI document.
func Conforms(t testing.TB, schema string, answer []byte) {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromFile(testkit.Spec(t, "bunny/core.json"))
	if err != nil {
		t.Fatal(err)
	}
	var value any
	if err := json.Unmarshal(answer, &value); err != nil {
		t.Fatal(err)
	}
	if err := document.Components.Schemas[schema].Value.VisitJSON(value, openapi3.MultiErrors()); err != nil {
		t.Errorf("not a %s: %.2000v", schema, err)
	}
}
