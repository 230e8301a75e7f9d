// Package cdn does to a request what a pull zone of bunny.net does. Package
// pullzone stores a Zone in each route; the edge has it compiled here, and
// gives it the route's visitors. A visit goes through these files, in order:
//
//	visit -> admit, token -> lookup, key -> fetch, origin -> lifetime, store -> send, compress, decorate
//
// Along the way, inspector.go records it, and findings.go reports what would break the app in production.
package cdn

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/cache"
	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Handler is what a route names in order to be served by the CDN. Its Config is then a Zone.
const Handler = "bunny.cdn"

// Config connects the CDN to its surroundings.
type Config struct {
	Edge *edge.Edge
	// Now is the platform's time, by which copies expire.
	Now      func() time.Time
	Findings Findings
	// Secret returns the value of one of an account's secrets.
	Secret func(account, id string) (string, error)
	// Storage returns the files of a storage zone, as an origin.
	Storage func(account string, zoneID int64) http.Handler
	// AllowOrigins are the hosts, each with or without a port, that an origin URL may really be fetched from.
	AllowOrigins []string
	// PassThrough makes every zone a plain proxy of its origin, whatever its settings say.
	PassThrough bool
	// Dir is the folder for the cache's large bodies. All that is in it is deleted.
	Dir    string
	Limits cache.Limits
	// Go runs work in the background, and stops it before Close.
	Go  func(work func(context.Context))
	Log *slog.Logger
}

// Findings takes what the CDN learns about an app.
type Findings interface {
	Report(app workload.Key, finding workload.Finding)
	Withdraw(app workload.Key, container string, codes ...workload.FindingCode)
	SetFindings(app workload.Key, source string, all []workload.Finding)
}

// DefaultLimits returns the bounds of a server's cache.
func DefaultLimits() cache.Limits {
	return cache.Limits{Memory: 64 << 20, Disk: 1 << 30, InMemory: 512 << 10, Body: 256 << 20}
}

// CDN serves the pull zones of all accounts.
type CDN struct {
	config Config
	cache  *cache.Cache[*stored]
	// remote fetches from the hosts of AllowOrigins.
	remote  remote
	codecs  codecs
	buffers edge.BufferPool

	mu       sync.Mutex
	accounts map[string]*account
}

// account is what the zones of one account share. It goes with the last of them.
type account struct {
	visits visitLog
	// CDN.mu guards these. zones is by route ID.
	zones                     map[string]*zone
	exactPurges, prefixPurges bucket
}

// zoneState is what a zone keeps when its settings change.
type zoneState struct {
	cache      *cache.Zone[*stored]
	webSockets atomic.Int64
}

// New returns a CDN that serves the edge's routes from now on.
func New(config Config) (*CDN, error) {
	c := &CDN{config: config, accounts: map[string]*account{}, remote: newRemote()}
	var err error
	if c.cache, err = cache.New[*stored](config.Dir, config.Limits); err != nil {
		return nil, fmt.Errorf("empty the CDN's cache: %w", err)
	}
	config.Edge.Register(Handler, c)
	return c, nil
}

// Close deletes the cache's files.
func (c *CDN) Close() error {
	c.remote.close()
	return c.cache.Close()
}

// Build compiles the zone that a route carries. The zone keeps what it has cached.
func (c *CDN) Build(route *workload.Route, pods http.RoundTripper) http.Handler {
	var spec Zone
	if err := json.Unmarshal(route.Config, &spec); err != nil {
		return &edge.Error{Status: http.StatusInternalServerError, Text: fmt.Sprintf("The pull zone %q cannot be read: %v.", route.Name, err)}
	}
	z := c.compile(route, spec, pods)

	c.mu.Lock()
	if z.account = c.accounts[route.Account]; z.account == nil {
		z.account = &account{zones: map[string]*zone{}}
		c.accounts[route.Account] = z.account
	}
	old := z.account.zones[route.ID]
	// No zone is ever renamed, but a snapshot of another server may give its ID to another.
	if old != nil && old.Name == z.Name {
		z.zoneState = old.zoneState
	} else {
		z.zoneState = &zoneState{cache: c.cache.NewZone()}
	}
	z.account.zones[route.ID] = z
	c.mu.Unlock()

	if old != nil && old.zoneState != z.zoneState {
		old.cache.Close()
	}
	c.reportSettings(old, z)
	if c.config.PassThrough {
		return c.config.Edge.Proxy(z.origin)
	}
	return z
}

// Remove forgets a zone, and what it has cached.
func (c *CDN) Remove(route workload.Key) {
	c.mu.Lock()
	var z *zone
	if a := c.accounts[route.Account]; a != nil {
		z = a.zones[route.ID]
		if delete(a.zones, route.ID); len(a.zones) == 0 {
			delete(c.accounts, route.Account)
		}
	}
	c.mu.Unlock()
	if z != nil {
		z.cache.Close()
		c.reportSettings(z, nil)
	}
}

// zonesOf returns those of an account's zones that pass a test, in the order of their IDs.
func (c *CDN) zonesOf(name string, test func(*zone) bool) (zones []*zone) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.accounts[name]; a != nil {
		for _, z := range a.zones {
			if test(z) {
				zones = append(zones, z)
			}
		}
	}
	slices.SortFunc(zones, func(a, b *zone) int { return cmp.Compare(a.ID, b.ID) })
	return zones
}
