package recovery

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// Members of a container, and of an app.
const (
	readiness = `"probes": {"readiness": {"initialDelaySeconds": 1, "periodSeconds": 1, "timeoutSeconds": 10,
		"httpGet": {"request": {"path": "/healthz/ready", "portNumber": 8080}}}}`
	mount  = `"volumeMounts": [{"name": "data", "mountPath": "/data"}]`
	volume = `"volumes": [{"name": "data", "size": 1}]`
)

// instance is a data folder, and the latest process that served it.
type instance struct {
	*servertest.Process
	id, dir string
	env     []string

	t *testing.T
}

// newInstance starts a server on Docker, with these variables. It must leave no
// container or network when the test ends.
func newInstance(t *testing.T, env ...string) *instance {
	t.Helper()
	return newInstanceIn(t, t.TempDir(), env...)
}

func newInstanceIn(t *testing.T, dir string, env ...string) *instance {
	t.Helper()
	testimage.Require(t)
	in := &instance{dir: dir, env: env, t: t}
	store, err := state.Open(in.dir)
	testkit.Must(t, err)
	in.id = store.Instance()
	testkit.Must(t, store.Close())
	t.Cleanup(func() { servertest.CheckAndClear(t, in.id) })
	in.start()
	return in
}

func (in *instance) serveCommand() *exec.Cmd {
	command := servertest.Command(in.t, "serve", "--addr=127.0.0.1:0", "--tls-addr=127.0.0.1:0",
		"--pull=never", "--plan=unlimited", "--warm-pods=1", "--data-dir="+in.dir)
	command.Env = append(command.Env, in.env...)
	return command
}

func (in *instance) start() {
	in.t.Helper()
	in.Process = servertest.Launch(in.t, in.serveCommand())
}

func (in *instance) stop() {
	in.t.Helper()
	testkit.Must(in.t, in.Stop(syscall.SIGTERM))
}

func (in *instance) kill() { _ = in.Stop(os.Kill) }

// killAndWait kills a server of one pod once it has built its spare sandbox, and returns when the relay has noticed.
func (in *instance) killAndWait() {
	in.t.Helper()
	testkit.Eventually(in.t, "the spare sandbox", func() bool { return strings.Count(fmt.Sprint(in.inventory()), "running sandbox") == 2 })
	in.kill()
	testkit.Eventually(in.t, "the relay to go", func() bool { return len(in.objects("bunnysim.role=relay").Containers) == 0 })
}

func (in *instance) stateFile() string { return filepath.Join(in.dir, state.FileName) }

func (in *instance) objects(labels ...string) servertest.Objects {
	in.t.Helper()
	return servertest.DockerObjects(in.t, in.id, labels...)
}

func web(t *testing.T, members ...string) []string {
	t.Helper()
	return []string{servertest.ContainerJSON("web", testimage.App(t), append([]string{servertest.CDN, readiness}, members...)...)}
}

// deployKeeper returns the ID of an active app that has put a note into its volume.
func (in *instance) deployKeeper() string {
	in.t.Helper()
	app := in.Create(servertest.AppJSON(web(in.t, mount), volume))
	app.WaitStatus("active")
	app.Visit("POST", "/control?write=/data/note="+app.ID).Want(http.StatusNoContent)
	return app.ID
}

func (in *instance) wantNote(app string) {
	in.t.Helper()
	in.App(app).WaitStatus("active")
	if note := in.App(app).Visit("GET", "/files/data/note").Body; note != app {
		in.t.Errorf("the volume of %s holds %q", app, note)
	}
}

func (in *instance) wantRestarts(app string, want int) {
	in.t.Helper()
	if got := in.App(app).Overview().Pods()[0].Containers[0].NumberOfRestarts; got != want {
		in.t.Errorf("%s counts %d restarts, want %d", app, got, want)
	}
}

func (in *instance) version(app string) string {
	in.t.Helper()
	return servertest.JSON[struct{ Version string }](in.App(app).Visit("GET", "/").Want(http.StatusOK)).Version
}

// podLabel matches the containers of an app's first pod. A sandbox that was the spare has no label of the app.
func (in *instance) podLabel(app string) string {
	in.t.Helper()
	return "bunnysim.pod=" + in.App(app).Overview().Pods()[0].Name
}

// processes tells the processes of an app's pod from any that take their place.
func (in *instance) processes(app string) []string {
	in.t.Helper()
	var processes []string
	for _, listed := range in.objects(in.podLabel(app)).Containers {
		c, err := testimage.Docker(in.t).ContainerInspect(in.t.Context(), listed.ID)
		testkit.Must(in.t, err)
		processes = append(processes, fmt.Sprintf("%.12s %s as %d since %s", c.ID, c.State.Status, c.State.Pid, c.State.StartedAt))
	}
	slices.Sort(processes)
	return processes
}

func (in *instance) wantProcesses(app string, want []string) {
	in.t.Helper()
	if got := in.processes(app); len(got) == 0 || !slices.Equal(got, want) {
		in.t.Errorf("the containers of %s were %q and are now %q", app, want, got)
	}
}

func (in *instance) appIDs() (ids []string) {
	in.t.Helper()
	for _, app := range servertest.JSON[struct{ Items []struct{ ID string } }](in.Call("GET", "/mc/apps?limit=100", "").Want(http.StatusOK)).Items {
		ids = append(ids, app.ID)
	}
	return ids
}

// converge waits until all apps are active, no pod is stopping, and Docker holds just what they need, and at most one spare sandbox.
func (in *instance) converge(volumes int) {
	in.t.Helper()
	var want, got []string
	defer func() {
		if !slices.Equal(got, want) {
			in.t.Logf("Docker holds %q, want %q", got, want)
		}
	}()
	testkit.Eventually(in.t, "Docker to match the apps", func() bool {
		want = append(slices.Repeat([]string{"volume"}, volumes), "claim", "network", "running relay")
		for _, id := range in.appIDs() {
			for _, pod := range in.App(id).WaitStatus("active").Pods() {
				if pod.Status == "deleting" {
					return false
				}
				want = append(want, "running sandbox "+pod.Name, "running app "+pod.Name)
			}
		}
		slices.Sort(want)
		got = in.inventory()
		for _, c := range in.objects("bunnysim.role=sandbox").Containers {
			if spare := "running sandbox " + c.Labels["bunnysim.pod"]; c.Labels["bunnysim.app"] == "" && !slices.Contains(want, spare) {
				got = slices.DeleteFunc(got, func(object string) bool { return object == spare })
				break
			}
		}
		return slices.Equal(got, want)
	})
}

func (in *instance) inventory() (all []string) {
	in.t.Helper()
	objects := in.objects()
	for _, c := range objects.Containers {
		// On a busy machine one measuring of the volumes follows another, but each is short.
		if c.Labels["bunnysim.role"] == "task" && time.Since(time.Unix(c.Created, 0)) < time.Minute {
			continue
		}
		all = append(all, strings.TrimSpace(fmt.Sprint(c.State, " ", c.Labels["bunnysim.role"], " ", c.Labels["bunnysim.pod"])))
	}
	for name, count := range map[string]int{"network": len(objects.Networks), "volume": len(objects.Volumes), "claim": len(objects.Claims)} {
		all = append(all, slices.Repeat([]string{name}, count)...)
	}
	slices.Sort(all)
	return all
}

// wantOutput runs a command that must end with this code, and print all of these.
func wantOutput(t *testing.T, command *exec.Cmd, code int, parts ...string) {
	t.Helper()
	output, err := command.CombinedOutput()
	if _, ended := errors.AsType[*exec.ExitError](err); !ended {
		testkit.Must(t, err)
	}
	missing := slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(string(output), part) })
	if got := command.ProcessState.ExitCode(); got != code || len(missing) > 0 {
		t.Errorf("%q ended with %d, want %d; it should have printed %q in:\n%s", command.Args[1:], got, code, missing, output)
	}
}
