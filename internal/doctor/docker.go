package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/server"
)

// checkDocker stops at the first fault, since each step needs the one before.
func (d *doctor) checkDocker(ctx context.Context) {
	location, findErr := docker.Find("")
	engine, err := visitDocker()
	if err := errors.Join(findErr, err); err != nil {
		d.fault("engine", err, "Choose an engine with `docker context use`, or set DOCKER_HOST.")
		return
	}
	where := fmt.Sprintf("%s (from %s)", location.Host, location.Source)
	if err := engine.Ping(ctx); err != nil {
		advice := "Start Docker, or set DOCKER_HOST to where it listens. `bunnysim serve --runtime sim` needs no Docker."
		if strings.Contains(err.Error(), "permission denied") {
			advice = "Add your user to the group that owns the socket, usually docker, and log in again."
		}
		d.fault("engine", fmt.Errorf("%s: %w", where, err), advice)
		return
	}
	d.ok("engine", where+" answers")

	version, err := engine.Version(ctx)
	if err != nil {
		d.fault("version", err, "Upgrade to Docker 20.10 or later.")
		return
	}
	d.ok("version", version)
	if !engine.HasCgroups() {
		d.warn("cgroups", docker.NoCgroups, "Rootless Docker needs cgroup v2 and systemd for that.")
	}
	d.checkGVisor(ctx, engine)
	d.checkLeftovers(ctx, engine)

	image, err := engine.AgentImage(ctx)
	if err != nil {
		d.fault("agent", err, "")
		return
	}
	d.ok("agent", image.String())
	d.checkPods(ctx, engine)
}

// checkGVisor finds no fault, since gVisor is optional.
func (d *doctor) checkGVisor(ctx context.Context, engine *docker.Runtime) {
	runtimes, err := engine.OCIRuntimes(ctx)
	if err != nil {
		d.fault("gvisor", err, "")
		return
	}
	found, advice := adviseOnGVisor(runtimes)
	d.print("ok", "gvisor", found, advice)
}

func adviseOnGVisor(runtimes map[string]docker.OCIRuntime) (found, advice string) {
	const register = "run `sudo runsc install --runtime runsc-pod -- --network=host`, restart Docker, and pass --oci-runtime runsc-pod."
	found, advice = "not set up, and optional", "To run apps on gVisor as bunny.net does: install runsc, "+register
	for _, name := range slices.Sorted(maps.Keys(runtimes)) {
		switch runtime := runtimes[name]; {
		case path.Base(runtime.Path) != "runsc":
		// In a pod, runsc's "host" is the sandbox's network.
		case strings.Contains(strings.ReplaceAll(strings.Join(runtime.Args, " "), "=", " "), "-network host"):
			return "--oci-runtime " + name + " runs apps on gVisor, as bunny.net does", ""
		default:
			found, advice = "Docker has "+name+", but without --network=host it cannot join a pod", "To use it, "+register
		}
	}
	return found, advice
}

func (d *doctor) checkPods(ctx context.Context, engine *docker.Runtime) {
	relayed, err := engine.TryPod(ctx)
	switch err := errors.Join(err, engine.Close(context.WithoutCancel(ctx))); {
	case err != nil:
		d.fault("pods", err, "See that `docker run` works, and that no firewall or VPN takes 10.208.0.0/12.")
	case relayed:
		d.ok("pods", "a pod starts, and answers through the relay: its address is not routable from here")
	default:
		d.ok("pods", "a pod starts, and answers directly: its address is routable")
	}
}

func (d *doctor) checkLeftovers(ctx context.Context, engine *docker.Runtime) {
	instances, err := engine.Survey(ctx, "")
	if err != nil {
		d.fault("leftovers", err, "")
		return
	}
	clean := true
	for _, instance := range instances {
		// Volumes alone are what a clean stop leaves.
		if instance.Containers+instance.Networks == 0 {
			continue
		}
		switch verdict, why := server.Judge(instance); verdict {
		case server.Dead:
			clean = false
			d.warn("leftovers", fmt.Sprintf("the dead instance %s left %s", instance.ID, tally(instance, false)),
				"Its next start adopts them; `bunnysim prune` removes them.")
		case server.Unsure:
			clean = false
			d.warn("leftovers", fmt.Sprintf("the instance %s has %s, and may be dead: %s", instance.ID, tally(instance, false), why),
				"See them with `docker ps -a --filter label="+docker.LabelInstance+"="+instance.ID+"`.")
		}
	}
	if clean {
		d.ok("leftovers", "no dead instance left a container or network")
	}
}
