package cdn_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core/coretest"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// rig is the API of pull zones, an edge on loopback, and the app "shop" with one pod.
type rig struct {
	*coretest.API
	t      testing.TB
	edge   *edge.Edge
	front  *httptest.Server
	pod    *httptest.Server
	client *http.Client
	dir    string
	// generated is the zone that came with the app's endpoint.
	generated  zone
	background sync.WaitGroup

	mu       sync.Mutex
	now      time.Time
	app      http.HandlerFunc
	received []*http.Request
	findings []workload.Finding
}

func newRig(t testing.TB, options ...func(*cdn.Config)) *rig {
	r := &rig{API: coretest.New(t), t: t, now: time.Now(), dir: filepath.Join(t.TempDir(), "cache")}
	r.answers("hello")
	r.pod = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		var app http.HandlerFunc
		r.locked(func() { app, r.received = r.app, append(r.received, in) })
		app(w, in)
	}))
	r.edge = edge.New(edge.Config{
		Dial: func(ctx context.Context, _, network string, _ int) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, r.pod.Listener.Addr().String())
		},
		Explain: func(workload.Key) string { return "It is stopped." },
		Demand:  func(workload.Key, string) {},
		Traffic: func(workload.Traffic) {},
		Report:  r.Report,
		Locate:  func(string) (lat, lon float64, ok bool) { return 0, 0, true },
		Ports:   noPorts{},
	})
	r.ready(true)
	config := cdn.Config{
		Edge: r.edge, Findings: r, Dir: r.dir, Limits: cdn.DefaultLimits(), Log: slog.New(slog.DiscardHandler), Secret: r.secret,
		Now: func() (now time.Time) {
			r.locked(func() { now = r.now })
			return now
		},
		Go: func(work func(context.Context)) { r.background.Go(func() { work(t.Context()) }) },
	}
	for _, option := range options {
		option(&config)
	}
	network := testkit.Value(cdn.New(config))(t)
	pullzone.Mount(r.Core, r.Store)
	network.Mount(r.Core)
	for _, route := range network.ControlRoutes() {
		if method, path, _ := strings.Cut(route.Route, " "); method == http.MethodGet {
			r.Core.GET(path, route.Handler)
		} else {
			r.Core.POST(path, route.Handler)
		}
	}
	testkit.Must(t, r.Store.Watch(func(change state.Change) { r.edge.SetRoutes(change.Routes) }))
	r.front = httptest.NewUnstartedServer(r.edge)
	r.front.Config.ConnContext = edge.ConnContext
	r.front.Start()
	r.client = &http.Client{
		Transport:     &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 16},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	t.Cleanup(func() {
		testkit.Must(t, r.edge.Close())
		r.front.Close()
		r.background.Wait()
		r.pod.Close()
		testkit.Must(t, network.Close())
	})
	r.generated.rig = r
	r.Update(func(tx *state.Tx) (err error) {
		r.generated.ID, r.generated.Name, err = pullzone.CreateForEndpoint(tx, shop())
		return err
	})
	return r
}

func shop() pullzone.Endpoint {
	return pullzone.Endpoint{App: "shop", ID: "shop-www", Target: workload.Target{Workload: "shop", Port: 80}}
}

type noPorts struct{}

func (noPorts) Port(workload.Key) (int, bool)       { return 0, false }
func (noPorts) SetPorts(map[workload.Key]int) error { return nil }
func (noPorts) Ports() map[workload.Key]int         { return nil }

func (r *rig) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *rig) secret(account, id string) (value string, err error) {
	err = r.Store.View(account, func(tx *state.Tx) error {
		secret, err := state.Secrets.Get(tx, id)
		value = secret.Value
		return err
	})
	return value, err
}

func (r *rig) ready(ready bool) {
	var pods []workload.Backend
	if ready {
		pods = []workload.Backend{{Pod: "pod-1", Region: "DE"}}
	}
	r.edge.SetBackends(workload.Key{Account: state.DefaultAccount, ID: "shop"}, pods)
}

func (r *rig) advance(d time.Duration) { r.locked(func() { r.now = r.now.Add(d) }) }

func (r *rig) serves(app http.HandlerFunc) { r.locked(func() { r.app = app }) }

// answers makes the app answer all with a body, and headers as names and values in turn. "Status" sets the status.
func (r *rig) answers(body string, headers ...string) {
	r.serves(func(w http.ResponseWriter, _ *http.Request) {
		status := http.StatusOK
		for pair := range slices.Chunk(headers, 2) {
			if pair[0] == "Status" {
				_, _ = fmt.Sscan(pair[1], &status)
			} else {
				w.Header().Add(pair[0], pair[1])
			}
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

// asked returns the last request that the app got.
func (r *rig) asked() (last *http.Request) {
	r.locked(func() { last = r.received[len(r.received)-1] })
	return last
}

func (r *rig) requests() (n int) {
	r.locked(func() { n = len(r.received) })
	return n
}

func (r *rig) Report(_ workload.Key, finding workload.Finding) {
	r.locked(func() { r.findings = append(r.findings, finding) })
}

func (r *rig) Withdraw(_ workload.Key, _ string, codes ...workload.FindingCode) {
	r.locked(func() {
		r.findings = slices.DeleteFunc(r.findings, func(f workload.Finding) bool { return slices.Contains(codes, f.Code) })
	})
}

func (r *rig) SetFindings(app workload.Key, _ string, all []workload.Finding) {
	r.Withdraw(app, "", workload.FindingNotEmulated)
	r.locked(func() { r.findings = append(r.findings, all...) })
}

// found returns the messages of the findings of a code, once the background work is done.
func (r *rig) found(code workload.FindingCode) (messages string) {
	r.background.Wait()
	r.locked(func() {
		for _, f := range r.findings {
			if f.Code == code {
				messages += f.Message + "\n"
			}
		}
	})
	return messages
}

type zone struct {
	rig  *rig
	ID   int64
	Name string
}

const shopOrigin = `"OriginType": 5, "MagicContainersAppId": "shop", "MagicContainersEndpointId": "shop-www"`

// zone makes a zone by hand, in front of the app.
func (r *rig) zone(settings ...string) zone {
	return r.zoneOf(strings.Join(append(settings, shopOrigin), ","))
}

func (r *rig) zoneOf(members string) zone {
	r.t.Helper()
	name := "z" + workload.RandomID(workload.LowerAlphanumeric, 8)
	z := coretest.As[zone](r.API, "POST /pullzone", fmt.Sprintf(`{"Name": %q, %s}`, name, members), http.StatusCreated)
	z.rig = r
	return z
}

func (z zone) path() string { return fmt.Sprint("/pullzone/", z.ID) }
func (z zone) host() string { return z.Name + ".localhost:8080" }

func (z zone) set(settings string) { z.rig.Call("POST "+z.path(), "{"+settings+"}", http.StatusOK) }

func (z zone) addHostname(name string) {
	z.rig.Call("POST "+z.path()+"/addHostname", fmt.Sprintf(`{"Hostname": %q}`, name), http.StatusNoContent)
}

// rule adds an enabled rule. members may replace what it has by default: a trigger on the URL pattern.
func (z zone) rule(pattern string, action int, first, second string, members ...string) {
	z.rig.t.Helper()
	rule := map[string]any{
		"Enabled": true, "ActionType": action, "ActionParameter1": first, "ActionParameter2": second,
		"Triggers": []any{map[string]any{"PatternMatches": []string{pattern}}},
	}
	testkit.Must(z.rig.t, json.Unmarshal([]byte("{"+strings.Join(members, ",")+"}"), &rule))
	z.rig.Call("POST "+z.path()+"/edgerules/addOrUpdate", string(testkit.Value(json.Marshal(rule))(z.rig.t)), http.StatusCreated)
}

// open sends a request, with headers as names and values in turn.
func (z zone) open(method, uri string, body io.Reader, headers ...string) (*http.Response, error) {
	request := testkit.Value(http.NewRequestWithContext(z.rig.t.Context(), method, z.rig.front.URL+uri, body))(z.rig.t)
	request.Host = z.host()
	for pair := range slices.Chunk(headers, 2) {
		if pair[0] == "Host" {
			request.Host = pair[1]
		} else {
			request.Header.Add(pair[0], pair[1])
		}
	}
	return z.rig.client.Do(request)
}

type answer struct {
	t      testing.TB
	what   string
	status int
	header http.Header
	body   string
}

func (z zone) send(method, uri string, headers ...string) answer {
	t := z.rig.t
	t.Helper()
	response, err := z.open(method, uri, nil, headers...)
	testkit.Must(t, err)
	defer response.Body.Close()
	body := testkit.Value(io.ReadAll(response.Body))(t)
	return answer{t, fmt.Sprint(method, " ", uri, " ", headers), response.StatusCode, response.Header, string(body)}
}

func (z zone) get(uri string, headers ...string) answer {
	z.rig.t.Helper()
	return z.send(http.MethodGet, uri, headers...)
}

// is wants a status, and texts in the body.
func (a answer) is(status int, texts ...string) answer {
	a.t.Helper()
	if a.status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(a.body, text) }) {
		a.t.Errorf("%s: got %d %.300q, want %d %q", a.what, a.status, a.body, status, texts)
	}
	return a
}

// has wants headers, as names and values in turn. An empty value wants none.
func (a answer) has(headers ...string) answer {
	a.t.Helper()
	wantHeaders(a.t, a.what, a.header, headers...)
	return a
}

func (a answer) cache(verdict string) answer {
	a.t.Helper()
	return a.has("CDN-Cache", verdict)
}

func wantHeaders(t testing.TB, what string, header http.Header, headers ...string) {
	t.Helper()
	for pair := range slices.Chunk(headers, 2) {
		if got := strings.Join(header.Values(pair[0]), " | "); got != pair[1] {
			t.Errorf("%s: %s is %q, want %q", what, pair[0], got, pair[1])
		}
	}
}

// appGot wants headers in the app's last request.
func (r *rig) appGot(headers ...string) {
	r.t.Helper()
	header := r.asked().Header.Clone()
	header.Set("Host", r.asked().Host)
	wantHeaders(r.t, "the app's request", header, headers...)
}

func expect[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantText(t testing.TB, what, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %q: %s", what, part, got)
		}
	}
}
