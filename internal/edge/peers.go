package edge

import (
	"context"
	"maps"
	"net"
	"slices"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// PeerNames returns the names by which a workload's pods call their peers, sorted.
func (e *Edge) PeerNames(caller workload.Key) (names []string) {
	e.mu.Lock()
	for group := range e.routes.peers.groupsOf[caller] {
		names = slices.AppendSeq(names, maps.Keys(e.routes.peers.names[group]))
	}
	e.mu.Unlock()
	slices.Sort(names)
	return slices.Compact(names)
}

// HasPeerGroup reports whether a workload is in a group of peers, even one that has no names yet.
func (e *Edge) HasPeerGroup(caller workload.Key) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.routes.peers.groupsOf[caller]) > 0
}

// PeerPorts returns every port at which some pod calls a peer, sorted.
func (e *Edge) PeerPorts() []int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Sorted(maps.Keys(e.routes.peers.ports))
}

// ForwardPeer passes a pod's connection to the peer that has this TCP port, and
// returns when it has ended. If no peer has, it leaves conn alone and reports false.
func (e *Edge) ForwardPeer(ctx context.Context, caller workload.Key, port int, conn net.Conn) bool {
	switch found := e.peersAt(caller, peerAddress{port: port}); len(found) {
	case 0:
		return false
	case 1:
		e.forwardTCP(ctx, found[0], conn)
	default:
		// A connection does not say which name was dialled, and a guess could reach the wrong database.
		e.config.Log.Warn("a pod called a port that several of its peers have, and reached none", "app", caller.ID, "port", port)
		conn.Close()
	}
	return true
}

// peerOfHost returns the HTTP route that a workload's pods know by this name, or nil.
func (e *Edge) peerOfHost(caller workload.Key, name string) *route {
	if found := e.peersAt(caller, peerAddress{host: name}); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (e *Edge) peersAt(caller workload.Key, at peerAddress) (found []*route) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for at.group = range e.routes.peers.groupsOf[caller] {
		found = slices.AppendSeq(found, maps.Keys(e.routes.peers.routes[at]))
	}
	return found
}

// isOpenTo reports whether a workload's pods may call the route by its host.
func (e *Edge) isOpenTo(r *route, caller workload.Key) bool {
	if !r.spec.Internal || !hasPeers(r.spec) {
		return true
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.routes.peers.groupsOf[caller][groupOf(r)] > 0
}

func hasPeers(r *workload.Route) bool { return r.Peers.Group != "" || len(r.Peers.Callers) > 0 }

// peerGroup is a set of routes with the same callers: those of one Group, or a route that names none.
type peerGroup struct{ account, name, route string }

func groupOf(r *route) peerGroup {
	if r.spec.Peers.Group == "" {
		return peerGroup{account: r.key.Account, route: r.key.ID}
	}
	return peerGroup{account: r.key.Account, name: r.spec.Peers.Group}
}

// peerAddress is what finds a route in its group: a host for HTTP, or else a TCP port.
type peerAddress struct {
	group peerGroup
	host  string
	port  int
}

// peerTable is the routes' Peers, indexed so that a change or a call costs the same in a group of any size.
type peerTable struct {
	groupsOf index[workload.Key, peerGroup]
	names    index[peerGroup, string]
	routes   index[peerAddress, *route]
	ports    index[int, *route]
}

func newPeerTable() peerTable {
	return peerTable{index[workload.Key, peerGroup]{}, index[peerGroup, string]{}, index[peerAddress, *route]{}, index[int, *route]{}}
}

func (t peerTable) add(r *route) {
	forEachPeerEntry(r, t.groupsOf.add, t.names.add, t.routes.add, t.ports.add)
}

func (t peerTable) remove(r *route) {
	forEachPeerEntry(r, t.groupsOf.remove, t.names.remove, t.routes.remove, t.ports.remove)
}

// forEachPeerEntry calls a function for each entry that the route has in one of peerTable's indexes.
func forEachPeerEntry(r *route, caller func(workload.Key, peerGroup), name func(peerGroup, string), address func(peerAddress, *route), port func(int, *route)) {
	if !hasPeers(r.spec) {
		return
	}
	group, isHTTP := groupOf(r), len(r.hosts) > 0
	for _, id := range r.spec.Peers.Callers {
		caller(workload.Key{Account: r.key.Account, ID: id}, group)
	}
	for _, host := range r.spec.Peers.Names {
		if name(group, host); isHTTP {
			address(peerAddress{group: group, host: host}, r)
		}
	}
	if isHTTP {
		port(workload.PeerHTTPPort, r)
	} else if r.spec.Port != 0 {
		port(r.spec.Port, r)
		address(peerAddress{group: group, port: r.spec.Port}, r)
	}
}
