package recovery

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/docker/docker/api/types/container"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// faultyEngine stands before Docker's socket.
type faultyEngine struct {
	host  string
	proxy httputil.ReverseProxy

	// hung holds up each new request while it is locked.
	hung sync.RWMutex
	// dropping has some changes carried out, and not answered.
	dropping atomic.Bool
	dropped  atomic.Int64
	// deaf refuses the stream of events.
	deaf atomic.Bool
	// miscounting refuses to remove a network, as Docker 20.10 does once it has lost count of the endpoints.
	miscounting atomic.Bool

	mu        sync.Mutex
	changes   map[string]int
	cutEvents context.CancelFunc
}

func newFaultyEngine(t *testing.T) *faultyEngine {
	dial := testimage.Docker(t).Dialer()
	dir, err := os.MkdirTemp("", "engine") //nolint:usetesting // t.TempDir is too long for a socket.
	testkit.Must(t, err)
	listener, err := net.Listen("unix", filepath.Join(dir, "docker.sock"))
	testkit.Must(t, err)
	f := &faultyEngine{host: "unix://" + listener.Addr().String(), changes: map[string]int{}, proxy: httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "docker" },
		Transport:     &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	}}
	server := &http.Server{Handler: f}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() {
		server.Close()
		serving.Wait()
		os.RemoveAll(dir)
	})
	return f
}

func (f *faultyEngine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.hung.RLock()
	f.hung.RUnlock() //nolint:staticcheck // Passing the lock is the point.
	if path.Base(r.URL.Path) == "events" {
		ctx, cut := context.WithCancel(r.Context())
		defer cut()
		f.mu.Lock()
		f.cutEvents = cut
		f.mu.Unlock()
		if r = r.WithContext(ctx); f.deaf.Load() {
			panic(http.ErrAbortHandler)
		}
	}
	if f.miscounting.Load() && r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "/networks/") {
		http.Error(w, "error while removing network: network has active endpoints", http.StatusForbidden)
		return
	}
	if f.drops(r) {
		f.proxy.ServeHTTP(httptest.NewRecorder(), r)
		f.dropped.Add(1)
		panic(http.ErrAbortHandler)
	}
	f.proxy.ServeHTTP(w, r)
}

// drops picks every other of the first eight changes of each kind: creates, starts, signals, waits, removals and uploads.
func (f *faultyEngine) drops(r *http.Request) bool {
	if !f.dropping.Load() || r.Method == http.MethodGet || r.Method == http.MethodHead || r.Header.Get("Upgrade") != "" {
		return false
	}
	kind := r.Method
	if r.Method == http.MethodPost {
		kind = path.Base(r.URL.Path)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.changes[kind]++
	return f.changes[kind] <= 8 && f.changes[kind]%2 == 1
}

func (f *faultyEngine) deafen() {
	f.deaf.Store(true)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cutEvents()
}

func TestFaultyEngineRestartsNoHealthyPodAndIsCaughtUpWith(t *testing.T) {
	t.Parallel()
	engine := newFaultyEngine(t)
	in := newInstance(t, "DOCKER_HOST="+engine.host)
	keeper, rolling := in.deployKeeper(), in.Create(servertest.AppJSON(web(t)))
	in.converge(1)
	settled := in.processes(keeper)
	rollOut := func(version string) {
		rolling.Call("PUT", "", servertest.AppJSON(web(t, servertest.Args("-version", version)))).Want(http.StatusOK)
	}
	wantCaughtUp := func(version string, volumes int) {
		t.Helper()
		in.converge(volumes)
		if got := in.version(rolling.ID); got != version {
			t.Errorf("%s answers, want %s", got, version)
		}
		in.wantProcesses(keeper, settled)
		in.wantRestarts(keeper, 0)
	}

	engine.dropping.Store(true)
	rollOut("dropped")
	brief := in.deployKeeper()
	wantCaughtUp("dropped", 2)
	in.wantRestarts(rolling.ID, 0)
	in.wantRestarts(brief, 0)
	if dropped := engine.dropped.Load(); dropped < 8 {
		t.Errorf("only %d replies were dropped", dropped)
	}
	engine.dropping.Store(false)

	func() {
		engine.hung.Lock()
		defer engine.hung.Unlock()
		rollOut("hung")
		in.App(brief).Call("DELETE", "", "").Want(http.StatusOK)
		testkit.Eventually(t, "the server to give up on its calls", func() bool {
			return strings.Contains(in.Log(), "did not answer in time")
		})
		if health := in.Call("GET", "/_sim/health", "").Want(http.StatusOK).Body; !strings.Contains(health, `"reachable":false`) {
			t.Errorf("while the engine hangs, the health is %s", health)
		}
		in.App(keeper).Visit("GET", "/").Want(http.StatusOK)
	}()
	wantCaughtUp("hung", 1)

	engine.deafen()
	unseen := in.objects(in.podLabel(rolling.ID), "bunnysim.role=sandbox").Containers[0]
	testkit.Must(t, testimage.Docker(t).ContainerRemove(t.Context(), unseen.ID, container.RemoveOptions{Force: true}))
	in.App(keeper).Visit("GET", "/").Want(http.StatusOK)
	engine.deaf.Store(false)
	wantCaughtUp("hung", 1)
	in.wantNote(keeper)
}
