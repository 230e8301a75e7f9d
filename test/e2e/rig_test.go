package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// listening is a container's member for a readiness probe of a port, so that `active` means that it is open.
func listening(port int) string {
	return `"probes": {"readiness": ` + probeJSON(tcpCheck(port), 3) + `}`
}

// probeJSON is a probe that checks each second, and that a busy machine does not time out.
func probeJSON(check string, failureThreshold int) string {
	return fmt.Sprintf(`{"initialDelaySeconds": 1, "periodSeconds": 1, "timeoutSeconds": 60, "failureThreshold": %d, %s}`, failureThreshold, check)
}

func tcpCheck(port int) string {
	return fmt.Sprintf(`"tcpSocket": {"request": {"portNumber": %d}}`, port)
}

func podCount(n int) string { return fmt.Sprintf(`"autoScaling": {"min": %d, "max": %[1]d}`, n) }

// throughRelay makes a server reach its pods as it does on Docker Desktop.
func throughRelay(c *server.Config) { c.Dial = "relay" }

// unusedName returns an image's name that no other test has.
func unusedName() string { return "bunnysim/e2e-" + workload.RandomID(workload.LowerAlphanumeric, 8) }

// within returns an app whose calls fail the subtest t, and not its parent.
func within(t *testing.T, s *servertest.Server, app servertest.App) servertest.App {
	return servertest.NewClient(t, s.BaseURL).App(app.ID)
}

// patchContainer changes members of the container that has the app's first endpoint.
func patchContainer(app servertest.App, members ...string) {
	app.Call("PATCH", "/containers/"+app.Endpoints()[0].ContainerID, "{"+strings.Join(members, ",")+"}").Want(http.StatusOK)
}

// scaleTo returns once the app has just n pods, all ready.
func scaleTo(app servertest.App, n int) servertest.Overview {
	app.Call("PATCH", "", "{"+podCount(n)+"}").Want(http.StatusOK)
	return settledAt(app, n)
}

func settledAt(app servertest.App, pods int) servertest.Overview {
	return app.Wait(fmt.Sprintf("just %d ready pods", pods), func(o servertest.Overview) bool {
		return o.Status == "active" && len(o.Pods()) == pods
	})
}

// containerNamed returns the container of this name in the newest pod.
func containerNamed(o servertest.Overview, name string) (found servertest.Container) {
	for _, pod := range o.Pods() {
		for _, c := range pod.Containers {
			if c.Name == name {
				found = c
			}
		}
	}
	return found
}

func restartsOf(o servertest.Overview) (restarts int) {
	for _, pod := range o.Pods() {
		for _, c := range pod.Containers {
			restarts += c.NumberOfRestarts
		}
	}
	return restarts
}

// tryControl asks the test app on a port of a pod for actions. It goes round the edge, which leads to ready pods only.
func tryControl(t *testing.T, s *servertest.Server, pod string, port int, actions string) bool {
	t.Helper()
	client := http.Client{Timeout: testkit.Timeout, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return s.Runtime.Dial(ctx, pod, network, port)
		},
	}}
	response, err := client.Post("http://localhost/control?"+actions, "", nil)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		t.Fatalf("the test app answered %s to %s", response.Status, actions)
	}
	return true
}

func control(t *testing.T, s *servertest.Server, pod string, port int, actions string) {
	t.Helper()
	testkit.Eventually(t, "the test app to take "+actions, func() bool { return tryControl(t, s, pod, port, actions) })
}

// editRevision stores what the vendor's API has no field for. The app's next change through the API undoes it.
func editRevision(t *testing.T, s *servertest.Server, app servertest.App, edit func(*workload.Revision)) {
	t.Helper()
	testkit.Must(t, s.Store.Update(state.DefaultAccount, func(tx *state.Tx) error {
		spec, err := state.Workloads.Get(tx, app.ID)
		if err != nil {
			return err
		}
		edit(&spec.Revisions[0])
		return state.Workloads.Put(tx, app.ID, spec)
	}))
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
