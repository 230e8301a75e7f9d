package edge

import (
	"cmp"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// SetRoutes adds, replaces and, for nil, deletes the given routes, and leaves
// the others alone. When it returns, their ports are bound and in the PortStore.
func (e *Edge) SetRoutes(specs map[workload.Key]*workload.Route) {
	e.changing.Lock()
	defer e.changing.Unlock()
	e.setRoutes(specs)
}

func (e *Edge) setRoutes(specs map[workload.Key]*workload.Route) {
	if e.closed || len(specs) == 0 {
		return
	}
	// A fixed order gives a contested host or port to the same route each time.
	keys := slices.SortedFunc(maps.Keys(specs), compareKeys)
	// Ports are freed before any is bound, so that one change can pass a port on.
	for _, key := range keys {
		e.ports.release(key, specs[key])
	}
	routes := make([]*route, len(keys))
	for i, key := range keys {
		e.retireHandler(key, specs[key])
		if spec := specs[key]; spec != nil {
			routes[i] = newRoute(key, spec, e.ports.bind(key, spec))
			e.compile(routes[i])
		}
	}
	e.ports.save()

	e.mu.Lock()
	for i, key := range keys {
		e.routes.set(key, routes[i])
	}
	e.mu.Unlock()

	for _, key := range keys {
		e.ports.serve(key)
	}
}

// Serves reports whether a route has this host, which may have a port and any letter case.
func (e *Edge) Serves(host string) bool { return e.routeOfHost(HostName(host)) != nil }

// Hosts returns the host names of all routes, sorted.
func (e *Edge) Hosts() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Sorted(maps.Keys(e.routes.claims))
}

// Address returns where a port route really listens.
func (e *Edge) Address(route workload.Key) (hostPort string, ok bool) {
	r := e.routeOfKey(route)
	if r == nil || r.port == 0 {
		return "", false
	}
	return e.portAddress(r.port), true
}

// Addresses returns the host:port of each route that leads to the workload, sorted.
func (e *Edge) Addresses(key workload.Key) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	var addresses []string
	for r := range e.routes.leadingTo[key] {
		if r.port != 0 {
			addresses = append(addresses, e.portAddress(r.port))
		} else if i := slices.IndexFunc(r.hosts, func(host string) bool { return e.routes.ofHost(host) == r }); i >= 0 {
			addresses = append(addresses, net.JoinHostPort(r.hosts[i], strconv.Itoa(e.config.HTTPPort)))
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

func (e *Edge) portAddress(port int) string {
	host := e.config.Addr
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, strconv.Itoa(port))
}

func (e *Edge) routeOfHost(name string) *route {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.routes.ofHost(name)
}

func (e *Edge) routeOfKey(key workload.Key) *route {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.routes.byKey[key]
}

// HostName turns a Host header into the name that routes know.
func HostName(host string) string {
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		host = host[:i]
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// route is a workload.Route in service. A change makes a new one.
type route struct {
	key   workload.Key
	spec  *workload.Route
	name  string
	hosts []string
	// port is where the route really listens, or 0.
	port    int
	targets []*target
	// weight is the sum of the targets' weights.
	weight int
	// forVisitors and forPods are the chains for requests spec outside, and spec pods.
	forVisitors, forPods http.Handler
}

// target is a workload.Target in service.
type target struct {
	workload.Target
	key workload.Key
	// address is what connections to a pod's port are pooled under.
	address string
	hold    time.Duration

	// credit and turns are the state of the round robins, over targets and over
	// the pods that serve each visitors' region. Edge.mu guards them.
	credit int
	turns  map[string]uint
}

// leadsTo reports whether a ready pod of the target's workload is of its revision. Edge.mu is held.
func (t *target) leadsTo(p *pod) bool {
	return t.Revision == "" || t.Revision == p.Revision || t.Revision == workload.LatestRevision && p.Latest
}

func newRoute(key workload.Key, spec *workload.Route, port int) *route {
	r := &route{key: key, spec: spec, name: cmp.Or(spec.Name, key.ID), port: port}
	for _, host := range spec.Hosts {
		r.hosts = append(r.hosts, HostName(host))
	}
	weighted := slices.ContainsFunc(spec.Targets, func(t workload.Target) bool { return t.Weight > 0 })
	for _, t := range spec.Targets {
		if !weighted {
			t.Weight = 1
		}
		if t.Weight > 0 {
			r.weight += t.Weight
			r.targets = append(r.targets, &target{
				Target:  t,
				key:     workload.Key{Account: key.Account, ID: t.Workload},
				address: "pod:" + strconv.Itoa(t.Port),
				hold:    spec.Hold,
				turns:   map[string]uint{},
			})
		}
	}
	return r
}
