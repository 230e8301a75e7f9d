// Package control serves bunnysim's own routes, under /_sim. They speak of
// workloads, which they call apps, and of no vendor. The exported types with
// JSON tags are the wire format.
package control

import (
	"context"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Config is what the routes need from the rest of the server.
type Config struct {
	Info func() Info
	// Simulated says that the runtime runs nothing.
	Simulated bool
	Store     *state.Store
	Engine    Engine
	Runtime   Runtime
	Edge      Edge
	Telemetry Telemetry
	Clock     Clock
	Snapshots *snapshot.Loader
	// Scripts is nil unless the runtime is simulated.
	Scripts Scripts
	CA      CA
	// Locate knows the regions of all vendors.
	Locate func(region string) (lat, lon float64, ok bool)
	// VendorRoutes are served beside this package's own.
	VendorRoutes []api.ControlRoute
	// ResetVendors drops what the vendors keep of an account outside the state file.
	ResetVendors func(account string) error
	// Stopping is closed when the server begins to shut down. It ends streams and waits.
	Stopping <-chan struct{}
}

// Engine runs the stored workloads. Its errors are those of package workload.
type Engine interface {
	Status(workload.Key) workload.Status
	Workloads(account string) []workload.Key
	Changes(context.Context) <-chan []workload.Key
	Await(ctx context.Context, done func() bool) error
	Restart(workload.Key) error
	Redeploy(workload.Key) error
	RecreatePod(key workload.Key, pod string) error
	KillPod(key workload.Key, pod string) error
	SetRegionDown(account, region string, down bool)
	RegionsDown(account string) []string
	WorkEngine
}

// Runtime is what runs the pods.
type Runtime interface {
	Name() string
	Ping(ctx context.Context) error
	Forward(ctx context.Context, pod string, port int) (net.Conn, error)
	Exec(ctx context.Context, runID string, command runtime.Command) (int, error)
	Files
}

// Edge leads visitors to pods.
type Edge interface {
	http.Handler
	Address(route workload.Key) (hostPort string, ok bool)
	StableHost(app workload.Key) string
	Revalidate(app workload.Key) (end func())
	Direct(app workload.Key) (hostPort string, err error)
}

// Telemetry keeps what workloads say and use.
type Telemetry interface {
	Events(telemetry.Query) []telemetry.Event
	FollowEvents(telemetry.Query) *telemetry.Follower[telemetry.Event]
	Logs(telemetry.Query) []telemetry.Line
	FollowLogs(telemetry.Query) *telemetry.Follower[telemetry.Line]
	Moments(workload.Key) []telemetry.Moment
	Findings(workload.Key) []workload.Finding
	WatchFindings(func(workload.Key))
}

// Clock is the platform's time.
type Clock interface{ Advance(time.Duration) }

// CA vouches for the TLS port. Its file is there once PEM has been called.
type CA interface {
	PEM() ([]byte, error)
	Path() string
}

type routes struct {
	Config
	journal *api.Journal
	faults  *api.Faults
	// catalog is opened by the first request that needs it, so that an idle server holds none.
	catalog    func() (*catalog, error)
	developing *developments
}

// Mount adds the routes to a server.
func Mount(server *api.Server, config Config) {
	r := routes{
		Config: config, journal: server.Journal, faults: server.Faults,
		catalog:    sync.OnceValues(func() (*catalog, error) { return openCatalog(config) }),
		developing: &developments{byName: map[[2]string]*development{}},
	}
	router := server.Mount(api.Own(), "/_sim")
	inEchoForm := strings.NewReplacer("{", ":", "}", "")
	for _, route := range r.table() {
		method, path, _ := strings.Cut(inEchoForm.Replace(route.Route), " ")
		if route.Keyless { // a health check may add a query to defeat caches
			router.Keyless().Add(method, path, route.Handler)
		} else {
			router.Add(method, path, refuseUnknownParams(route))
		}
	}
	router.Fallback("", func(c echo.Context) error {
		path := c.Request().URL.Path
		if methods := strings.Join(server.MethodsOf(path), ", "); methods != "" {
			c.Response().Header().Set("Allow", methods)
			return api.Errorf(http.StatusMethodNotAllowed, "%s takes %s, not %s.", path, methods, c.Request().Method)
		}
		return api.Errorf(http.StatusNotFound, "bunnysim has no route %s. GET /_sim/openapi.json lists them all.", path)
	})
}

// table lists every route. Both the router and the OpenAPI document are made from it.
func (r routes) table() []api.ControlRoute {
	return slices.Concat(r.serverRoutes(), r.readRoutes(), r.steerRoutes(), r.workRoutes(), r.testRoutes(), r.VendorRoutes)
}

// List is the answer of every route that lists.
type List[T any] struct {
	Items []T `json:"items"`
}

func listOf[T any](items []T) List[T] { return List[T]{append([]T{}, items...)} }

// untilShutdown returns the context of a request that may take long: it also ends with the server.
func (r routes) untilShutdown(c echo.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(c.Request().Context())
	go func() {
		select {
		case <-r.Stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

func errStopping() error {
	return api.Errorf(http.StatusServiceUnavailable, "bunnysim is shutting down.")
}
