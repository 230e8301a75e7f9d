package edge_test

import (
	"io"
	"maps"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func portRoute(port int, networks ...string) *workload.Route {
	return &workload.Route{Port: port, Networks: networks, Targets: []workload.Target{{Workload: "shop", Port: 80}}}
}

// occupy holds a TCP port until the test ends or the closer is called.
func occupy(t testing.TB) (int, io.Closer) {
	l := testkit.Value(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { l.Close() })
	return l.Addr().(*net.TCPAddr).Port, l
}

func freePort(t testing.TB) int {
	port, l := occupy(t)
	l.Close()
	return port
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// port returns where a route listens, or 0.
func (r *rig) port(id string) int {
	address, ok := r.Address(key(id))
	if !ok {
		return 0
	}
	return int(netip.MustParseAddrPort(address).Port())
}

func (r *rig) wantPort(id string, want int) {
	r.t.Helper()
	if got, saved := r.port(id), r.book.ports[key(id)]; got != want || saved != want {
		r.t.Errorf("%s listens on %d and remembers %d, want %d", id, got, saved, want)
	}
}

func (r *rig) restart() *rig {
	if err := r.Close(); err != nil {
		r.t.Fatal(err)
	}
	next := newRig(r.t)
	maps.Copy(next.book.ports, r.book.ports)
	return next
}

func TestRoutesThatWantOnePortKeepTheirAddressesOverARestartInAnyOrder(t *testing.T) {
	r, wanted := newRig(t), freePort(t)
	r.route("first", portRoute(wanted, "tcp", "udp"))
	r.route("second", portRoute(wanted, "tcp", "udp"))
	r.wantPort("first", wanted)
	other := r.port("second")
	if other == 0 || other == wanted {
		t.Fatalf("the second route listens on %d", other)
	}

	r = r.restart()
	r.route("newcomer", portRoute(other, "tcp"))
	r.route("second", portRoute(wanted, "tcp", "udp"))
	r.route("latecomer", portRoute(wanted, "udp"))
	r.route("first", portRoute(wanted, "tcp", "udp"))
	r.wantPort("first", wanted)
	r.wantPort("second", other)
}

func TestARememberedPortThatIsTakenGivesWayToTheWantedOne(t *testing.T) {
	r := newRig(t)
	r.book.ports[key("game")], _ = occupy(t)
	wanted := freePort(t)
	r.route("game", portRoute(wanted, "tcp"))
	r.wantPort("game", wanted)
}

func TestAPortMustBeFreeOnBothNetworks(t *testing.T) {
	r, wanted := newRig(t), freePort(t)
	r.route("udp", portRoute(wanted, "udp"))
	r.route("both", portRoute(wanted, "tcp", "udp"))
	r.route("tcp", portRoute(wanted, "tcp"))
	r.wantPort("udp", wanted)
	r.wantPort("tcp", wanted)
	if got := r.port("both"); got == 0 || got == wanted {
		t.Errorf("the route for both networks listens on %d", got)
	}
}

func TestOnlyAChangedWantedPortMovesARoute(t *testing.T) {
	r := newRig(t)
	wanted, squatter := occupy(t)
	r.route("game", portRoute(wanted, "tcp"))
	fallback := r.port("game")
	squatter.Close()
	r.route("game", portRoute(wanted, "tcp", "udp"))
	r.wantPort("game", fallback)

	next := freePort(t)
	r.route("game", portRoute(next, "tcp"))
	r.wantPort("game", next)

	r.SetRoutes(map[workload.Key]*workload.Route{key("a"): portRoute(next, "tcp"), key("b"): portRoute(fallback, "tcp"), key("game"): nil})
	r.wantPort("game", 0)
	r.wantPort("a", next)
	r.wantPort("b", fallback)
}

func TestRoutesStayInTheRangeOrHaveNoAddress(t *testing.T) {
	only, squatter := occupy(t)
	outside := freePort(t)
	squatter.Close()
	r := newRig(t, func(c *edge.Config) { c.MinPort, c.MaxPort = only, only })
	r.route("first", portRoute(outside, "tcp"))
	r.route("second", portRoute(outside, "tcp"))
	r.wantPort("first", only)
	r.wantPort("second", 0)
	if log := r.log.String(); !strings.Contains(log, "endpoint=second") || !strings.Contains(log, "is free") {
		t.Errorf("the log says %q", log)
	}

	r.route("first", nil)
	r.route("second", portRoute(outside, "tcp"))
	r.wantPort("second", only)
}
