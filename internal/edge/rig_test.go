package edge_test

import (
	"context"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const shopHost = "shop.localhost"

func key(id string) workload.Key { return workload.Key{Account: "main", ID: id} }

// rig is an edge on loopback, with the route shopHost to port 80 of the workload "shop".
type rig struct {
	*edge.Edge
	t      testing.TB
	front  *httptest.Server
	client *http.Client
	book   *book

	mu       sync.Mutex
	pods     map[string]string // address by network and pod
	refusals int
	demand   []string
	total    workload.Traffic
	requests int
	log      strings.Builder
}

func newRig(t testing.TB, options ...func(*edge.Config)) *rig {
	r := &rig{t: t, pods: map[string]string{}, book: &book{ports: map[workload.Key]int{}}}
	config := edge.Config{
		Dial:    r.dial,
		Explain: func(key workload.Key) string { return "App <" + key.ID + "> is pulling its image." },
		Demand: func(key workload.Key, region string) {
			r.locked(func() { r.demand = append(r.demand, key.ID+" "+region) })
		},
		Runs: func(_ workload.Key, revision string) bool { return revision != "retired" },
		Arrive: func(key workload.Key, revision string, _ bool) {
			r.locked(func() { r.demand = append(r.demand, key.ID+" "+revision) })
		},
		TLSPort:  28443,
		Traffic:  r.count,
		Locate:   locate,
		Ports:    r.book,
		HTTPPort: 28669,
		Log:      slog.New(slog.NewTextHandler(r, nil)),
	}
	for _, option := range options {
		option(&config)
	}
	r.Edge = edge.New(config)
	r.front = httptest.NewServer(r.Edge)
	r.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}}
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
		r.front.Close()
	})
	r.route("web", webRoute("shop", shopHost))
	return r
}

func locate(region string) (lat, lon float64, ok bool) {
	place, ok := map[string][2]float64{
		"DE": {50.1, 8.7}, "UK": {51.5, -0.1}, "NY": {40.7, -74}, "LA": {34.1, -118.2}, "AUC": {-36.8, 174.8}, "westus": {37.8, -122.4},
	}[region]
	return place[0], place[1], ok
}

func (r *rig) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *rig) Write(line []byte) (int, error) {
	r.locked(func() { r.log.Write(line) })
	return len(line), nil
}

func (r *rig) count(traffic workload.Traffic) {
	r.locked(func() {
		if traffic.HTTP {
			r.requests++
		}
		traffic.BytesIn += r.total.BytesIn
		traffic.BytesOut += r.total.BytesOut
		traffic.Latency += r.total.Latency
		r.total = traffic
	})
}

func (r *rig) dial(ctx context.Context, pod, network string, _ int) (net.Conn, error) {
	var address string
	r.locked(func() {
		if address = r.pods[network+" "+pod]; address == "" {
			r.refusals++
		}
	})
	if address == "" {
		return nil, syscall.ECONNREFUSED
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

func (r *rig) listens(pod string, at net.Addr) {
	r.locked(func() { r.pods[at.Network()+" "+pod] = at.String() })
}

// serve starts a pod's HTTP server. Without a handler it echoes the request's body.
func (r *rig) serve(pod string, handler http.HandlerFunc) *httptest.Server {
	if handler == nil {
		handler = func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = w.Write(body)
		}
	}
	server := httptest.NewServer(handler)
	r.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.listens(pod, server.Listener.Addr())
	return server
}

// ready sets the shop's ready pods. A pod's name is its region, a dash and anything.
func (r *rig) ready(pods ...string) {
	var backends []workload.Backend
	for _, pod := range pods {
		region, _, _ := strings.Cut(pod, "-")
		backends = append(backends, workload.Backend{Pod: pod, Region: region})
	}
	r.SetBackends(key("shop"), backends)
}

// run starts echoing pods and makes them the ready ones.
func (r *rig) run(pods ...string) {
	for _, pod := range pods {
		r.serve(pod, nil)
	}
	r.ready(pods...)
}

func webRoute(app string, hosts ...string) *workload.Route {
	return &workload.Route{Name: "web", Hosts: hosts, Targets: []workload.Target{{Workload: app, Port: 80, Weight: 1}}}
}

func (r *rig) route(id string, route *workload.Route) {
	r.SetRoutes(map[workload.Key]*workload.Route{key(id): route})
}

// open sends a request for shopHost, with headers as names and values in turn.
func (r *rig) open(method, uri string, body io.Reader, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.front.URL+uri, body)
	if err != nil {
		return nil, err
	}
	request.Host = shopHost + ":28669"
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	return r.client.Do(request)
}

// answer is a whole response. Its status is 0 if there was none, and its body then says why.
type answer struct {
	status    int
	pod, body string
	header    http.Header
}

func (r *rig) send(method, uri string, body io.Reader, headers ...string) answer {
	response, err := r.open(method, uri, body, headers...)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{body: err.Error()}
	}
	return answer{response.StatusCode, response.Header.Get("X-Bunnysim-Pod"), string(text), response.Header}
}

func (r *rig) get(headers ...string) answer { return r.send(http.MethodGet, "/", nil, headers...) }

func (a answer) want(t testing.TB, status int, texts ...string) {
	t.Helper()
	if a.status != status {
		t.Errorf("the status is %d, want %d: %s", a.status, status, a.body)
	}
	for _, text := range texts {
		if !strings.Contains(a.body, text) {
			t.Errorf("the body lacks %q: %s", text, a.body)
		}
	}
}

// wantShares sends as many requests as want adds up to, and compares who answered.
func (r *rig) wantShares(want map[string]int, headers ...string) {
	r.t.Helper()
	got := map[string]int{}
	for _, share := range want {
		for range share {
			got[r.get(headers...).pod]++
		}
	}
	if !maps.Equal(got, want) {
		r.t.Errorf("with %q the answers came from %v, want %v", headers, got, want)
	}
}

// await waits for a condition, which runs under the rig's lock.
func (r *rig) await(what string, condition func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); <-time.After(5 * time.Millisecond) {
		var met bool
		if r.locked(func() { met = condition() }); met {
			return
		}
	}
	r.t.Fatalf("waited in vain for %s", what)
}

// drain takes all pods off the edge and drains DE-1. The channel closes when that is done.
func (r *rig) drain(ctx context.Context) <-chan struct{} {
	r.ready()
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.Drain(ctx, "DE-1")
	}()
	return done
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

type book struct {
	ports  map[workload.Key]int
	writes int
}

func (b *book) Ports() map[workload.Key]int { return maps.Clone(b.ports) }

func (b *book) Port(route workload.Key) (int, bool) {
	port, ok := b.ports[route]
	return port, ok
}

func (b *book) SetPorts(ports map[workload.Key]int) error {
	b.writes++
	maps.Copy(b.ports, ports)
	maps.DeleteFunc(b.ports, func(_ workload.Key, port int) bool { return port == 0 })
	return nil
}
