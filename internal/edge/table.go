package edge

import (
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// routeTable finds routes by key, by host and by workload. It is written with
// both of the edge's locks held, so either lets one read it.
type routeTable struct {
	byKey map[workload.Key]*route
	// claims lists the routes that want a host, earliest first. The first has it.
	claims    map[string][]workload.Key
	leadingTo index[workload.Key, *route]
	peers     peerTable
}

func newRouteTable() routeTable {
	return routeTable{
		byKey:     map[workload.Key]*route{},
		claims:    map[string][]workload.Key{},
		leadingTo: index[workload.Key, *route]{},
		peers:     newPeerTable(),
	}
}

// ofHost returns the route that has the name, or else the one with the nearest wildcard above it.
func (t routeTable) ofHost(name string) *route {
	claims := t.claims[name]
	for more := true; len(claims) == 0 && more; {
		if _, name, more = strings.Cut(name, "."); more {
			claims = t.claims["*."+name]
		}
	}
	if len(claims) == 0 {
		return nil
	}
	return t.byKey[claims[0]]
}

// setAll gives each key the route of its index. Nil deletes.
func (t routeTable) setAll(keys []workload.Key, routes []*route) (change Change) {
	wasServed := map[string]bool{}
	for i, key := range keys {
		for _, r := range [...]*route{t.byKey[key], routes[i]} {
			if r == nil {
				continue
			}
			change.Peers = change.Peers || hasPeers(r.spec)
			for _, host := range r.hosts {
				wasServed[host] = len(t.claims[host]) > 0
			}
		}
	}
	for i, key := range keys {
		t.set(key, routes[i])
	}
	for host, was := range wasServed {
		switch is := len(t.claims[host]) > 0; {
		case is && !was:
			change.AddedHosts = append(change.AddedHosts, host)
		case was && !is:
			change.RemovedHosts = append(change.RemovedHosts, host)
		}
	}
	return change
}

// set replaces a route, which keeps its rank for the hosts that it still wants.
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
