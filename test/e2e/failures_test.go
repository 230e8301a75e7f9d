package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// waitForCause waits until the app is not active, and both a pod and one of its containers say why.
func waitForCause(app servertest.App, reason, cause string) servertest.Overview {
	return app.Wait(reason+": "+cause, func(o servertest.Overview) bool {
		return o.Status != "active" && slices.ContainsFunc(o.Pods(), func(pod servertest.Pod) bool {
			return strings.Contains(pod.Message, cause) && slices.ContainsFunc(pod.Containers, func(c servertest.Container) bool {
				return c.Reason == reason && strings.Contains(c.Message, cause)
			})
		})
	})
}

// staysDown fails the test if the app is active at any look before its containers have been restarted so often.
func staysDown(t *testing.T, app servertest.App, restarts int) servertest.Overview {
	t.Helper()
	return app.Wait("more restarts", func(o servertest.Overview) bool {
		if o.Status == "active" {
			t.Fatalf("a broken app is active: %+v", o)
		}
		return restartsOf(o) >= restarts
	})
}

func wantRecovery(app servertest.App) {
	app.WaitStatus("active")
	servertest.JSON[report](app.Visit("GET", "/").Want(http.StatusOK))
}

func TestBrokenAppSaysWhyAndRecoversWhenMended(t *testing.T) {
	t.Parallel()
	// A first deploy has no deadline for the fast clock to cut short.
	s := servertest.Docker(t, servertest.TimeScale(20))
	create := func(t *testing.T, containers ...string) servertest.App {
		return servertest.NewClient(t, s.BaseURL).Create(servertest.AppJSON(containers))
	}

	t.Run("missing image", func(t *testing.T) {
		name := unusedName()
		app := create(t, servertest.ContainerJSON("web", workload.Image{Repository: name, Tag: "1"}, servertest.CDN, listening(8080)))
		waitForCause(app, "ImagePullBackOff", name+":1 is not on this machine")
		if page := app.Visit("GET", "/").Want(http.StatusServiceUnavailable).Body; !strings.Contains(page, name) {
			t.Errorf("the error page does not name the image: %s", page)
		}
		testimage.Variant(t, name+":1", testimage.Config{})
		wantRecovery(app)

		// The image can go only after its container.
		app.Call("DELETE", "", "").Want(http.StatusOK)
		testkit.Eventually(t, "its containers to go", func() bool { return appContainers(t, s, app) == 0 })
	})

	t.Run("port clash", func(t *testing.T) {
		app := create(t, web(t, s), servertest.ContainerJSON("twin", testApp(t, s)))
		waitForCause(app, "CrashLoopBackOff", "address already in use")
		twin := containerNamed(staysDown(t, app, 2), "twin")
		app.Call("PATCH", "/containers/"+twin.ID, "{"+servertest.Args("-http", "9000")+"}").Want(http.StatusOK)
		wantRecovery(app)
	})

	t.Run("wrong command", func(t *testing.T) {
		app := create(t, web(t, s, `"entryPoint": {"command": "/no/such/program"}`))
		staysDown(t, app, 2)
		waitForCause(app, "StartError", "/no/such/program")
		patchContainer(app, `"entryPoint": {"command": "/testapp"}`)
		wantRecovery(app)
	})

	t.Run("crash loop", func(t *testing.T) {
		app := create(t, web(t, s, servertest.Args("-log-stderr", "no database", "-exit", "3")))
		staysDown(t, app, 4)
		o := waitForCause(app, "CrashLoopBackOff", "exited with code 3, after writing: no database")
		if code := containerNamed(o, "web").ExitCode; code == nil || *code != 3 {
			t.Errorf("the exit code is not 3 in %+v", o)
		}
		if n := appContainers(t, s, app); n > 2 {
			t.Errorf("after 4 restarts Docker holds %d containers, want the sandbox and one run at most", n)
		}
		patchContainer(app, servertest.Args("-version", "mended"))
		wantRecovery(app)
	})
}

func TestOutOfMemoryKillIsReportedAsOne(t *testing.T) {
	t.Parallel()
	s := servertest.Docker(t, servertest.TimeScale(5))
	app := deploy(s, web(t, s, servertest.Args("-alloc", "256", "-listen-after", "1h"), listening(8080)))
	// The smallest limit of any plan is 4 GiB.
	editRevision(t, s, app, func(r *workload.Revision) { r.Template.Containers[0].Limits.MemoryBytes = 32 << 20 })

	o := waitForCause(app, "OOMKilled", "ran out of memory")
	if code := containerNamed(o, "web").ExitCode; code == nil || *code != 137 {
		t.Errorf("the exit code is not that of a kill in %+v", o)
	}
}
