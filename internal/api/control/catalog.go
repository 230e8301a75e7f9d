package control

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// catalog is the stored workloads and routes, indexed so that reading one app
// costs the same however many there are. It tells its subscribers which apps
// have changed. The records in it are shared, and must not be edited.
type catalog struct {
	mu          sync.Mutex
	accounts    map[string]*index
	subscribers map[*subscriber]struct{}
}

// index is one account's part of the catalog. Its keys are IDs, but for those of named.
type index struct {
	specs  map[string]*workload.Spec
	routes map[string]*workload.Route
	// routesTo has the routes that lead to each workload, in the order of their IDs. A list is replaced, never edited.
	routesTo map[string][]workload.Route
	// named has the IDs of the apps of each name.
	named multimap
}

type multimap map[string]map[string]bool

func (m multimap) add(key, value string) {
	if m[key] == nil {
		m[key] = map[string]bool{}
	}
	m[key][value] = true
}

func (m multimap) remove(key, value string) {
	if delete(m[key], value); len(m[key]) == 0 {
		delete(m, key)
	}
}

func (m multimap) sorted(key string) []string { return slices.Sorted(maps.Keys(m[key])) }

// isApp is false for a workload that only keeps volumes for others: it runs nothing, although it is not stopped.
func isApp(spec *workload.Spec) bool { return spec != nil && (len(spec.Revisions) > 0 || spec.Stopped) }

// openCatalog returns a catalog that follows the store and the findings from now on.
func openCatalog(config Config) (*catalog, error) {
	c := &catalog{accounts: map[string]*index{}, subscribers: map[*subscriber]struct{}{}}
	config.Telemetry.WatchFindings(func(key workload.Key) { c.changed(key) })
	return c, config.Store.Watch(c.apply)
}

func (c *catalog) apply(change state.Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	x := c.accounts[change.Account]
	if x == nil {
		x = &index{map[string]*workload.Spec{}, map[string]*workload.Route{}, map[string][]workload.Route{}, multimap{}}
		c.accounts[change.Account] = x
	}
	for key, spec := range change.Workloads {
		x.setSpec(key.ID, spec)
		c.notify(key)
	}
	for key, route := range change.Routes {
		for _, id := range x.setRoute(key.ID, route) {
			c.notify(workload.Key{Account: key.Account, ID: id})
		}
	}
	if len(x.specs)+len(x.routes) == 0 {
		delete(c.accounts, change.Account)
	}
}

func (x *index) setSpec(id string, spec *workload.Spec) {
	if old := x.specs[id]; old != nil {
		x.named.remove(old.Name, id)
		delete(x.specs, id)
	}
	if isApp(spec) {
		x.specs[id] = spec
		x.named.add(spec.Name, id)
	}
}

// setRoute returns the workloads that the route led to, or now leads to.
func (x *index) setRoute(id string, route *workload.Route) (affected []string) {
	if old := x.routes[id]; old != nil {
		for _, target := range old.Targets {
			x.link(target.Workload, id, nil)
			affected = append(affected, target.Workload)
		}
		delete(x.routes, id)
	}
	if route != nil {
		x.routes[id] = route
		for _, target := range route.Targets {
			x.link(target.Workload, id, route)
			affected = append(affected, target.Workload)
		}
	}
	return affected
}

// link puts a route into a workload's list, or with nil takes it out.
func (x *index) link(workloadID, routeID string, route *workload.Route) {
	list := slices.DeleteFunc(slices.Clone(x.routesTo[workloadID]), func(r workload.Route) bool { return r.ID == routeID })
	if route != nil {
		shown := *route
		shown.Config = nil // which is its vendor's own, and may hold keys
		i, _ := slices.BinarySearchFunc(list, routeID, func(r workload.Route, id string) int { return strings.Compare(r.ID, id) })
		list = slices.Insert(list, i, shown)
	}
	if x.routesTo[workloadID] = list; len(list) == 0 {
		delete(x.routesTo, workloadID)
	}
}

// index returns an empty one for an unknown account. The caller holds the lock.
func (c *catalog) index(account string) *index {
	if x := c.accounts[account]; x != nil {
		return x
	}
	return &index{}
}

// lookUp returns the ID if an app has it, and else the IDs of the apps of that name.
func (c *catalog) lookUp(account, idOrName string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.index(account).specs[idOrName] != nil {
		return []string{idOrName}
	}
	return c.index(account).named.sorted(idOrName)
}

// ids lists an account's apps, by name and then by ID.
func (c *catalog) ids(account string) []string {
	c.mu.Lock()
	specs := slices.Collect(maps.Values(c.index(account).specs))
	c.mu.Unlock()
	slices.SortFunc(specs, func(a, b *workload.Spec) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
	})
	ids := make([]string, len(specs))
	for i, spec := range specs {
		ids[i] = spec.ID
	}
	return ids
}

// get returns an app's spec, or nil, and the routes that lead to it.
func (c *catalog) get(key workload.Key) (spec *workload.Spec, routes []workload.Route) {
	c.mu.Lock()
	defer c.mu.Unlock()
	x := c.index(key.Account)
	return x.specs[key.ID], x.routesTo[key.ID]
}

// subscriber gathers the IDs of the apps that have changed, until they are taken.
type subscriber struct {
	// selects is an account, and perhaps one of its apps.
	selects workload.Key
	ids     map[string]bool
	// wake holds a token when ids may have grown.
	wake chan struct{}
}

// subscribe follows the catalog's own changes, and the engine's, until ctx ends.
func (c *catalog) subscribe(ctx context.Context, selects workload.Key, statuses <-chan []workload.Key) *subscriber {
	s := &subscriber{selects: selects, ids: map[string]bool{}, wake: make(chan struct{}, 1)}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subscribers[s] = struct{}{}
	go func() {
		for keys := range statuses {
			c.mu.Lock()
			s.note(keys...)
			c.mu.Unlock()
		}
	}()
	context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.subscribers, s)
	})
	return s
}

// take returns the IDs that a subscriber has gathered.
func (c *catalog) take(s *subscriber) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	ids := slices.Sorted(maps.Keys(s.ids))
	s.ids = map[string]bool{}
	return ids
}

func (c *catalog) changed(key workload.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notify(key)
}

// notify must be called with the lock held, as must note.
func (c *catalog) notify(key workload.Key) {
	for s := range c.subscribers {
		s.note(key)
	}
}

func (s *subscriber) note(keys ...workload.Key) {
	for _, key := range keys {
		if key.Account == s.selects.Account && cmp.Or(s.selects.ID, key.ID) == key.ID {
			s.ids[key.ID] = true
			select {
			case s.wake <- struct{}{}:
			default:
			}
		}
	}
}
