package docker_test

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/bridge"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// socketPath is short, as it must be: t.TempDir holds the test's name.
func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("", "engine") //nolint:usetesting // See above.
	testkit.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "docker.sock")
}

func serveSocket(t *testing.T, path string, handler http.HandlerFunc) {
	listener, err := net.Listen("unix", path)
	testkit.Must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
}

// faultyEngine stands before the real one.
type faultyEngine struct {
	host  string
	calls atomic.Int64
	// down drops each new request, and hung leaves it unanswered.
	down, hung atomic.Bool
	// mute holds the ends of paths. The next request for each is carried out, and not answered.
	mute sync.Map
}

func newFaultyEngine(t *testing.T) *faultyEngine {
	dial := testimage.Docker(t).Dialer()
	proxy := httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "docker" },
		Transport:     &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	}
	path := socketPath(t)
	f := &faultyEngine{host: "unix://" + path}
	serveSocket(t, path, func(w http.ResponseWriter, r *http.Request) {
		f.calls.Add(1)
		if f.down.Load() {
			panic(http.ErrAbortHandler)
		}
		if f.hung.Load() {
			<-r.Context().Done()
			return
		}
		for _, end := range []string{"/networks/create", "/containers/create", "/start", "/archive"} {
			if !strings.HasSuffix(r.URL.Path, end) {
				continue
			}
			if _, mute := f.mute.LoadAndDelete(end); mute {
				proxy.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
		}
		proxy.ServeHTTP(w, r)
	})
	return f
}

func wantAway(t *testing.T, call string, err error) {
	t.Helper()
	if !errors.Is(err, workload.ErrRuntimeAway) || errors.Is(err, runtime.ErrNotFound) {
		t.Errorf("%s returned %v, want ErrRuntimeAway", call, err)
	}
}

func wantAllAway(t *testing.T, rt *docker.Runtime) {
	ctx, image, pod := t.Context(), workload.Image{Repository: "localhost/app", Tag: "1"}, runtime.PodConfig{ID: "pod1"}
	var calls sync.WaitGroup
	for name, call := range map[string]func() error{
		"Ping":         func() error { return rt.Ping(ctx) },
		"Watch":        func() error { return rt.Watch(ctx, func(runtime.Change) { t.Error("Watch told of a change") }) },
		"Image":        func() error { return second(rt.Image(ctx, image)) },
		"Images":       func() error { return second(rt.Images(ctx)) },
		"Pull":         func() error { return rt.Pull(ctx, image, workload.Secret{}, nil) },
		"AgentImage":   func() error { return second(rt.AgentImage(ctx)) },
		"CreatePod":    func() error { return second(rt.CreatePod(ctx, pod)) },
		"Pod":          func() error { return second(rt.Pod(ctx, pod.ID)) },
		"PodIDs":       func() error { return second(rt.PodIDs(ctx)) },
		"RemovePod":    func() error { return rt.RemovePod(ctx, pod.ID) },
		"Dial":         func() error { return second(rt.Dial(ctx, pod.ID, "tcp", 81)) },
		"Forward":      func() error { return second(rt.Forward(ctx, pod.ID, 81)) },
		"Start":        func() error { return second(rt.Start(ctx, pod, runtime.ContainerConfig{})) },
		"Stop":         func() error { return rt.Stop(ctx, pod.ID, "app", 0) },
		"Logs":         func() error { return rt.Logs(ctx, "run", nil) },
		"Stats":        func() error { return second(rt.Stats(ctx, "run")) },
		"Exec":         func() error { return second(rt.Exec(ctx, "run", runtime.Command{Args: []string{"ls"}})) },
		"VolumeUsage":  func() error { return second(rt.VolumeUsage(ctx, []string{"a"})) },
		"RemoveVolume": func() error { return rt.RemoveVolume(ctx, "a") },
	} {
		calls.Go(func() { wantAway(t, name, call()) })
	}
	calls.Wait()
}

func second[T any](_ T, err error) error { return err }

func TestWithoutAnEngineEveryCallSaysSoAndCloseSucceeds(t *testing.T) {
	for name, engine := range map[string]http.HandlerFunc{
		"no socket":   nil,
		"hangs":       func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"bad gateway": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
	} {
		t.Run(name, func(t *testing.T) {
			path := socketPath(t)
			if engine != nil {
				serveSocket(t, path, engine)
			}
			rt, err := docker.New(docker.Config{Instance: "a", Host: "unix://" + path, Timeout: 20 * time.Millisecond})
			testkit.Must(t, err)
			wantAllAway(t, rt)
			testkit.Must(t, rt.Close(t.Context()))
		})
	}
}

func TestAnOutageIsNoVerdictOnAPod(t *testing.T) {
	t.Parallel()
	engine := newFaultyEngine(t)
	r := newRig(t, docker.Config{Host: engine.host})
	if calls := engine.calls.Load(); calls > 0 {
		t.Errorf("New made %d calls", calls)
	}
	engine.down.Store(true)
	wantAllAway(t, r.Runtime)
	engine.down.Store(false)
	r.serve(t, workload.Container{})

	before := engine.calls.Load()
	r.get(t, "/")
	if calls := engine.calls.Load() - before; calls > 0 {
		t.Errorf("Dial made %d calls", calls)
	}

	engine.down.Store(true)
	wantAway(t, "Ping", r.Ping(t.Context()))
	wantAllAway(t, r.Runtime)
	r.get(t, "/")

	engine.down.Store(false)
	testkit.Must(t, r.Ping(t.Context()))
	if _, err := r.Dial(t.Context(), r.pod.ID, "tcp", 81); err == nil || errors.Is(err, workload.ErrRuntimeAway) {
		t.Errorf("after the outage a closed port gives %v", err)
	}
}

func TestRetriesAfterLostRepliesMakeNoDuplicates(t *testing.T) {
	t.Parallel()
	engine := newFaultyEngine(t)
	r := newRig(t, docker.Config{Host: engine.host, Dial: bridge.DialDirect})
	image, err := r.Image(t.Context(), testimage.App(t))
	testkit.Must(t, err)
	app := runtime.ContainerConfig{ImageID: image.ID, Container: workload.Container{Name: "app", Mounts: []workload.Mount{r.mount(t, "/data")}}}
	retry := func(call func() error, lost ...string) {
		for _, end := range lost {
			engine.mute.Store(end, true)
			wantAway(t, "losing the reply to "+end, call())
		}
		testkit.Must(t, call())
	}
	retry(func() error { return second(r.CreatePod(t.Context(), r.pod)) }, "/networks/create", "/containers/create", "/start")
	retry(func() error { return second(r.Start(t.Context(), r.pod, app)) }, "/containers/create", "/archive", "/start")
	if containers, networks := r.containers(t, ""), r.networks(t); len(containers) != 2 || len(networks) != 1 {
		t.Errorf("there are %d containers and %d networks, want 2 and 1", len(containers), len(networks))
	}
}

func TestAQuietStreamEndsWhenTheEngineHangs(t *testing.T) {
	t.Parallel()
	engine := newFaultyEngine(t)
	rt, err := docker.New(docker.Config{Instance: t.Name(), Host: engine.host, Timeout: 2 * time.Second})
	testkit.Must(t, err)
	// A loaded engine may really take longer than that before the stream opens.
	testkit.Eventually(t, "the stream opens", func() bool {
		wantAway(t, "Watch", rt.Watch(t.Context(), func(runtime.Change) { engine.hung.Store(true) }))
		return engine.hung.Load()
	})
}

func TestTasksThatLostRepliesLeaveAreSweptAndTheirVolumeFinished(t *testing.T) {
	t.Parallel()
	engine := newFaultyEngine(t)
	r := newRig(t, docker.Config{Host: engine.host, Dial: bridge.DialDirect})
	data := r.mount(t, "/data")
	app := runtime.ContainerConfig{Container: idle(t, "app", testimage.Nginx), LostAndFound: true}
	app.Mounts = []workload.Mount{data}
	testkit.Value(r.CreatePod(t.Context(), r.pod))(t)
	engine.mute.Store("/containers/create", true)
	wantAway(t, "preparing a volume", second(r.Start(t.Context(), r.pod, app)))
	engine.mute.Store("/start", true)
	wantAway(t, "measuring it", second(r.VolumeUsage(t.Context(), []string{data.Volume})))
	if tasks := r.containers(t, docker.RoleTask); len(tasks) != 2 {
		t.Fatalf("%d tasks are left, want 2", len(tasks))
	}

	next := newRig(t, docker.Config{Instance: r.instance, Dial: bridge.DialDirect})
	var watcher sync.WaitGroup
	t.Cleanup(watcher.Wait)
	watcher.Go(func() { _ = next.Watch(t.Context(), func(runtime.Change) {}) })
	testkit.Eventually(t, "the tasks are gone", func() bool { return len(r.containers(t, docker.RoleTask)) == 0 })
	if got := next.output(t, next.startWith(t, app), "ls", "-ld", "/data", "/data/lost+found"); !strings.HasPrefix(got, "drwxrwxrwt") || !strings.Contains(got, "drwx------") {
		t.Errorf("the volume holds %q", got)
	}
}
