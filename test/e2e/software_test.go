package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func environment(pairs ...string) string {
	var variables []string
	for pair := range slices.Chunk(pairs, 2) {
		variables = append(variables, fmt.Sprintf(`{"name": %q, "value": %q}`, pair[0], pair[1]))
	}
	return `"environmentVariables": [` + strings.Join(variables, ",") + `]`
}

func mountAt(path string) string {
	return fmt.Sprintf(`"volumeMounts": [{"name": "data", "mountPath": %q}]`, path)
}

func exposed(t *testing.T, port int) string {
	return anycast(fmt.Sprintf(`{"containerPort": %d, "exposedPort": %d}`, port, freePort(t)))
}

func cdnOn(port int) string { return strings.Replace(servertest.CDN, "8080", strconv.Itoa(port), 1) }

const postgresVolume = "/var/lib/postgresql/data"

// Each is set up as bunny.net's guide says: with no probe.
func TestCommonSoftwareRaisesNoErrorFromItsStartToItsStop(t *testing.T) {
	t.Parallel()
	s := servertest.Docker(t)
	for _, c := range []struct {
		software testimage.Software
		port     int
		members  []string
		volumes  string
	}{
		{testimage.Nginx, 80, []string{cdnOn(80)}, `"volumes": []`},
		{testimage.Redis, 6379, []string{exposed(t, 6379), mountAt("/data")}, dataVolume},
		{testimage.Postgres, 5432, []string{exposed(t, 5432), mountAt(postgresVolume), environment("POSTGRES_PASSWORD", "made-up", "PGDATA", postgresVolume+"/pgdata")}, dataVolume},
	} {
		t.Run(string(c.software), func(t *testing.T) {
			t.Parallel()
			container := servertest.ContainerJSON("main", testimage.Debian(t, c.software, testimage.Config{}), c.members...)
			app := servertest.NewClient(t, s.BaseURL).Create(appOf(container, c.volumes))
			for _, action := range []string{"/restart", "/undeploy"} {
				pod := podNames(settledAt(app, 1))[0]
				testkit.Eventually(t, "its port to open", func() bool {
					conn, err := s.Runtime.Dial(t.Context(), pod, "tcp", c.port)
					return err == nil && conn.Close() == nil
				})
				app.Call("POST", action, "").Want(http.StatusOK)
			}
			app.Wait("its pod to go", func(o servertest.Overview) bool { return len(o.Pods()) == 0 })
			for _, event := range eventsOf(s, app) {
				if event.Finding.Severity == "error" || event.Finding.Code == workload.FindingDataOutsideVolume || event.Reason == "Exited" {
					t.Errorf("got the event %+v", event)
				}
			}
		})
	}
}

type event struct {
	Reason, Message string
	Finding         finding
}

func eventsOf(s *servertest.Server, app servertest.App) []event {
	return servertest.JSON[struct{ Items []event }](s.Call("GET", "/_sim/events?app="+app.ID, "").Want(http.StatusOK)).Items
}

func TestPostgresOnAVolumesRootFailsUnlessLimitsAreLenient(t *testing.T) {
	t.Parallel()
	postgres := appOf(servertest.ContainerJSON("db", testimage.Debian(t, testimage.Postgres, testimage.Config{}),
		mountAt(postgresVolume), environment("POSTGRES_PASSWORD", "made-up"), listening(5432)), dataVolume)
	waitForCause(servertest.Docker(t).Create(postgres), "CrashLoopBackOff", "exists but is not empty")
	servertest.Docker(t, func(c *server.Config) { c.Lenient = workload.Lenient{"limits"} }).Create(postgres).WaitStatus("active")
}

func TestPodIsEvictedForWritingOverTenGibibytes(t *testing.T) {
	t.Parallel()
	s := servertest.Docker(t)
	app := deploy(s, web(t, s, listening(8080)))
	control(t, s, podNames(app.WaitStatus("active"))[0], 8080, "grow=/file=10750")
	testkit.Eventually(t, "the eviction", func() bool {
		s.Clock.Advance(time.Second)
		return strings.Contains(s.Log(), "was evicted for writing 10.75 GB")
	})
	app.Wait("a restart", func(o servertest.Overview) bool { return o.Status == "active" && restartsOf(o) == 1 })
	app.Visit("GET", "/files/file").Want(http.StatusNotFound)
}

// These are mistakes that new users make with Node.
func TestNodeAppIsToldWhatIsWrongWithIt(t *testing.T) {
	t.Parallel()
	image := testimage.Debian(t, testimage.Node, testimage.Config{})
	s := servertest.Docker(t, servertest.TimeScale(60))
	const check = `{"httpGet": {"request": {"path": "/", "portNumber": 3000}}}`
	const readiness = `"probes": {"readiness": ` + check + `}`
	const exitsOnSigterm = `process.on('SIGTERM', () => process.exit());`
	create := func(t *testing.T, script, member string, appMembers ...string) servertest.App {
		t.Parallel()
		container := servertest.ContainerJSON("web", image, servertest.Args("node", "-e", script), member)
		return servertest.NewClient(t, s.BaseURL).Create(appOf(container, appMembers...))
	}

	t.Run("the error's own line", func(t *testing.T) {
		app := create(t, `const e = new Error('THE '+'REAL CAUSE'); for (let i = 0; i < 18; i++) e['p'+i] = undefined; throw e`, readiness)
		app.Wait("the cause", func(o servertest.Overview) bool {
			return strings.Contains(containerNamed(o, "web").Message, "after writing: Error: THE REAL CAUSE")
		})
	})
	t.Run("the body of a failed probe", func(t *testing.T) {
		app := create(t, exitsOnSigterm+`require('http').createServer((q, r) => { r.statusCode = 503; r.end('relation users does not exist') }).listen(3000)`, readiness)
		waitForCause(app, "NotReady", "answered 503: relation users does not exist")
	})
	t.Run("a slow start on a fast clock", func(t *testing.T) {
		app := create(t, exitsOnSigterm+`setTimeout(() => require('http').createServer((q, r) => r.end()).listen(3000), 3000)`,
			`"probes": {"readiness": `+check+`, "liveness": `+check+`}`)
		if o := app.WaitStatus("active"); restartsOf(o) > 0 {
			t.Errorf("it was restarted: %+v", o)
		}
	})
	t.Run("no handler for SIGTERM", func(t *testing.T) {
		app := create(t, `require('http').createServer((q, r) => r.end()).listen(3000)`, readiness, `"terminationGracePeriodSeconds": 5`)
		app.WaitStatus("active")
		app.Call("POST", "/undeploy", "").Want(http.StatusOK)
		waitForFinding(t, s, app, workload.FindingSigtermIgnored, "5s after SIGTERM")
		for _, want := range []string{"web ignores SIGTERM", "killed, as it had ignored SIGTERM"} {
			if !slices.ContainsFunc(eventsOf(s, app), func(e event) bool { return strings.Contains(e.Message, want) }) {
				t.Errorf("no event says %q: %+v", want, eventsOf(s, app))
			}
		}
	})
}
