package docker_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/mount"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Pods are slow to make, so these rules share one.
func TestContainers(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	for _, rule := range []struct {
		name string
		test func(*testing.T, rig)
	}{
		{"SettingsReachTheProcess", settingsReachTheProcess},
		{"ACommandDropsTheImagesArguments", commandDropsArguments},
		{"NothingOfTheHostIsGiven", nothingOfTheHost},
		{"StopKillsAfterTheGrace", stopKills},
		{"ABadCommandIsToldInPlainWords", badCommand},
		{"ALongLineIsCutAndTheNextIsWhole", longLine},
		{"ExecPassesInputOutputAndTheExitCode", execPasses},
		{"TheAgentsImageRunsTheDemo", agentRunsDemo},
	} {
		t.Run(rule.name, func(t *testing.T) { rule.test(t, r) })
	}
}

func settingsReachTheProcess(t *testing.T, r rig) {
	r.serve(t, workload.Container{Args: []string{"one", "two words"}, WorkDir: "/tmp", Env: []workload.EnvVar{{Name: "TEXT", Value: "a=b\nü"}}})
	got := r.report(t)
	if got.Hostname != r.pod.ID || got.WorkDir != "/tmp" || got.Env["TEXT"] != "a=b\nü" || !slices.Equal(got.Args, []string{"one", "two words"}) {
		t.Errorf("the app reports %+v", got)
	}
	name := "host.docker.internal"
	if got.Env["container"] == "podman" {
		name = "host.containers.internal"
	}
	if hosts := r.get(t, "/files/etc/hosts"); !strings.Contains(hosts, name) {
		t.Errorf("/etc/hosts is %q", hosts)
	}
}

func commandDropsArguments(t *testing.T, r rig) {
	image := variant(t, testimage.Config{Cmd: []string{"default"}})
	r.serve(t, workload.Container{Image: image, Command: []string{}})
	if args := r.report(t).Args; !slices.Equal(args, []string{"default"}) {
		t.Errorf("without a command the arguments are %q", args)
	}
	r.serve(t, workload.Container{Image: image, Command: []string{testimage.Entrypoint}})
	if args := r.report(t).Args; len(args) > 0 {
		t.Errorf("with a command the arguments are %q", args)
	}
	r.start(t, workload.Container{}) // Lets the variant go.
}

func nothingOfTheHost(t *testing.T, r rig) {
	// A volume's id that looks like a path must not become a bind mount.
	m := workload.Mount{Volume: t.TempDir(), Path: "/data"}
	t.Cleanup(func() {
		testkit.Must(t, r.RemovePod(context.Background(), r.pod.ID))
		testkit.Must(t, r.RemoveVolume(context.Background(), m.Volume))
	})
	r.start(t, workload.Container{Name: "app", Mounts: []workload.Mount{m}})
	all := r.containers(t, "")
	if len(all) < 2 {
		t.Fatalf("found %d containers", len(all))
	}
	for _, summary := range all {
		c, err := testimage.Docker(t).ContainerInspect(t.Context(), summary.ID)
		testkit.Must(t, err)
		host := c.HostConfig
		// The sandbox runs nothing of the user's, and blocks ports.
		if c.Config.Labels[docker.LabelRole] == docker.RoleSandbox {
			host.CapAdd = slices.DeleteFunc(host.CapAdd, func(name string) bool { return strings.HasSuffix(name, "NET_ADMIN") })
		}
		if host.Privileged || len(host.CapAdd)+len(host.Devices)+len(host.PortBindings) > 0 ||
			host.NetworkMode == "host" || host.PidMode.IsHost() || host.IpcMode.IsHost() {
			t.Errorf("%s has %+v", c.Name, host)
		}
		for _, point := range c.Mounts {
			if point.Type != mount.TypeVolume {
				t.Errorf("%s mounts %+v", c.Name, point)
			}
		}
		if c.Config.Labels[docker.LabelRole] == docker.RoleApp && !slices.Equal(c.Config.Healthcheck.Test, []string{"NONE"}) {
			t.Errorf("%s has the health check %q", c.Name, c.Config.Healthcheck.Test)
		}
	}
}

func stopKills(t *testing.T, r rig) {
	run := r.serve(t, workload.Container{Args: []string{"-sigterm=ignore"}})
	testkit.Must(t, r.Stop(t.Context(), r.pod.ID, "app", 300*time.Millisecond))
	pod, err := r.Pod(t.Context(), r.pod.ID)
	testkit.Must(t, err)
	if got, want := pod.Containers["app"], (runtime.Run{ID: run.ID, ExitCode: 137}); got != want {
		t.Errorf("the run is %+v, want %+v", got, want)
	}
}

func badCommand(t *testing.T, r rig) {
	image, err := r.Image(t.Context(), testimage.App(t))
	testkit.Must(t, err)
	_, err = r.Start(t.Context(), r.pod, runtime.ContainerConfig{Container: workload.Container{Name: "typo", Command: []string{"/serve"}}, ImageID: image.ID})
	if err == nil || !strings.Contains(err.Error(), "/serve") || strings.Contains(err.Error(), "runc") {
		t.Errorf("Start returned %v", err)
	}
}

func longLine(t *testing.T, r rig) {
	// Docker splits both lines into pieces.
	medium, long := strings.Repeat("m", 40_000), strings.Repeat("l", 300_000)
	run := r.serve(t, workload.Container{})
	_, err := r.request(t.Context(), http.MethodPut, "/files/tmp/text", long+"\n"+medium+"\r\n\nend\n")
	testkit.Must(t, err)
	_, err = r.request(t.Context(), http.MethodPost, "/control?read=/tmp/text", "")
	testkit.Must(t, err)
	testkit.Must(t, r.Stop(t.Context(), r.pod.ID, "app", testkit.Timeout))

	var lines []string
	testkit.Must(t, r.Logs(t.Context(), run.ID, func(line runtime.LogLine) { lines = append(lines, line.Text) }))
	want := []string{long[:64<<10], medium, "", "end"}
	if i := slices.Index(lines, want[0]); i < 0 || !slices.Equal(lines[i:min(len(lines), i+4)], want) {
		t.Errorf("the lines begin %.20q", lines)
	}
}

func execPasses(t *testing.T, r rig) {
	run := r.serve(t, workload.Container{})
	var stdout, stderr strings.Builder
	code, err := r.Exec(t.Context(), run.ID, runtime.Command{
		Args:  []string{testimage.Entrypoint, "-read", "-", "-exit", "7"},
		Stdin: strings.NewReader("typed"), Stdout: &stdout, Stderr: &stderr,
	})
	if err != nil || code != 7 || stdout.String() != "typed" || !strings.Contains(stderr.String(), "code 7") {
		t.Errorf("Exec returned %d, %v, with %q and %q", code, err, &stdout, &stderr)
	}
	var terminal strings.Builder
	code, err = r.Exec(t.Context(), run.ID, runtime.Command{Args: []string{testimage.Entrypoint, "-exit", "2"}, Stdout: &terminal, TTY: true})
	if err != nil || code != 2 || !strings.HasSuffix(terminal.String(), "code 2\r\n") {
		t.Errorf("on a terminal Exec returned %d, %v, with %q", code, err, &terminal)
	}
}

func agentRunsDemo(t *testing.T, r rig) {
	image, err := r.AgentImage(t.Context())
	testkit.Must(t, err)
	r.start(t, workload.Container{Image: image, Args: []string{"demo"}})
	r.await(t, "/page.css", "{")
}

func TestAVolumeIsWritableByAllAndKept(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	image := variant(t, testimage.Config{User: "1000:1000", Volumes: []string{"/cache"}})
	data := r.mount(t, "/data")
	run := r.serve(t, workload.Container{Image: image, Mounts: []workload.Mount{data}})
	if uid := r.report(t).UID; uid != 1000 {
		t.Fatalf("the app runs as %d", uid)
	}
	_, err := r.request(t.Context(), http.MethodPut, "/files/data/note", "12345")
	testkit.Must(t, err)
	if usage, err := r.VolumeUsage(t.Context(), []string{data.Volume}); err != nil || usage[data.Volume] != 5 {
		t.Errorf("VolumeUsage returned %v, %v; want 5 bytes", usage, err)
	}
	first, err := testimage.Docker(t).ContainerInspect(t.Context(), run.ID)
	testkit.Must(t, err)

	testkit.Must(t, r.RemovePod(t.Context(), r.pod.ID))
	if len(first.Mounts) != 2 {
		t.Fatalf("the mounts were %+v", first.Mounts)
	}
	for _, point := range first.Mounts {
		_, err := testimage.Docker(t).VolumeInspect(t.Context(), point.Name)
		if anonymous := point.Destination == "/cache"; cerrdefs.IsNotFound(err) != anonymous {
			t.Errorf("after the pod, looking for the volume at %s gives %v", point.Destination, err)
		}
	}

	data.ReadOnly = true
	r.serve(t, workload.Container{Mounts: []workload.Mount{data}})
	if got := r.get(t, "/files/data/note"); got != "12345" {
		t.Errorf("the next pod reads %q", got)
	}
	if _, err := r.request(t.Context(), http.MethodPut, "/files/data/note", "x"); err == nil {
		t.Error("a read-only mount took a write")
	}
}
