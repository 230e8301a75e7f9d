package docker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestAPodOfTwoContainersRunsUnderGVisor(t *testing.T) {
	t.Parallel()
	testkit.Slow(t)
	host := testimage.IsolatedDocker(t, fmt.Sprintf(`"runsc": {"path": %q, "runtimeArgs": ["--network=host"]}`, testkit.Program(t, "runsc")))
	r := newRig(t, docker.Config{Host: host, OCIRuntime: "runsc"})
	if got := testkit.Value(r.OCIRuntimes(t.Context()))(t)["runsc"]; !slices.Equal(got.Args, []string{"--network=host"}) {
		t.Errorf("doctor would see the runtime %+v", got)
	}
	r.serveEndpoints("our", 28669)
	r.pod.BlockedPorts = []int{25}
	app := workload.Image{Repository: "registry.example/app", Digest: r.loadApp(t, new(0)).ID}
	sidecar := workload.Container{Name: "sidecar", Image: app, Args: []string{"-http=9000", "-bind=127.0.0.1", "-version=sidecar"}}
	r.start(t, sidecar)
	run := r.serve(t, workload.Container{Image: app, Mounts: []workload.Mount{r.mount(t, "/data")}})

	// gVisor claims this one version, whatever the machine's is.
	if kernel := r.get(t, "/files/proc/version"); !strings.Contains(kernel, "Sun Jan 10 15:06:54 PST 2016") {
		t.Errorf("the app's kernel is %q", kernel)
	}
	r.await(t, "/fetch?url=http://localhost:9000/", "sidecar")
	r.await(t, "/fetch?url=http://our-peer/", "our: pod1")
	sidecar.Args[2] = "-version=restarted"
	r.start(t, sidecar)
	r.await(t, "/fetch?url=http://localhost:9000/", "restarted")

	if _, err := r.request(t.Context(), "GET", "/fetch?url=http://our-peer:25/", ""); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("a call to a blocked port gives %v", err)
	}
	if got := testkit.Value(r.Sockets(t.Context(), r.pod.ID))(t); len(got.Listening) != 2 {
		t.Errorf("the sockets are %v", got)
	}
	testkit.Value(r.request(t.Context(), "PUT", "/files/tmp/lost", "text"))(t)
	testkit.Value(r.request(t.Context(), "PUT", "/files/data/kept", "text"))(t)
	written := testkit.Value(r.Written(t.Context(), run.ID))(t)
	if !slices.EqualFunc(written.Files, []string{"/tmp/lost"}, func(file runtime.WrittenFile, path string) bool { return file.Path == path }) {
		t.Errorf("the app has written %+v", written)
	}
	testkit.Must(t, r.Stop(t.Context(), r.pod.ID, "app", testkit.Timeout))
	if ended := testkit.Value(r.Pod(t.Context(), r.pod.ID))(t).Containers["app"]; ended.Running || ended.ExitCode != 0 {
		t.Errorf("after SIGTERM the app is %+v", ended)
	}
}

func TestAnUnknownOCIRuntimePointsToDoctor(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{OCIRuntime: "missing"})
	testkit.Value(r.CreatePod(t.Context(), r.pod))(t)
	image := testkit.Value(r.Image(t.Context(), testimage.App(t)))(t)
	if _, err := r.Start(t.Context(), r.pod, runtime.ContainerConfig{ImageID: image.ID}); err == nil || !strings.Contains(err.Error(), "bunnysim doctor") {
		t.Errorf("Start returned %v", err)
	}
}
