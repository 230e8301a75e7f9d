// Package testimage gives tests images in the local Docker engine, with no base image and
// no registry: of the program in fixtures/testapp, and of Debian's. It is for tests only.
package testimage

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/docker/docker/client"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// callTimeout is generous because test machines are often loaded.
const callTimeout = 3 * time.Minute

type engine struct {
	*client.Client
	arch string
}

var connect = sync.OnceValues(func() (engine, error) {
	options := []client.Opt{client.FromEnv, client.WithAPIVersionNegotiation()}
	if os.Getenv(client.EnvOverrideHost) == "" {
		// Without the CLI there is no context, and the default socket is right.
		if host, err := exec.Command("docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}").Output(); err == nil {
			options = append(options, client.WithHost(strings.TrimSpace(string(host))))
		}
	}
	docker, err := client.NewClientWithOpts(options...)
	if err != nil {
		return engine{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	version, err := docker.ServerVersion(ctx)
	if err != nil {
		return engine{}, err
	}
	if version.Os != "linux" {
		return engine{}, fmt.Errorf("the engine runs %s containers, not Linux ones", version.Os)
	}
	return engine{Client: docker, arch: version.Arch}, nil
})

// Require skips the test if Docker cannot be reached. Under CI=true it fails instead.
func Require(t testing.TB) {
	t.Helper()
	reach(t)
}

// Docker returns a client of the engine, for a test to look behind bunnysim's
// back. It is shared: do not close it.
func Docker(t testing.TB) *client.Client {
	t.Helper()
	return reach(t).Client
}

func reach(t testing.TB) engine {
	t.Helper()
	testkit.Slow(t)
	docker, err := connect()
	if err != nil {
		testkit.Missing(t, "Docker: %v", err)
	}
	return docker
}
