package compose

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/network"

	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const root = "../.."

// project is a copy of the real files, under a name and on ports of its own.
type project struct {
	name, dir string
	// port is the server's on the host. The sibling has the next one, and Anycast the two after that.
	port    int
	command []string

	t *testing.T
}

// newProject adds a service "sibling", which runs the test app.
func newProject(t *testing.T) project {
	p := project{name: "test" + workload.RandomID(workload.LowerAlphanumeric, 10), dir: t.TempDir(), command: findCompose(t), t: t}
	for _, name := range []string{"Dockerfile", ".dockerignore", "docker-compose.yml", "LICENSE"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		testkit.Must(t, err)
		testkit.Must(t, os.WriteFile(filepath.Join(p.dir, name), text, 0o644))
	}
	version, err := testimage.Docker(t).ServerVersion(t.Context())
	testkit.Must(t, err)
	for name, pkg := range map[string]string{"bunnysim": "./cmd/bunnysim", "bunnysim-agent-linux-" + version.Arch: "./internal/runtime/agent/bunnysim-agent"} {
		build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(p.dir, "bin", name), pkg)
		build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+version.Arch, "GOFLAGS=-mod=readonly")
		run(t, build)
	}
	p.port = freePorts(4)
	sibling := fmt.Sprintf("services:\n  sibling:\n    image: %s\n    ports: ['127.0.0.1:%d:8080']\n",
		strings.TrimPrefix(testimage.App(t).String(), "docker.io/"), p.port+1)
	testkit.Must(t, os.WriteFile(filepath.Join(p.dir, "docker-compose.override.yml"), []byte(sibling), 0o644))
	return p
}

func findCompose(t *testing.T) []string {
	testimage.Require(t)
	for _, command := range [][]string{{"docker", "compose"}, {"docker-compose"}} {
		if exec.Command(command[0], append(command[1:], "version")...).Run() == nil {
			return command
		}
	}
	testkit.Missing(t, "Docker Compose")
	return nil
}

// freePorts returns the first of n free ports, below those that the system hands out by itself.
func freePorts(n int) int {
	for first, found := 0, 0; ; {
		if found == 0 {
			first = 20000 + rand.IntN(8000)
		}
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", first+found))
		if found++; err != nil || listener.Close() != nil {
			found = 0
		}
		if found == n {
			return first
		}
	}
}

func (p project) compose(args ...string) string {
	p.t.Helper()
	command := exec.Command(p.command[0], slices.Concat(p.command[1:], []string{"-p", p.name}, args)...)
	command.Dir = p.dir
	command.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BUNNYSIM_") }),
		"BUNNYSIM_STAGE=prebuilt", "BUNNYSIM_PULL=never", "COMPOSE_HTTP_TIMEOUT=300",
		fmt.Sprint("BUNNYSIM_PORT=", p.port), fmt.Sprintf("BUNNYSIM_ANYCAST_PORTS=%d-%d", p.port+2, p.port+3))
	return run(p.t, command)
}

// up returns the server's container once its health check has passed.
func (p project) up() (server container.InspectResponse) {
	p.t.Helper()
	p.compose("up", "-d")
	id := strings.TrimSpace(p.compose("ps", "-q", "bunnysim"))
	testkit.Eventually(p.t, "the container to be healthy", func() bool {
		var err error
		server, err = testimage.Docker(p.t).ContainerInspect(p.t.Context(), id)
		testkit.Must(p.t, err)
		return server.State.Health.Status == container.Healthy
	})
	return server
}

// instance reads the server's ID from the pods' network, which it has joined.
func (p project) instance(server container.InspectResponse) (id string) {
	for _, joined := range server.NetworkSettings.Networks {
		found, err := testimage.Docker(p.t).NetworkInspect(p.t.Context(), joined.NetworkID, network.InspectOptions{})
		testkit.Must(p.t, err)
		id = cmp.Or(id, found.Labels[docker.LabelInstance])
	}
	if id == "" {
		p.t.Fatal("the server is not on the pods' network")
	}
	return id
}

func (p project) wantNothingLeft(instance string) {
	p.t.Helper()
	engine, ours := testimage.Docker(p.t), filters.NewArgs(filters.Arg("label", "com.docker.compose.project="+p.name))
	containers, err := engine.ContainerList(p.t.Context(), container.ListOptions{All: true, Filters: ours})
	testkit.Must(p.t, err)
	networks, err := engine.NetworkList(p.t.Context(), network.ListOptions{Filters: ours})
	testkit.Must(p.t, err)
	if pods := servertest.DockerObjects(p.t, instance); len(containers)+len(networks)+len(pods.Containers)+len(pods.Networks) > 0 {
		p.t.Errorf("left behind: %v %v %v %v", containers, networks, pods.Containers, pods.Networks)
	}
}

// run returns a command's standard output.
func run(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", command.Args, err, output, &stderr)
	}
	return string(output)
}
