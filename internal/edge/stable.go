package edge

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// maxLabel is the longest part of a host name.
const maxLabel = 63

// SetWorkloads gives each workload a host name made from its own, which outlasts
// the random names of its routes. Nil stands for a deleted workload.
func (e *Edge) SetWorkloads(specs map[workload.Key]*workload.Spec) {
	e.changing.Lock()
	defer e.changing.Unlock()
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, key := range slices.SortedFunc(maps.Keys(specs), compareKeys) {
		var host string
		if spec := specs[key]; spec != nil {
			host = stableHostOf(spec.Name)
		} else if direct := e.direct[key]; direct != nil {
			_ = direct.Close() // Nobody is left to tell.
			delete(e.direct, key)
		}
		e.routes.setStableHost(key, host, key.Account == e.config.MainAccount)
	}
}

func stableHostOf(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return !strings.ContainsRune(workload.LowerAlphanumeric, c) })
	label := strings.Join(words, "-")
	if label == "" {
		return ""
	}
	return strings.TrimSuffix(label[:min(len(label), maxLabel)], "-") + ".localhost"
}

// StableHost returns the name that leads to a workload's first HTTP route. It is
// empty if there is no such route, or if a route or another workload has the name.
func (e *Edge) StableHost(key workload.Key) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	host := e.routes.stableHosts[key]
	if r := e.routes.firstPublic(key); r == nil || e.routes.ofHost(host) != r {
		return ""
	}
	return host
}

// Direct returns an address on loopback that leads to a workload's first HTTP route
// whatever the Host, for programs that can neither resolve nor send one. It is opened on first use.
func (e *Edge) Direct(key workload.Key) (hostPort string, err error) {
	e.changing.Lock()
	defer e.changing.Unlock()
	if e.closed || e.routes.firstPublic(key) == nil {
		return "", errNoPublicRoute
	}
	if direct := e.direct[key]; direct != nil {
		return direct.Addr, nil
	}
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{
		Addr: socket.Addr().String(), ConnContext: ConnContext, ErrorLog: e.proxyLog, ReadHeaderTimeout: 30 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { e.serveDirect(key, w, r) }),
	}
	e.direct[key] = server
	e.running.Go(func() { _ = server.Serve(socket) }) // It ends with Close.
	return server.Addr, nil
}

var errNoPublicRoute = errors.New("the app has no HTTP endpoint that is open to visitors")

func (e *Edge) serveDirect(key workload.Key, w http.ResponseWriter, r *http.Request) {
	e.mu.Lock()
	route := e.routes.firstPublic(key)
	e.mu.Unlock()
	if route == nil {
		WritePage(w, r, http.StatusNotFound, "The app has no HTTP endpoint any more.")
		return
	}
	e.serveVisitor(route, w, r)
}

// setStableHost puts a workload last among those that want a host, or for the main account last among its own.
func (t routeTable) setStableHost(key workload.Key, host string, main bool) {
	old := t.stableHosts[key]
	if old == host {
		return
	}
	if t.stableClaims[old] = slices.DeleteFunc(t.stableClaims[old], func(k workload.Key) bool { return k == key }); len(t.stableClaims[old]) == 0 {
		delete(t.stableClaims, old)
	}
	if delete(t.stableHosts, key); host == "" {
		return
	}
	claims := t.stableClaims[host]
	rank := len(claims)
	if other := slices.IndexFunc(claims, func(k workload.Key) bool { return k.Account != key.Account }); main && other >= 0 {
		rank = other
	}
	t.stableHosts[key], t.stableClaims[host] = host, slices.Insert(claims, rank, key)
}

// ofStableHost returns the route of the first workload that wants the name and has one.
func (t routeTable) ofStableHost(name string) *route {
	for _, key := range t.stableClaims[name] {
		if r := t.firstPublic(key); r != nil {
			return r
		}
	}
	return nil
}

// firstPublic returns, of the HTTP routes that lead visitors to a workload, the one with the lowest ID.
func (t routeTable) firstPublic(key workload.Key) (first *route) {
	for r := range t.leadingTo[key] {
		if len(r.hosts) > 0 && !r.spec.Internal && (first == nil || r.key.ID < first.key.ID) {
			first = r
		}
	}
	return first
}

func compareKeys(a, b workload.Key) int {
	return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.ID, b.ID))
}
