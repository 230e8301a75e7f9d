package sim_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/net/nettest"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// get asks port 80 of pod p1, whatever the URL's host.
func get(t testing.TB, rt *sim.Runtime, url string) (status int, header http.Header, body string) {
	t.Helper()
	client := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true},
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return rt.Dial(ctx, "p1", "tcp", 80) },
	}}
	response, err := client.Get(url)
	testkit.Must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return response.StatusCode, response.Header, string(content)
}

func failing(roles ...workload.ProbeRole) sim.Script { return sim.Script{FailProbes: roles} }

func TestAnAnswerSaysThatItIsSimulated(t *testing.T) {
	bubble(t, func(t *testing.T, rt *sim.Runtime) {
		start(t, rt, shop, "p1", workload.Container{})
		for _, url := range []string{"http://pod/any?thing", "https://pod/"} {
			status, header, body := get(t, rt, url)
			if want := "workload=shop; pod=p1; region=DE; image=" + nginx.String(); status != http.StatusOK || header.Get(sim.Header) != want {
				t.Errorf("%s: %d, %v", url, status, header)
			}
			for _, want := range []string{"simulated", "My shop", "p1", "DE", nginx.String()} {
				if !strings.Contains(body, want) {
					t.Errorf("%s: %q is not in %s", url, want, body)
				}
			}
		}
	})
}

func TestHTTPProbesFailByPortAndPath(t *testing.T) {
	bubble(t, func(t *testing.T, rt *sim.Runtime) {
		start(t, rt, shop, "p1", workload.Container{Probes: workload.Probes{
			Startup:   &workload.Probe{HTTP: &workload.HTTPCheck{Port: 81, Path: "/"}},
			Readiness: &workload.Probe{HTTP: &workload.HTTPCheck{Port: 80, Path: "a b?ready=1", Status: 204}},
			Liveness:  &workload.Probe{HTTP: &workload.HTTPCheck{Port: 80, Path: "/odd", Status: 503}},
		}})
		for _, step := range []struct {
			script sim.Script
			want   map[string]int
		}{
			{sim.Script{}, map[string]int{"/a%20b?ready=1": 204, "/odd": 503, "/": 200}},
			{failing(workload.Startup, workload.Readiness), map[string]int{"/a%20b?ready=1": 503, "/a%20b": 200, "/": 200}},
			{failing(workload.Liveness), map[string]int{"/a%20b?ready=1": 204, "/odd": 500}},
		} {
			script(t, rt, step.script)
			for path, want := range step.want {
				if status, _, _ := get(t, rt, "http://pod"+path); status != want {
					t.Errorf("failing %v, %s gives %d, want %d", step.script.FailProbes, path, status, want)
				}
			}
		}
	})
}

func TestGRPCProbesFailByService(t *testing.T) {
	bubble(t, func(t *testing.T, rt *sim.Runtime) {
		start(t, rt, shop, "p1", workload.Container{Probes: workload.Probes{
			Readiness: &workload.Probe{GRPC: &workload.GRPCCheck{Port: 50051, Service: "orders"}},
			Liveness:  &workload.Probe{GRPC: &workload.GRPCCheck{Port: 50051}},
		}})
		conn, err := grpc.NewClient("passthrough:///pod", grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return rt.Dial(ctx, "p1", "tcp", 50051) }))
		testkit.Must(t, err)
		defer conn.Close()
		for role, want := range map[workload.ProbeRole]map[string]string{
			workload.Startup:   {"orders": "SERVING", "": "SERVING"},
			workload.Readiness: {"orders": "NOT_SERVING", "": "SERVING"},
			workload.Liveness:  {"orders": "SERVING", "": "NOT_SERVING"},
		} {
			script(t, rt, failing(role))
			for service, status := range want {
				answer, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: service})
				if err != nil || answer.Status.String() != status {
					t.Errorf("failing %s, %q is %v, %v; want %s", role, service, answer, err, status)
				}
			}
		}
	})
}

func TestAProbedPortClosesWithItsProbeOrContainer(t *testing.T) {
	bubble(t, func(t *testing.T, rt *sim.Runtime) {
		start(t, rt, shop, "p1", workload.Container{Name: "sidecar"})
		start(t, rt, shop, "p1", workload.Container{Probes: workload.Probes{Liveness: &workload.Probe{TCP: &workload.TCPCheck{Port: 5432}}}})
		refuses := func(port int) bool {
			return errors.Is(second(rt.Dial(t.Context(), "p1", "tcp", port)), syscall.ECONNREFUSED)
		}
		script(t, rt, failing(workload.Liveness))
		if !refuses(5432) || refuses(80) {
			t.Error("a failing TCP probe must close its port, and no other")
		}
		script(t, rt)
		if refuses(5432) {
			t.Error("the port stayed closed")
		}
		testkit.Must(t, rt.Crash("p1", "app", 1))
		if !refuses(5432) || refuses(80) {
			t.Error("a crash must close the container's probed port, and not the sidecar's")
		}
	})
}

func TestTextThatOnlyResemblesHTTPIsEchoed(t *testing.T) {
	bubble(t, func(t *testing.T, rt *sim.Runtime) {
		start(t, rt, shop, "p1", workload.Container{})
		for _, text := range []string{"G", "GET key\r\n", "PING\r\n"} {
			conn, err := rt.Dial(t.Context(), "p1", "tcp", 6379)
			testkit.Must(t, err)
			testkit.Must(t, second(io.WriteString(conn, text)))
			echo := make([]byte, len(text))
			if _, err := io.ReadFull(conn, echo); err != nil || string(echo) != text {
				t.Errorf("%q came back as %q, %v", text, echo, err)
			}
		}
	})
}

func TestConnectionsBehaveAsNetConnSays(t *testing.T) {
	nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
		client, server := sim.StreamPair()
		return client, server, func() { client.Close(); server.Close() }, nil
	})
}

func BenchmarkHTTPProbe(b *testing.B) {
	rt := sim.New()
	start(b, rt, shop, "p1", workload.Container{})
	b.ReportAllocs()
	for b.Loop() {
		get(b, rt, "http://pod/")
	}
}
