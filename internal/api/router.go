package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

// Dialect is how one API takes a key and gives an error.
type Dialect struct {
	// Key returns the caller's key, or "" if the request has none.
	Key        func(*http.Request) string
	WriteError func(echo.Context, *Error) error
	// Account, if set, is asked in place of AccountFor: for an API that trades keys for tokens.
	Account func(key string) (string, error)
	// Respell, if set, sees the path of every request before routing, and
	// returns it as its routes spell it: for an API that ignores letter case.
	Respell func(path string) string
	// Path is for an API that names its operations elsewhere than in the path.
	// Given the start of the body, it returns the path by which the handler, the
	// log, the journal and faults know a request. It may be nil.
	Path func(r *http.Request, body []byte) string
	// Readable returns a body as the journal should show it, which is as JSON if
	// its secrets are to be masked one by one. It may be nil.
	Readable func(r *http.Request, body []byte) []byte
	// own routes are kept out of the journal, and no fault hits them.
	own bool
}

// Own is the dialect of bunnysim's own routes: the key is in the AccessKey
// header, and an error is an Error as JSON.
func Own() Dialect {
	return Dialect{
		Key:        AccessKey,
		WriteError: func(c echo.Context, e *Error) error { return c.JSON(e.Status, e) },
		own:        true,
	}
}

// Router adds the routes of one API. Paths are echo's: "/apps/:app". Every
// route is behind the Host and Origin guards, and needs a key unless it is
// added through Keyless.
type Router struct {
	server    *Server
	dialect   Dialect
	prefixes  []string
	keyless   bool
	streaming bool
}

// Mount returns a router whose routes answer under each of the prefixes. The
// empty prefix is the root.
func (s *Server) Mount(dialect Dialect, prefixes ...string) Router {
	if len(prefixes) == 0 {
		prefixes = []string{""}
	}
	if dialect.Account == nil {
		dialect.Account = s.AccountFor
	}
	if dialect.Respell != nil {
		s.respellers = append(s.respellers, dialect.Respell)
	}
	return Router{server: s, dialect: dialect, prefixes: prefixes}
}

// Keyless returns a router for routes that anyone may call. They have no account.
func (r Router) Keyless() Router {
	r.keyless = true
	return r
}

// Streaming returns a router for routes that stream or upgrade. Their answers
// are sent as they are written, and the journal keeps neither body.
func (r Router) Streaming() Router {
	r.streaming = true
	return r
}

// GET adds a route for that method.
func (r Router) GET(path string, h echo.HandlerFunc) { r.Add(http.MethodGet, path, h) }

// POST adds a route for that method.
func (r Router) POST(path string, h echo.HandlerFunc) { r.Add(http.MethodPost, path, h) }

// PUT adds a route for that method.
func (r Router) PUT(path string, h echo.HandlerFunc) { r.Add(http.MethodPut, path, h) }

// PATCH adds a route for that method.
func (r Router) PATCH(path string, h echo.HandlerFunc) { r.Add(http.MethodPatch, path, h) }

// DELETE adds a route for that method.
func (r Router) DELETE(path string, h echo.HandlerFunc) { r.Add(http.MethodDelete, path, h) }

// Add adds a route. The handler refuses a request by returning an *Error; any
// other error is a 500.
func (r Router) Add(method, path string, handler echo.HandlerFunc) {
	s := r.server
	guarded := r.guarded(handler)
	wildcard := strings.HasSuffix(path, "*")
	for _, prefix := range r.prefixes {
		s.routes = append(s.routes, Route{Method: method, Path: prefix + path, Keyless: r.keyless})
		s.echo.Router().Add(method, prefix+path, func(c echo.Context) error {
			// echo lets a route's last parameter swallow further segments.
			if !wildcard && slices.ContainsFunc(c.ParamValues(), hasSlash) {
				return s.unrouted(c)
			}
			return guarded(c)
		})
	}
}

// Fallback answers the requests at or below path that no route matches. The
// longest such path wins, and the empty one stands for all.
func (r Router) Fallback(path string, handler echo.HandlerFunc) {
	for _, prefix := range r.prefixes {
		r.server.fallbacks[prefix+path] = r.guarded(handler)
	}
}

func hasSlash(s string) bool { return strings.Contains(s, "/") }
