package edge

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Revalidate tells browsers to ask again for everything that a workload's routes
// answer, until end is called. It is for files that are being edited.
func (e *Edge) Revalidate(key workload.Key) (end func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.revalidated[key]++
	return sync.OnceFunc(func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.revalidated[key]--; e.revalidated[key] == 0 {
			delete(e.revalidated, key)
		}
	})
}

// serveVisitor runs a route's chain for a request from outside.
func (e *Edge) serveVisitor(r *route, w http.ResponseWriter, request *http.Request) {
	e.mu.Lock()
	revalidate := len(e.revalidated) > 0 && slices.ContainsFunc(r.targets, func(t *target) bool { return e.revalidated[t.key] > 0 })
	e.mu.Unlock()
	if revalidate {
		w = noCacheWriter{w}
	}
	r.forVisitors.ServeHTTP(w, request)
}

// noCacheWriter relies on the handlers of a chain calling WriteHeader, as all do that pass an answer on.
type noCacheWriter struct{ http.ResponseWriter }

func (w noCacheWriter) WriteHeader(status int) {
	if header := w.Header(); !strings.Contains(header.Get("Cache-Control"), "no-store") {
		header.Set("Cache-Control", "no-cache")
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w noCacheWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
