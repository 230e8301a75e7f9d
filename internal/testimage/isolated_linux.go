package testimage

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/docker/docker/client"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// IsolatedDocker runs a dockerd whose containers have no way out, and returns its address. It has a
// network, processes, mounts and folders of its own, so all of it ends with the test. Runtimes is
// the members of that setting in its daemon.json, and may be empty.
func IsolatedDocker(t testing.TB, runtimes string) (host string) {
	testkit.Slow(t)
	unshare, dockerd := testkit.Program(t, "unshare"), testkit.Program(t, "dockerd")
	if os.Getuid() != 0 {
		testkit.Missing(t, "root, to start a second dockerd")
	}
	dir := testkit.Value(os.MkdirTemp("", "dockerd"))(t) //nolint:usetesting // The path of a socket must be short.
	t.Cleanup(func() { testkit.Must(t, os.RemoveAll(dir)) })
	host = "unix://" + filepath.Join(dir, "docker.sock")
	settings := fmt.Sprintf(`{"hosts": [%q], "data-root": %q, "storage-driver": "vfs", "iptables": false, "runtimes": {%s}}`,
		host, filepath.Join(dir, "data"), runtimes)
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
	docker := testkit.Value(client.NewClientWithOpts(client.WithHost(host)))(t)
	defer docker.Close()
	testkit.Eventually(t, "dockerd answers", func() bool {
		_, err := docker.Ping(t.Context())
		return err == nil
	})
	return host
}
