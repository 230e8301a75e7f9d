package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/bunnysim/bunnysim/internal/engine/diagnose"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// endpoints knows which routes lead to each workload, and so which ports its pods must listen on.
type endpoints struct {
	mu     sync.Mutex
	routes map[workload.Key]*workload.Route
	// routeIDs has the routes that have a workload among their targets.
	routeIDs map[workload.Key]map[string]bool
}

func newEndpoints() *endpoints {
	return &endpoints{routes: map[workload.Key]*workload.Route{}, routeIDs: map[workload.Key]map[string]bool{}}
}

// set takes nil for a route that was deleted.
func (e *endpoints) set(key workload.Key, route *workload.Route) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if old := e.routes[key]; old != nil {
		for _, t := range old.Targets {
			target := workload.Key{Account: key.Account, ID: t.Workload}
			if delete(e.routeIDs[target], key.ID); len(e.routeIDs[target]) == 0 {
				delete(e.routeIDs, target)
			}
		}
	}
	if route == nil {
		delete(e.routes, key)
		return
	}
	e.routes[key] = route
	for _, t := range route.Targets {
		target := workload.Key{Account: key.Account, ID: t.Workload}
		if e.routeIDs[target] == nil {
			e.routeIDs[target] = map[string]bool{}
		}
		e.routeIDs[target][key.ID] = true
	}
}

// ports lists those at which routes reach the pods of a revision.
func (e *endpoints) ports(key workload.Key, revision string) (ports []diagnose.Port) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(e.routeIDs[key])) {
		route := e.routes[workload.Key{Account: key.Account, ID: id}]
		for _, t := range route.Targets {
			if t.Workload != key.ID || t.Revision != "" && t.Revision != workload.LatestRevision && t.Revision != revision {
				continue
			}
			port := diagnose.Port{Number: t.Port, Networks: route.Networks, NeededBy: fmt.Sprintf("the endpoint %q", cmp.Or(route.Name, id))}
			if len(port.Networks) == 0 {
				port.Networks = []string{"tcp"}
			} else if !slices.Contains(port.Networks, "tcp") {
				port.Number = cmp.Or(t.UDPPort, t.Port)
			}
			ports = append(ports, port)
		}
	}
	return ports
}
