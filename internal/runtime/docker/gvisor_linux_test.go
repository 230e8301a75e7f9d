package docker_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// startDaemon runs a dockerd that has runsc, and returns its address. It has a
// network, processes, mounts and folders of its own, so all of it ends with the test.
func startDaemon(t *testing.T) (host string) {
	testkit.Slow(t)
	unshare, dockerd, runsc := testkit.Program(t, "unshare"), testkit.Program(t, "dockerd"), testkit.Program(t, "runsc")
	if os.Getuid() != 0 {
		testkit.Missing(t, "root, to start a second dockerd")
	}
	dir := testkit.Value(os.MkdirTemp("", "gvisor"))(t) //nolint:usetesting // The path of a socket must be short.
	t.Cleanup(func() { testkit.Must(t, os.RemoveAll(dir)) })
	host = "unix://" + filepath.Join(dir, "docker.sock")
	settings := fmt.Sprintf(`{"hosts": [%q], "data-root": %q, "storage-driver": "vfs", "iptables": false,
		"runtimes": {"runsc": {"path": %q, "runtimeArgs": ["--network=host"]}}}`, host, filepath.Join(dir, "data"), runsc)
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "daemon.json"), []byte(settings), 0o600))

	log := testkit.Value(os.Create(filepath.Join(dir, "log")))(t)
	defer log.Close()
	daemon := exec.Command(unshare, "--net", "--pid", "--mount-proc", "--kill-child",
		"sh", "-ec", `mount -t tmpfs tmpfs /run; "$0" --config-file daemon.json & wait`, dockerd)
	daemon.Dir, daemon.Stdout, daemon.Stderr, daemon.SysProcAttr = dir, log, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	testkit.Must(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("dockerd ended with:\n%s", text[max(0, len(text)-2000):])
		}
	})
	probe := testkit.Value(docker.New(docker.Config{Instance: "probe", Host: host}))(t)
	defer probe.Close(context.Background())
	testkit.Eventually(t, "dockerd answers", func() bool { return probe.Ping(t.Context()) == nil })
	return host
}

func TestAPodOfTwoContainersRunsUnderGVisor(t *testing.T) {
	t.Parallel()
	host := startDaemon(t)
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
