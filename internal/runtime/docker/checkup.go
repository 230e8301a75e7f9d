package docker

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/docker/docker/api/types/versions"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// oldestAPI is that of Docker 20.10, which brought host-gateway and one-shot stats.
const oldestAPI = "1.41"

// Version describes the daemon, and fails if it is too old.
func (r *Runtime) Version(ctx context.Context) (text string, err error) {
	err = r.ask(ctx, func(_ context.Context, d *daemon) error {
		text = fmt.Sprintf("%s on linux/%s, API %s", d.info.ServerVersion, d.arch, d.ClientVersion())
		if versions.LessThan(d.ClientVersion(), oldestAPI) {
			return fmt.Errorf("the engine is %s, and bunnysim needs API %s", text, oldestAPI)
		}
		return nil
	})
	return text, err
}

// TryPod starts an empty pod, reaches it, and reports whether that took the relay. Close removes it.
func (r *Runtime) TryPod(ctx context.Context) (relayed bool, err error) {
	const pod = "trial"
	if err := r.claim(ctx); err != nil {
		return false, err
	}
	if _, err := r.CreatePod(ctx, runtime.PodConfig{ID: pod}); err != nil {
		return false, err
	}
	relayed = r.bridge.Relayed(pod)
	conn, err := r.Dial(ctx, pod, "tcp", 1)
	switch {
	case err == nil:
		conn.Close()
		return relayed, errors.New("something other than the pod answers at its address")
	case errors.Is(err, syscall.ECONNREFUSED):
		return relayed, nil
	}
	return relayed, err
}

// OCIRuntime is a program that Docker can run containers with.
type OCIRuntime struct {
	Path string
	Args []string
}

// OCIRuntimes returns those that Docker has, by their names.
func (r *Runtime) OCIRuntimes(ctx context.Context) (map[string]OCIRuntime, error) {
	runtimes := map[string]OCIRuntime{}
	err := r.ask(ctx, func(_ context.Context, d *daemon) error {
		for name, found := range d.info.Runtimes {
			runtimes[name] = OCIRuntime{found.Path, found.Args}
		}
		return nil
	})
	return runtimes, err
}

// NoCgroups says what is missing where HasCgroups is false.
const NoCgroups = "Docker has no cgroups, so CPU and memory are neither limited nor measured, and apps do not scale with CPU use"

// HasCgroups reports whether Docker, which has answered, can limit and measure containers.
func (r *Runtime) HasCgroups() bool {
	d := r.daemon.Load()
	return d != nil && d.hasCgroups()
}
