// Package edge leads visitors to ready pods: HTTP by host name, TCP and UDP by
// port. It is told the routes and the ready pods, and reports traffic and
// demand back.
//
// An HTTP route is compiled to a chain of handlers when it is set (chain.go):
//
//	admit -> preflight -> region -> the vendor's handler, or Proxy -> origin
//
// An origin is an http.RoundTripper: the route's ready pods (origin.go), or a
// handler in this process (Local). A vendor adds its handlers with Register.
//
// Edge.changing is locked before Edge.mu. Neither is held while a handler runs.
package edge

import (
	"cmp"
	"context"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"sync"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Config connects an edge to its surroundings. Its functions are called concurrently.
type Config struct {
	// Dial connects to a pod's port. The connection outlives ctx.
	Dial func(ctx context.Context, pod, network string, port int) (net.Conn, error)
	// Explain names the workload and says why it has no ready pod.
	Explain func(workload.Key) string
	// Demand is told that a visitor of the workload comes from a known region. It must be cheap.
	Demand func(key workload.Key, region string)
	// Arrive is told of each request or flow on a route that holds its visitors. It must be cheap.
	Arrive func(key workload.Key, revision string, http bool)
	// Runs reports whether a revision may come to have a ready pod. No visitor is held for one that cannot.
	Runs func(key workload.Key, revision string) bool
	// Traffic is told what passed to and from a pod. It must be cheap.
	Traffic func(workload.Traffic)
	// Report is told what would break a workload in production. It may be nil.
	Report func(workload.Key, workload.Finding)
	// Locate gives a region's place in degrees. It is called under the edge's lock, and must not block.
	Locate func(region string) (lat, lon float64, ok bool)
	Ports  PortStore
	// MainAccount is the one whose workloads win a stable host that several want.
	MainAccount string
	// HTTPPort is where the server that calls ServeHTTP listens.
	HTTPPort int
	// TLSPort is where it does so with TLS.
	TLSPort int
	// Addr is the IP that port routes listen on, by default 127.0.0.1.
	Addr string
	// MinPort and MaxPort, if set, bound the ports of port routes.
	MinPort, MaxPort int
	Log              *slog.Logger
}

// Edge is the proxy between visitors and pods. It is safe for concurrent use.
type Edge struct {
	config   Config
	proxyLog *log.Logger
	buffers  BufferPool
	// running counts the goroutines of listeners and flows.
	running sync.WaitGroup

	// changing lets one change of routes happen at a time. That binds ports and
	// writes to disk, which visitors must not wait for; so it is taken before mu.
	changing sync.Mutex
	ports    portTable
	builders map[string]Builder
	// direct holds the servers that Direct has opened, by workload.
	direct map[workload.Key]*http.Server

	mu       sync.Mutex
	closed   bool
	routes   routeTable
	backends map[workload.Key][]*pod
	// revalidated counts the calls of Revalidate that have not ended.
	revalidated map[workload.Key]int
	// pods holds the ready pods, and those that still have visitors.
	pods map[string]*pod
	// changed is made when a visitor is held, and closed by the next change of backends.
	changed chan struct{}
}

// New returns an edge without routes.
func New(config Config) *Edge {
	config.Addr = cmp.Or(config.Addr, "127.0.0.1")
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	e := &Edge{
		config:      config,
		proxyLog:    slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug),
		builders:    map[string]Builder{},
		direct:      map[workload.Key]*http.Server{},
		routes:      newRouteTable(),
		backends:    map[workload.Key][]*pod{},
		pods:        map[string]*pod{},
		revalidated: map[workload.Key]int{},
	}
	e.ports = portTable{edge: e, listeners: map[workload.Key]*listener{}, unsaved: map[workload.Key]int{}}
	return e
}

// Close frees all ports and cuts every connection to a pod. The ports stay remembered.
func (e *Edge) Close() error {
	e.changing.Lock()
	defer e.changing.Unlock()

	e.mu.Lock()
	e.closed = true
	clear(e.backends)
	e.wakeHeld()
	for _, p := range e.pods {
		p.disconnect()
	}
	e.mu.Unlock()

	err := e.ports.close()
	for _, direct := range e.direct {
		err = errors.Join(err, direct.Close())
	}
	e.running.Wait()
	return err
}

// goUnlessClosed runs work in a goroutine that Close waits for.
func (e *Edge) goUnlessClosed(work func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.closed {
		e.running.Go(work)
	}
}

const bufferSize = 32 << 10

// BufferPool lends the buffers that bodies and streams are copied through.
type BufferPool struct{ pool sync.Pool }

// Get returns a buffer.
func (b *BufferPool) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

// Put takes back a buffer that Get returned.
func (b *BufferPool) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
