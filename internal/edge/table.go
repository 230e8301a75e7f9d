package edge

import (
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// maxHost is the longest host name.
const maxHost = 253

// routeTable finds routes by key, by host and by workload. It is written with
// both of the edge's locks held, so either lets one read it.
type routeTable struct {
	byKey map[workload.Key]*route
	// claims lists the routes that want a host, earliest first. The first has it.
	claims    map[string][]workload.Key
	leadingTo index[workload.Key, *route]
	peers     peerTable
	// stableHosts is the name that each workload wants, and stableClaims lists those that want a name, by rank.
	stableHosts  map[workload.Key]string
	stableClaims map[string][]workload.Key
}

func newRouteTable() routeTable {
	return routeTable{
		byKey:        map[workload.Key]*route{},
		claims:       map[string][]workload.Key{},
		leadingTo:    index[workload.Key, *route]{},
		peers:        newPeerTable(),
		stableHosts:  map[workload.Key]string{},
		stableClaims: map[string][]workload.Key{},
	}
}

// ofHost returns the route that has the name, or else the one with the nearest wildcard above it, or else that of a stable host.
func (t routeTable) ofHost(name string) *route {
	if len(name) > maxHost {
		return nil
	}
	claims := t.claims[name]
	for domain, more := name, true; len(claims) == 0 && more; {
		if _, domain, more = strings.Cut(domain, "."); more {
			claims = t.claims["*."+domain]
		}
	}
	if len(claims) == 0 {
		return t.ofStableHost(name)
	}
	return t.byKey[claims[0]]
}

// set replaces a route, which keeps its rank for the hosts that it still wants. Nil deletes.
func (t routeTable) set(key workload.Key, r *route) {
	if old := t.byKey[key]; old != nil {
		for _, host := range old.hosts {
			if r == nil || !slices.Contains(r.hosts, host) {
				t.dropClaim(host, key)
			}
		}
		for _, target := range old.targets {
			t.leadingTo.remove(target.key, old)
		}
		t.peers.remove(old)
		delete(t.byKey, key)
	}
	if r == nil {
		return
	}
	t.byKey[key] = r
	for _, host := range r.hosts {
		if !slices.Contains(t.claims[host], key) {
			t.claims[host] = append(t.claims[host], key)
		}
	}
	for _, target := range r.targets {
		t.leadingTo.add(target.key, r)
	}
	t.peers.add(r)
}

func (t routeTable) dropClaim(host string, key workload.Key) {
	t.claims[host] = slices.DeleteFunc(t.claims[host], func(k workload.Key) bool { return k == key })
	if len(t.claims[host]) == 0 {
		delete(t.claims, host)
	}
}

// index holds a set of values for each key. A value that was added twice stays until it is removed twice.
type index[K, V comparable] map[K]map[V]int

func (x index[K, V]) add(key K, value V) {
	if x[key] == nil {
		x[key] = map[V]int{}
	}
	x[key][value]++
}

func (x index[K, V]) remove(key K, value V) {
	if x[key][value]--; x[key][value] == 0 {
		delete(x[key], value)
	}
	if len(x[key]) == 0 {
		delete(x, key)
	}
}
