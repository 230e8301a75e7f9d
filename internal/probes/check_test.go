package probes_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/probes"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// podIP is only ever a name: every dial goes to a test's own listener.
const podIP = "192.0.2.7"

// outcome returns the cause of the first check that counts: empty on a pass.
func outcome(t *testing.T, dial probes.Dialer, probe workload.Probe) string {
	t.Helper()
	probe.Period, probe.Timeout, probe.FailureThreshold, probe.SuccessThreshold = time.Millisecond, time.Minute, 1, 1
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	platform, cause := clock.New(1), "no result"
	target := probes.Target{Probes: workload.Probes{Readiness: &probe}, Dial: dial, Host: podIP, Start: platform.Now()}
	probes.Watch(ctx, platform, target, func(result workload.ProbeResult, verdict probes.Verdict) {
		if cause = result.Cause; result.Passed != (cause == "") || verdict.Ready != result.Passed || result.Time.IsZero() {
			t.Errorf("%+v does not agree with %+v", result, verdict)
		}
		cancel()
	})
	return cause
}

func wantOutcome(t *testing.T, dial probes.Dialer, probe workload.Probe, want string) {
	t.Helper()
	if got := outcome(t, dial, probe); got != want {
		t.Errorf("the cause is %q, want %q", got, want)
	}
}

func dialer(to net.Addr) probes.Dialer {
	return func(ctx context.Context, network string, _ int) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, to.String())
	}
}

func serveHTTP(t *testing.T, handler http.HandlerFunc) probes.Dialer {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return dialer(server.Listener.Addr())
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func get(path string, status int) workload.Probe {
	return workload.Probe{HTTP: &workload.HTTPCheck{Port: 8080, Path: path, Status: status}}
}

func grpcHealth(service string) workload.Probe {
	return workload.Probe{GRPC: &workload.GRPCCheck{Port: 8080, Service: service}}
}

func TestHTTPPassesFrom200To399(t *testing.T) {
	dial := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.WriteHeader(status)
	})
	for path, want := range map[string]string{
		"/200": "", "/204": "", "/302": "", "/399": "",
		"/400": "GET :8080/400 answered 400", "/503": "GET :8080/503 answered 503",
	} {
		wantOutcome(t, dial, get(path, 0), want)
	}
}

func TestHTTPIsAGetOnANewConnectionWithThePathsQueryAndNoProxy(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://"+listen(t).Addr().String())
	seen := make(chan string, 1)
	dial := serveHTTP(t, func(_ http.ResponseWriter, r *http.Request) {
		seen <- fmt.Sprint(r.Method, " ", r.Host, " ", r.RequestURI, " close=", r.Close)
	})
	for path, uri := range map[string]string{
		"": "/", "ready": "/ready", "/ready?deep=1&x=a%2Fb": "/ready?deep=1&x=a%2Fb", "/a b?c d": "/a%20b?c%20d", "/100%": "/100%25",
	} {
		wantOutcome(t, dial, get(path, 0), "")
		if got, want := <-seen, "GET "+podIP+":8080 "+uri+" close=true"; got != want {
			t.Errorf("for %q the app saw %q, want %q", path, got, want)
		}
	}
}

func TestHTTPReadsAtMost10KiB(t *testing.T) {
	dial := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Content-Length", "1000000")
		_, _ = w.Write(make([]byte, size))
	})
	wantOutcome(t, dial, get("/10240", 0), "")
	wantOutcome(t, dial, get("/10239", 0), "GET :8080/10239 failed: the connection closed without a whole answer")
}

func TestHTTPFollowsNineRedirectsOnTheSameHostAndNoneToAnother(t *testing.T) {
	dial := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		switch hops, err := strconv.Atoi(r.URL.Path[1:]); {
		case r.URL.Query().Has("to"):
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
		case err != nil:
			w.WriteHeader(http.StatusInternalServerError)
		case hops > 0:
			http.Redirect(w, r, "/"+strconv.Itoa(hops-1), http.StatusFound)
		}
	})
	wantOutcome(t, dial, get("/9", 0), "")
	wantOutcome(t, dial, get("/10", 0), "GET :8080/10 failed: more than 9 redirects")
	wantOutcome(t, dial, get("/?to=/broken", 0), "GET :8080/?to=/broken, redirected to /broken, answered 500")
	wantOutcome(t, dial, get("/?to=http://elsewhere.invalid/broken", 0), "")
}

func TestAnExpectedStatusMustBeThatOfTheFirstAnswer(t *testing.T) {
	dial := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/private":
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	wantOutcome(t, dial, get("/private", 401), "")
	wantOutcome(t, dial, get("/moved", 302), "")
	wantOutcome(t, dial, get("/moved", 200), "GET :8080/moved answered 302, not 200: <a href=\"/\">Found</a>.")
	wantOutcome(t, dial, get("/", 204), "GET :8080/ answered 200, not 204")
}

func TestTCPPassesIfTheConnectionOpens(t *testing.T) {
	wantOutcome(t, dialer(listen(t).Addr()), workload.Probe{TCP: &workload.TCPCheck{Port: 8080}}, "")
}

func TestAClosedPortPassesNoCheck(t *testing.T) {
	closed := listen(t)
	closed.Close()
	for _, probe := range []workload.Probe{{TCP: &workload.TCPCheck{Port: 8080}}, get("/", 0), grpcHealth("")} {
		wantOutcome(t, dialer(closed.Addr()), probe, "connection refused on port 8080")
	}
}

func serveGRPC(t *testing.T, statuses *health.Server) probes.Dialer {
	listener, server := listen(t), grpc.NewServer()
	if statuses != nil {
		healthpb.RegisterHealthServer(server, statuses)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return dialer(listener.Addr())
}

func TestGRPCPassesOnlyWhenServing(t *testing.T) {
	statuses := health.NewServer()
	statuses.SetServingStatus("up", healthpb.HealthCheckResponse_SERVING)
	statuses.SetServingStatus("down", healthpb.HealthCheckResponse_NOT_SERVING)
	statuses.SetServingStatus("unsure", healthpb.HealthCheckResponse_UNKNOWN)
	dial := serveGRPC(t, statuses)
	for service, want := range map[string]string{
		"": "", "up": "",
		"down":   `gRPC health check of "down" on port 8080 answered NOT_SERVING`,
		"unsure": `gRPC health check of "unsure" on port 8080 answered UNKNOWN`,
		"other":  `gRPC health check of "other" on port 8080 failed: the server does not know that service`,
	} {
		wantOutcome(t, dial, grpcHealth(service), want)
	}
	wantOutcome(t, serveGRPC(t, nil), grpcHealth(""),
		"gRPC health check on port 8080 failed: the server does not implement grpc.health.v1.Health")

	web := serveHTTP(t, func(http.ResponseWriter, *http.Request) {})
	if cause := outcome(t, web, grpcHealth("")); !strings.HasPrefix(cause, "gRPC health check on port 8080 failed: no answer over HTTP/2") {
		t.Errorf("against an HTTP/1 server the cause is %q", cause)
	}
}

func TestGRPCTakesOnlyAWellFormedAnswer(t *testing.T) {
	const failed = "gRPC health check on port 8080 failed: "
	for _, c := range []struct{ contentType, body, status, want string }{
		{"application/grpc+proto", "\x00\x00\x00\x00\x05\x12\x01x\x08\x01", "0", ""}, // with a field of a later version
		{"text/plain", "ok", "", failed + "the server answered HTTP 200, not gRPC"},
		{"application/grpc", "\x00\x00\x00\x00\x02\x08\x01", "", failed + "the answer has no gRPC status"},
		{"application/grpc", "\x00\x00\x00\x00\x02\x08\x01", "14", failed + "gRPC status 14: no database"},
		{"application/grpc", "", "0", failed + "the answer is not a health check's"},
		{"application/grpc", "\x00\x00\x00\x00\x01\x08", "0", failed + "the answer is not a health check's"},
	} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", c.status)
			w.Header().Set(http.TrailerPrefix+"Grpc-Message", "no%20database")
			_, _ = io.WriteString(w, c.body)
		}))
		server.Config.Protocols = new(http.Protocols)
		server.Config.Protocols.SetUnencryptedHTTP2(true)
		server.Start()
		wantOutcome(t, dialer(server.Listener.Addr()), grpcHealth(""), c.want)
		server.Close()
	}
}

func TestOneTimeoutCoversConnectingAndAnswering(t *testing.T) {
	for want, probe := range map[string]workload.Probe{
		"GET :8080/slow did not answer within 1m0s":                 get("/slow", 0),
		"gRPC health check on port 8080 did not answer within 1m0s": grpcHealth(""),
	} {
		synctest.Test(t, func(t *testing.T) {
			slowAndMute := func(context.Context, string, int) (net.Conn, error) {
				time.Sleep(40 * time.Second)
				ours, theirs := net.Pipe()
				go func() { _, _ = io.Copy(io.Discard, theirs) }()
				return ours, nil
			}
			began := time.Now()
			wantOutcome(t, slowAndMute, probe, want)
			if took := time.Since(began); took != time.Minute {
				t.Errorf("the check took %s, want its timeout", took)
			}
		})
	}
}

// severed is a connection through a relay that has gone down.
type severed struct{ net.Conn }

func (severed) Read([]byte) (int, error) {
	return 0, fmt.Errorf("the relay ended: %w", workload.ErrRuntimeAway)
}

func TestAFaultOfOursOnAnOpenConnectionIsNoVerdict(t *testing.T) {
	for probe, dial := range map[workload.Probe]probes.Dialer{
		get("/", 0):    serveHTTP(t, func(http.ResponseWriter, *http.Request) {}),
		grpcHealth(""): serveGRPC(t, health.NewServer()),
	} {
		var dials atomic.Int32
		wantOutcome(t, func(ctx context.Context, network string, port int) (net.Conn, error) {
			conn, err := dial(ctx, network, port)
			if err == nil && dials.Add(1) <= 2 {
				conn = severed{conn}
			}
			return conn, err
		}, probe, "")
		if dials.Load() < 3 {
			t.Errorf("a check passed on connection %d, which was severed", dials.Load())
		}
	}
}

func TestFailedCheckQuotesTheStartOfTheBodyAsOnePrintableLine(t *testing.T) {
	for body, want := range map[string]string{
		"database:\n\trelation users does not exist\n": ": database: relation users does not exist",
		"\x1b[2Jcleared\xff":                           ": [2Jcleared",
		strings.Repeat("x", 1<<20):                     ": " + strings.Repeat("x", 200),
		"":                                             "",
	} {
		dial := serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusServiceUnavailable)
			_, _ = io.WriteString(w, body)
		})
		wantOutcome(t, dial, get("/", 0), "GET :8080/ answered 503"+want)
	}
}
