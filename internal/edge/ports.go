package edge

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// PortStore remembers across restarts where port routes listen.
type PortStore interface {
	Port(route workload.Key) (int, bool)
	// SetPorts remembers the ports of one change of routes. Port 0 forgets.
	SetPorts(map[workload.Key]int) error
	// Ports returns all that is remembered. It is asked once, so that no route
	// takes the port of one that has yet to arrive.
	Ports() map[workload.Key]int
}

const (
	highestPort = 65535
	// anyPort leaves the choice to the system.
	anyPort = 0
	// anyPortTries bounds the search for a port of the system's choice that is free on both networks.
	anyPortTries = 32
)

// portTable gives ports to routes. Edge.changing guards it.
type portTable struct {
	edge      *Edge
	listeners map[workload.Key]*listener
	// reserved holds, by port, the routes that remember it and do not listen at present.
	reserved map[int][]workload.Key
	// unsaved holds what the present change of routes has yet to tell the PortStore.
	unsaved map[workload.Key]int
}

// networksOf returns the networks that a route listens on. Nil and an internal one listen on none.
func networksOf(r *workload.Route) []string {
	return slices.DeleteFunc([]string{"tcp", "udp"}, func(network string) bool {
		return r == nil || r.Internal || !slices.Contains(r.Networks, network)
	})
}

// release gives up whatever a route holds that does not suit its new state.
func (t *portTable) release(key workload.Key, r *workload.Route) {
	networks := networksOf(r)
	l := t.listeners[key]
	if l == nil {
		if len(networks) == 0 {
			t.remember(key, 0)
		}
		return
	}
	keepsPort := len(networks) > 0 && (r.Port == l.wanted || r.Port == l.port)
	if keepsPort && slices.Equal(networks, l.networks) {
		l.wanted = r.Port
		return
	}
	if err := l.close(); err != nil {
		t.edge.config.Log.Warn("an endpoint's port did not close", "port", l.port, "error", err)
	}
	delete(t.listeners, key)
	if keepsPort {
		t.reserved[l.port] = append(t.reserved[l.port], key)
	} else {
		t.remember(key, 0)
	}
}

// bind returns the port that a route listens on from now, or 0.
func (t *portTable) bind(key workload.Key, r *workload.Route) int {
	networks := networksOf(r)
	if len(networks) == 0 {
		return 0
	}
	if l := t.listeners[key]; l != nil {
		return l.port
	}
	config := &t.edge.config
	if t.reserved == nil {
		t.reserved = map[int][]workload.Key{}
		for route, port := range config.Ports.Ports() {
			t.reserved[port] = append(t.reserved[port], route)
		}
	}
	l, err := t.find(key, r.Port, networks)
	if err != nil {
		config.Log.Error("an endpoint has no port to listen on", "endpoint", cmp.Or(r.Name, key.ID), "wanted", r.Port, "error", err)
		return 0
	}
	l.wanted = r.Port
	t.listeners[key] = l
	t.remember(key, l.port)
	return l.port
}

// find listens on the first of the candidates that is free and not another route's.
func (t *portTable) find(key workload.Key, wanted int, networks []string) (*listener, error) {
	config := &t.edge.config
	allowed := func(port int) bool {
		holders := t.reserved[port]
		return config.MinPort <= port && port <= cmp.Or(config.MaxPort, highestPort) && port != config.HTTPPort &&
			(len(holders) == 0 || slices.Contains(holders, key))
	}
	cause := errors.New("other endpoints hold them")
	for port := range t.candidates(key, wanted) {
		if port != anyPort && !allowed(port) {
			continue
		}
		l, err := listen(config.Addr, port, networks)
		switch {
		case err != nil:
			cause = err
		case allowed(l.port):
			return l, nil
		default:
			_ = l.close() // Nobody knows of it.
		}
	}
	return nil, fmt.Errorf("no port that it may use is free: %w", cause)
}

// candidates yields the remembered port, the wanted one, and then others.
func (t *portTable) candidates(key workload.Key, wanted int) iter.Seq[int] {
	config := &t.edge.config
	return func(yield func(int) bool) {
		for _, port := range []int{t.remembered(key), wanted} {
			if port != anyPort && !yield(port) {
				return
			}
		}
		if config.MinPort == 0 && config.MaxPort == 0 {
			for range anyPortTries {
				if !yield(anyPort) {
					return
				}
			}
			return
		}
		for port := max(config.MinPort, 1); port <= cmp.Or(config.MaxPort, highestPort); port++ {
			if !yield(port) {
				return
			}
		}
	}
}

// remember ends a route's reservation, and notes its port for save. Port 0 forgets.
func (t *portTable) remember(key workload.Key, port int) {
	before := t.remembered(key)
	if others := slices.DeleteFunc(t.reserved[before], func(k workload.Key) bool { return k == key }); len(others) > 0 {
		t.reserved[before] = others
	} else {
		delete(t.reserved, before)
	}
	if port != before {
		t.unsaved[key] = port
	}
}

func (t *portTable) remembered(key workload.Key) int {
	port, changed := t.unsaved[key]
	if !changed {
		port, _ = t.edge.config.Ports.Port(key)
	}
	return port
}

// save stores all the ports that one change of routes took or gave up.
func (t *portTable) save() {
	if len(t.unsaved) == 0 {
		return
	}
	if err := t.edge.config.Ports.SetPorts(t.unsaved); err != nil {
		t.edge.config.Log.Warn("the ports of endpoints were not saved, and may differ after a restart", "error", err)
	}
	t.unsaved = map[workload.Key]int{}
}

// serve lets in the visitors of a route's listener, once the route can be found.
func (t *portTable) serve(key workload.Key) {
	l, e := t.listeners[key], t.edge
	if l == nil || l.serving {
		return
	}
	l.serving = true
	if l.tcp != nil {
		e.running.Go(func() { e.serveTCP(l.ctx, key, l.tcp) })
	}
	if l.udp != nil {
		e.running.Go(func() { e.serveUDP(l.ctx, key, l.udp) })
	}
}

func (t *portTable) close() error {
	var err error
	for _, l := range t.listeners {
		err = errors.Join(err, l.close())
	}
	clear(t.listeners)
	return err
}
