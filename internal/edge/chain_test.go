package edge_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// stamper is a vendor's handler that adds the route's Config to each answer.
type stamper struct {
	*edge.Edge
	built   int
	removed []workload.Key
}

func (s *stamper) Build(route *workload.Route, pods http.RoundTripper) http.Handler {
	s.built++
	next := s.Proxy(pods)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Stamp", string(route.Config))
		next.ServeHTTP(w, r)
	})
}

func (s *stamper) Remove(route workload.Key) { s.removed = append(s.removed, route) }

func TestAVendorsHandlerIsBuiltOnceAndStandsBetweenAdmissionAndThePods(t *testing.T) {
	r := newRig(t)
	r.run("DE-1")
	route := webRoute("shop", shopHost)
	route.Handler, route.Config = "stamp", []byte("1")
	r.route("web", route)
	r.get().want(t, http.StatusServiceUnavailable, `needs the handler "stamp"`)

	vendor := &stamper{Edge: r.Edge}
	r.Register("stamp", vendor)
	for range 2 {
		if got := r.get(); got.pod != "DE-1" || got.header.Get("Stamp") != "1" || vendor.built != 1 {
			t.Errorf("after %d builds got %+v", vendor.built, got)
		}
	}
	if got := r.get("X-Bunnysim-Region", "Atlantis"); got.header["Stamp"] != nil {
		t.Errorf("a refused request reached the handler: %+v", got)
	}
	r.route("web", route)
	r.route("web", nil)
	if !slices.Equal(vendor.removed, []workload.Key{key("web")}) {
		t.Errorf("a change and a deletion removed %v", vendor.removed)
	}
}

func TestALocalHandlerCanBeTheOrigin(t *testing.T) {
	r := newRig(t)
	origin := edge.Local(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/early" {
			panic("out of order")
		}
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, "got %s", body)
		if r.URL.Path == "/late" {
			panic(http.ErrAbortHandler)
		}
	}))
	r.Register("local", edge.BuilderFunc(func(*workload.Route, http.RoundTripper) http.Handler { return r.Proxy(origin) }))
	r.route("web", &workload.Route{Hosts: []string{shopHost}, Handler: "local"})

	r.send(http.MethodPut, "/", strings.NewReader("a file")).want(t, http.StatusCreated, "got a file")
	r.send(http.MethodGet, "/early", nil).want(t, http.StatusBadGateway, "out of order")
	r.send(http.MethodGet, "/late", nil).want(t, 0, "EOF")
}

func TestAWildcardServesTheNamesUnderItThatNoRouteHas(t *testing.T) {
	r := newRig(t)
	for id, host := range map[string]string{"any": "*.example.test", "eu": "*.eu.example.test", "www": "www.example.test"} {
		r.route(id, &workload.Route{Hosts: []string{host}})
	}
	for host, id := range map[string]string{"a.example.test": "any", "a.b.example.test": "any", "a.eu.example.test": "eu", "www.example.test": "www"} {
		r.get("Host", host).want(t, http.StatusServiceUnavailable, `"`+id+`"`)
	}
	r.get("Host", "example.test").want(t, http.StatusNotFound)
}

func TestThePortsOfOneChangeAreSavedInOneWrite(t *testing.T) {
	r, routes := newRig(t), map[workload.Key]*workload.Route{}
	for i := range 20 {
		routes[key(fmt.Sprint(i))] = &workload.Route{Networks: []string{"tcp"}}
	}
	if r.SetRoutes(routes); r.book.writes != 1 || len(r.book.ports) != 20 {
		t.Errorf("%d ports took %d writes", len(r.book.ports), r.book.writes)
	}
}
