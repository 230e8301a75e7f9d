// Package api is what all of bunnysim's HTTP APIs share: routing, the guards
// that keep web pages and strangers out, accounts, limits on requests, and one
// way from a handler's error to a vendor's error shape and the log. A cloud
// plugs in as a Vendor.
//
// Decode takes the place of encoding/json for requests. The vendors' servers
// accept any letter case and their clients rely on that, and an answer must name
// every wrong field by its path, where encoding/json stops at the first.
package api

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

// Config says whom a Server answers.
type Config struct {
	// AccessKey, if set, is the key that callers must have. Otherwise any will do.
	AccessKey string
	// AllowHosts are the names and addresses, besides loopback's, that callers may use.
	AllowHosts []string
	// Log gets a line for every refusal. Nil discards them.
	Log *slog.Logger
	// Stopping is closed when the server begins to shut down. It ends the delays of faults.
	Stopping <-chan struct{}
	// SecretWords are those of all vendors.
	SecretWords []string
}

// Server is the handler of all APIs. Routes are added through Mount, before it serves.
type Server struct {
	// Journal and Faults cover the routes of vendors, and none of our own.
	Journal *Journal
	Faults  *Faults
	// Control holds the routes that vendors add to /_sim.
	Control ControlTable

	config Config
	echo   *echo.Echo
	routes []Route
	// fallbacks answer what no route does, by path prefix.
	fallbacks   map[string]echo.HandlerFunc
	respellers  []func(string) string
	services    []MountedService
	secretWords []string
}

// Route describes a registered route.
type Route struct {
	Method  string
	Path    string
	Keyless bool
}

// New returns a server without routes.
func New(config Config) *Server {
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	s := &Server{config: config, echo: echo.New(), fallbacks: map[string]echo.HandlerFunc{}}
	s.secretWords = append(usualSecretWords(), config.SecretWords...)
	s.Journal, s.Faults = &Journal{accounts: map[string]*pages{}}, &Faults{accounts: map[string][]Fault{}}
	s.fallbacks[""] = s.Mount(Own()).Keyless().guarded(func(c echo.Context) error {
		return Errorf(http.StatusNotFound, "There is no route %s %s.", c.Request().Method, c.Request().URL.Path)
	})
	s.echo.RouteNotFound("/*", s.unrouted)
	return s
}

// ServeHTTP takes a path with doubled or trailing slashes as its clean form,
// since some clients follow no redirect.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	clean := path.Clean("/" + r.URL.Path)
	for _, respell := range s.respellers {
		clean = respell(clean)
	}
	if clean != r.URL.Path || r.URL.RawPath != "" {
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = clean, ""
	}
	s.echo.ServeHTTP(w, r)
}

// Routes lists the routes in the order of their registration.
func (s *Server) Routes() []Route { return slices.Clone(s.routes) }

// MethodsOf lists the methods of the routes that have a path, for an answer that tells which would do.
func (s *Server) MethodsOf(path string) []string {
	var methods []string
	sent := strings.Split(path, "/")
	for _, route := range s.routes {
		if slices.EqualFunc(strings.Split(route.Path, "/"), sent, func(want, got string) bool { return want == got || strings.HasPrefix(want, ":") }) {
			methods = append(methods, route.Method)
		}
	}
	slices.Sort(methods)
	return slices.Compact(methods)
}

// unrouted hands a request to the fallback with the longest prefix of its path.
func (s *Server) unrouted(c echo.Context) error {
	prefix := c.Request().URL.Path
	for s.fallbacks[prefix] == nil {
		prefix = prefix[:strings.LastIndexByte(prefix, '/')]
	}
	return s.fallbacks[prefix](c)
}

// guarded is the one way that a request reaches a handler.
func (r Router) guarded(handler echo.HandlerFunc) echo.HandlerFunc {
	s := r.server
	return func(c echo.Context) error {
		if r.dialect.Path != nil {
			named := c.Request().Clone(c.Request().Context())
			named.URL.Path = r.dialect.Path(named, PeekBody(named))
			c.SetRequest(named)
		}
		if err := s.checkCaller(c.Request()); err != nil {
			s.refuse(c, r.dialect, err)
			return nil
		}
		account, err := r.dialect.Account(r.dialect.Key(c.Request()))
		if err != nil {
			account, err = s.orSession(c.Request(), err)
		}
		c.Set(logKey, s.config.Log)
		if !r.keyless {
			c.Set(accountKey, account)
		}
		switch {
		case err != nil && !r.keyless:
			s.refuse(c, r.dialect, err)
		case err != nil, r.dialect.own:
			_ = s.answer(c, r.dialect, handler)
		default:
			r.exchange(c, account, handler)
		}
		return nil
	}
}

// answer runs a handler, and returns the refusal that it wrote, if any.
func (s *Server) answer(c echo.Context, dialect Dialect, handler echo.HandlerFunc) (err error) {
	defer func() {
		if err != nil {
			s.refuse(c, dialect, err)
		}
	}()
	defer s.recoverInto(&err)
	return handler(c)
}

func (s *Server) recoverInto(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	if abort, ok := cause.(error); ok && errors.Is(abort, http.ErrAbortHandler) {
		panic(cause)
	}
	s.config.Log.Error("a handler panicked", "cause", cause, "stack", string(debug.Stack()))
	*err = fmt.Errorf("this is a bug in bunnysim, and its log has the details: %v", cause)
}

const logKey = "log"

// Warn logs what is doubtful in a request that was accepted, and has no app to carry an event.
func Warn(c echo.Context, doubt string) {
	if log, ok := c.Get(logKey).(*slog.Logger); ok {
		log.Warn("accepted", "method", c.Request().Method, "path", c.Request().URL.Path, "reason", doubt)
	}
}

// refuse logs all the reasons, because some clients show only the status line.
func (s *Server) refuse(c echo.Context, dialect Dialect, err error) {
	refusal, level := asError(err), slog.LevelWarn
	if refusal.Status == http.StatusInternalServerError {
		level = slog.LevelError
	}
	r := c.Request()
	s.config.Log.Log(r.Context(), level, "refused",
		"method", r.Method, "path", r.URL.Path, "status", refusal.Status, "reason", refusal.Error())
	if !c.Response().Committed {
		// Writing fails only when the caller has left.
		_ = dialect.WriteError(c, refusal)
	}
}
