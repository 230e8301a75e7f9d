package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
)

// The probed pod has a container for each role. These are their HTTP ports; TCP is one up, and gRPC two.
const (
	readinessPort = 8080
	startupPort   = 8090
	livenessPort  = 8100
)

// probeProtocol is a way to probe the test app.
type probeProtocol struct {
	// name is also what the test app fails or passes.
	name  string
	check func(port int) string
	cause string
}

func httpCheck(port int) string {
	return fmt.Sprintf(`"httpGet": {"request": {"path": "/healthz/http", "portNumber": %d}}`, port)
}

func grpcCheck(port int) string {
	return fmt.Sprintf(`"grpc": {"request": {"serviceName": "testapp", "portNumber": %d}}`, port+2)
}

func TestProbesDecideWhoServesAndWhoRestarts(t *testing.T) {
	t.Parallel()
	for _, protocol := range []probeProtocol{
		{"http", httpCheck, "answered 503"},
		{"tcp", func(port int) string { return tcpCheck(port + 1) }, "connection refused"},
		{"grpc", grpcCheck, "NOT_SERVING"},
	} {
		t.Run(protocol.name, func(t *testing.T) {
			t.Parallel()
			p := newProbedPod(t, protocol)
			p.startupHoldsTrafficBackAndRestarts()
			p.readinessMovesItOffTheEdgeAndBack()
			p.livenessRestartsItsContainer()
		})
	}
}

type probedPod struct {
	probeProtocol
	t   *testing.T
	s   *servertest.Server
	app servertest.App
	pod string
}

// newProbedPod starts a pod whose startup probe fails, and whose others pass.
func newProbedPod(t *testing.T, protocol probeProtocol) *probedPod {
	s := servertest.Docker(t)
	container := func(role string, port int, otherProbes, fail string, members ...string) string {
		return servertest.ContainerJSON(role, testApp(t, s), append(members,
			servertest.Args("-http", strconv.Itoa(port), "-tcp", strconv.Itoa(port+1), "-grpc", strconv.Itoa(port+2), "-fail", fail),
			fmt.Sprintf(`"probes": {%s%q: %s}`, otherProbes, role, probeJSON(protocol.check(port), 3)))...)
	}
	// This keeps a slow start from counting against liveness.
	longStartup := `"startup": ` + probeJSON(tcpCheck(livenessPort), 1000) + ","
	app := deploy(s,
		container("readiness", readinessPort, "", "nothing", servertest.CDN),
		container("liveness", livenessPort, longStartup, "nothing"),
		container("startup", startupPort, "", protocol.name))
	return &probedPod{protocol, t, s, app, podNames(app.Overview())[0]}
}

func (p *probedPod) startupHoldsTrafficBackAndRestarts() {
	o := p.app.Wait("the startup probe alone to fail, and restart its container", func(o servertest.Overview) bool {
		startup := containerNamed(o, "startup")
		if o.Status == "active" || startup.Status != "notStarted" {
			p.t.Fatalf("a container whose startup probe fails has started: %+v", o)
		}
		return startup.NumberOfRestarts > 0 && p.blames(o, "startup") &&
			containerNamed(o, "readiness").Status == "ready" && containerNamed(o, "liveness").Status == "ready"
	})
	p.wantOffTheEdge(o)

	// Each restart fails anew, so one word may come too late.
	o = p.app.Wait("the startup probe to pass", func(o servertest.Overview) bool {
		tryControl(p.t, p.s, p.pod, startupPort, "pass="+p.name)
		return o.Status == "active"
	})
	p.app.Visit("GET", "/").Want(http.StatusOK)
	p.wantRestarts(o, containerNamed(o, "startup").NumberOfRestarts)

	// The later steps count restarts, and so show that this probe has fallen silent.
	control(p.t, p.s, p.pod, startupPort, "fail="+p.name)
}

func (p *probedPod) readinessMovesItOffTheEdgeAndBack() {
	before := restartsOf(p.app.Overview())
	control(p.t, p.s, p.pod, readinessPort, "fail="+p.name)
	p.wantOffTheEdge(p.app.Wait("the readiness probe to fail", func(o servertest.Overview) bool { return p.blames(o, "readiness") }))

	control(p.t, p.s, p.pod, readinessPort, "pass="+p.name)
	p.wantRestarts(p.app.WaitStatus("active"), before)
	p.app.Visit("GET", "/").Want(http.StatusOK)
}

func (p *probedPod) livenessRestartsItsContainer() {
	before := restartsOf(p.app.Overview())
	control(p.t, p.s, p.pod, livenessPort, "fail="+p.name)
	o := p.app.Wait("the container to be restarted and ready", func(o servertest.Overview) bool {
		return containerNamed(o, "liveness").NumberOfRestarts == 1 && o.Status == "active"
	})
	p.wantRestarts(o, before+1)
	p.app.Visit("GET", "/").Want(http.StatusOK)

	p.s.WaitLog("was stopped, as its liveness probe failed (3 of 3)")
	if logs := logsByContainer(p.s, p.app)["liveness"]; !slices.Contains(logs, "stopped") {
		p.t.Errorf("the container did not get to stop gracefully: it wrote %q", logs)
	}
}

// blames reports whether the container of a role names its probe and the cause.
func (p *probedPod) blames(o servertest.Overview, role string) bool {
	message := containerNamed(o, role).Message
	return strings.Contains(message, role+" probe failed") && strings.Contains(message, p.cause)
}

func (p *probedPod) wantOffTheEdge(o servertest.Overview) {
	p.t.Helper()
	if o.Status != "progressing" {
		p.t.Errorf("an app with no ready pod is %s", o.Status)
	}
	p.app.Visit("GET", "/").Want(http.StatusServiceUnavailable)
}

func (p *probedPod) wantRestarts(o servertest.Overview, want int) {
	p.t.Helper()
	if restartsOf(o) != want || !slices.Equal(podNames(o), []string{p.pod}) {
		p.t.Errorf("want %d restarts in all, in the pod %s: %+v", want, p.pod, o)
	}
}

// A port that Docker publishes takes connections with nothing behind it, and a relay might.
func TestTCPProbeOfAClosedPortNeverPasses(t *testing.T) {
	t.Parallel()
	s := servertest.Docker(t, throughRelay, servertest.TimeScale(10))
	app := deploy(s, web(t, s, listening(7000), servertest.Args("-tcp", "7000", "-fail", "tcp")))
	o := app.Wait("ten refusals in a row", func(o servertest.Overview) bool {
		var refusals int
		_, err := fmt.Sscanf(containerNamed(o, "web").Message, "readiness probe failed (%d in a row): connection refused on port 7000", &refusals)
		return err == nil && refusals >= 10
	})
	if strings.Contains(s.Log(), "ready for visitors") {
		t.Error("the pod was ready while its port was closed")
	}
	app.Visit("GET", "/").Want(http.StatusServiceUnavailable)

	control(t, s, podNames(o)[0], 8080, "pass=tcp")
	app.WaitStatus("active")
	s.WaitLog("ready for visitors")
}
