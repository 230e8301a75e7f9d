package edge

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Builder makes a vendor's handlers: one for each route that names it as its Handler.
// It is called for one change of routes at a time, and must not call SetRoutes.
type Builder interface {
	// Build is called each time that the route is set. pods leads to the route's
	// targets. It may edit the requests that it is given, and its errors are of type *Error.
	Build(route *workload.Route, pods http.RoundTripper) http.Handler
	// Remove is called when the route is deleted, or names another Handler.
	Remove(route workload.Key)
}

// BuilderFunc is a Builder that keeps nothing for a route.
type BuilderFunc func(route *workload.Route, pods http.RoundTripper) http.Handler

// Build calls f.
func (f BuilderFunc) Build(route *workload.Route, pods http.RoundTripper) http.Handler {
	return f(route, pods)
}

// Remove does nothing.
func (BuilderFunc) Remove(workload.Key) {}

// Register gives a name to a builder, also for the routes that are set already.
func (e *Edge) Register(name string, builder Builder) {
	e.changing.Lock()
	defer e.changing.Unlock()
	e.builders[name] = builder
	waiting := map[workload.Key]*workload.Route{}
	for key, r := range e.routes.byKey {
		if r.spec.Handler == name {
			waiting[key] = r.spec
		}
	}
	e.setRoutes(waiting)
}

// compile builds a route's chains. A behaviour that the route lacks adds no handler to them.
func (e *Edge) compile(r *route) {
	if len(r.hosts) > 0 {
		r.forPods = preflight(r.spec.CORS, e.checkRegion(e.handlerOf(r)))
		r.forVisitors = e.admit(r, r.forPods)
	}
}

func (e *Edge) handlerOf(r *route) http.Handler {
	pods := podOrigin{e, r}
	if r.spec.Handler == "" {
		return e.Proxy(pods)
	}
	if builder := e.builders[r.spec.Handler]; builder != nil {
		return builder.Build(r.spec, pods)
	}
	return &Error{Status: http.StatusServiceUnavailable, Text: fmt.Sprintf("The endpoint %q needs the handler %q, which this server lacks.", r.name, r.spec.Handler)}
}

// retireHandler tells a route's builder if the route's next state, which may be nil, is not its concern.
func (e *Edge) retireHandler(key workload.Key, next *workload.Route) {
	old := e.routes.byKey[key]
	if old == nil || next != nil && next.Handler == old.spec.Handler {
		return
	}
	if builder := e.builders[old.spec.Handler]; builder != nil {
		builder.Remove(key)
	}
}

// ServeHTTP passes a request from outside to the route that has its Host.
func (e *Edge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if route := e.routeOfHost(HostName(r.Host)); route != nil {
		e.serveVisitor(route, w, r)
	} else {
		writeUnknownHost(w, r)
	}
}

// ServePod is ServeHTTP for a request from a pod of this workload.
func (e *Edge) ServePod(caller workload.Key, w http.ResponseWriter, r *http.Request) {
	host := HostName(r.Host)
	switch route := cmp.Or(e.peerOfHost(caller, host), e.routeOfHost(host)); {
	case route == nil:
		writeUnknownHost(w, r)
	case !e.isOpenTo(route, caller):
		WritePage(w, r, http.StatusNotFound, fmt.Sprintf("The endpoint %q is internal, and this pod's app is not among those that may call it.", route.name))
	default:
		route.forPods.ServeHTTP(w, r)
	}
}

func writeUnknownHost(w http.ResponseWriter, r *http.Request) {
	WritePage(w, r, http.StatusNotFound, fmt.Sprintf("No endpoint has the host name %q.", HostName(r.Host)))
}
