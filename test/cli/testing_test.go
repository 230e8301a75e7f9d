package cli

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestWaitAndURL(t *testing.T) {
	u, _ := withShop(t)
	if printed := u.start("", "wait").ends(0); printed != "" {
		t.Errorf("wait printed %q", printed)
	}
	u.visit(u.run("url")).Want(http.StatusOK)
	holds(t, u.fails("url", "--endpoint", "api"), "it has www")
	holds(t, u.fails("wait", "shop", "--for", "gone", "--timeout", "10ms"), "did not become gone within 10ms")
	holds(t, u.fails("wait", "shop", "--for", "happy"), "must be active,")
	holds(t, u.fails("wait", "shpo"), "no app has the name")

	u.write("bunny.yaml", shop+"  - {name: game, image: acme/game, endpoints: [{displayName: play, anycast: {type: IPv4, portMappings: [{containerPort: 7777, exposedPort: 7777}]}}]}\n")
	u.run("up")
	holds(t, u.run("url", "-e", "play"), "127.0.0.1:")
	holds(t, u.run("url"), "http://")

	gone := u.start("", "wait", "shop", "--for", "gone")
	u.run("reset")
	gone.ends(0)
	u.run("wait", "--for", "gone")
	holds(t, u.run("ps", "--json"), "[]")
}

func TestFaultsAreAddedListedAndRemoved(t *testing.T) {
	u, s := withShop(t)
	id := strings.TrimSpace(u.run("fault", "add", "--method", "GET", "--path", "/mc/*", "--status", "503", "--delay", "5ms", "--count", "2"))
	s.Call(http.MethodGet, "/mc/apps", "").Want(http.StatusServiceUnavailable)
	holds(t, u.run("fault", "list"), "/mc/*", "1/2", "wait 5ms, then answer 503")
	u.run("fault", "remove", id)
	s.Call(http.MethodGet, "/mc/apps", "").Want(http.StatusOK)

	u.run("fault", "add", "--drop")
	u.run("fault", "clear")
	holds(t, u.run("fault", "list", "--json"), "[]")
	for line, want := range map[string]string{
		"fault add":              "--status, --drop or --delay",
		"fault add --status 200": "from 400 to 599",
		"fault remove":           "an argument is missing",
		"fault lsit":             "did you mean `list`",
		"fault region-down MARS": "region",
		"advance 10":             "with its unit",
	} {
		holds(t, u.fails(strings.Fields(line)...), want)
	}
}

func TestARegionAndAPodCanBeFailed(t *testing.T) {
	u, _ := withShop(t)
	killed := strings.TrimSpace(u.run("fault", "kill"))
	testkit.Eventually(t, "the pod to go", func() bool { return !slices.Contains(u.pods("shop"), killed) })
	u.run("wait")
	u.run("fault", "region-down", "de")
	holds(t, u.server.Call(http.MethodGet, "/_sim", "").Body, `"regionsDown":["DE"]`)
	u.run("fault", "region-up", "de")
	lacks(t, u.server.Call(http.MethodGet, "/_sim", "").Body, "regionsDown")
}

func TestAdvanceEndsAWaitOfThePlatform(t *testing.T) {
	t.Parallel()
	u := newUser(t, servertest.Sim(t, servertest.TimeScale(1)).Client)
	u.write("bunny.yaml", shop+"    probes: {readiness: {initialDelaySeconds: 500, tcpSocket: {request: {portNumber: 8080}}}}\n")
	up := u.start("", "up")
	testkit.Eventually(t, "both pods to start", func() bool { return strings.Count(up.stderr.String(), " Started ") == 2 })
	u.run("advance", "501s")
	up.ends(0)
}

func TestSinceLeavesOutWhatIsOlder(t *testing.T) {
	u, _ := withShop(t)
	first := u.pods("shop")[0]
	testkit.Eventually(t, "a log line", func() bool { return strings.Contains(u.run("logs", "--since", "1h"), first[:6]) })
	moment := time.Now().Format(time.RFC3339Nano)
	holds(t, u.start("", "logs", "--since", moment).ends(0), "No log lines.")
	u.run("fault", "kill", "--pod", first)
	u.run("wait")
	lacks(t, u.run("events", "shop", "--since", moment, "--pod", first), "Started")
	holds(t, u.run("events", "shop", "--since", moment), "Started")
	holds(t, u.fails("logs", "--since", "yesterday"), "a duration such as 10m")
}

func TestAnUpdateNamesAllThatItRemoves(t *testing.T) {
	t.Parallel()
	u := newUser(t, servertest.Sim(t, servertest.TimeScale(100)).Client)
	u.write("bunny.jsonc", `{"app": {"name": "shop", "regions": ["DE", "NY"], "containers": {"side": {"image": "redis"}, "web": {"image": "nginx",
		"command": ["run"], "volumes": [{"name": "pantry", "mount": "/data"}], "probes": {"liveness": {"type": "tcp"}},
		"endpoints": [{"name": "www", "type": "cdn", "ports": [{"container": 80}]}]}}}}`)
	u.run("up")
	lacks(t, u.start("", "up").ends(0), "Removed")
	u.write("bunny.jsonc", `{"app": {"name": "shop", "regions": ["DE"], "containers": {"web": {"image": "nginx"}}}}`)
	holds(t, u.start("", "up", "--delete-volumes").ends(0), "The update removes", "container side", "liveness probe", "endpoint www", "/data", "volume pantry")
}

func TestRollbackUndoesAnUpdateAndThenItself(t *testing.T) {
	u, _ := withShop(t)
	holds(t, u.fails("rollback"), "earlier")
	u.write("bunny.yaml", strings.Replace(shop, "1.10", "2.0", 1))
	u.run("up")
	u.visit(u.run("rollback")).Want(http.StatusOK)
	holds(t, u.run("describe"), "web  docker.io/acme/shop:1.10")
	u.run("rollback", "shop")
	holds(t, u.run("describe"), "web  docker.io/acme/shop:2.0")
}
