package docker

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// The smallest limits that Docker accepts.
const (
	minCPUs   = 0.01
	minMemory = 6 << 20
)

// Start runs a container in its pod's network namespace.
func (r *Runtime) Start(ctx context.Context, pod runtime.PodConfig, config runtime.ContainerConfig) (run runtime.Run, err error) {
	err = r.inPod(ctx, pod, config, r.names.app(pod.ID, config.Name), func(ctx context.Context, d *daemon, b blueprint) error {
		started, err := d.run(ctx, b)
		if err == nil {
			run = runOf(started)
		}
		return err
	})
	return run, r.explainStart(err)
}

// inPod readies a pod and its volumes for a container of that name, and gives launch the blueprint.
func (r *Runtime) inPod(ctx context.Context, pod runtime.PodConfig, config runtime.ContainerConfig, name string,
	launch func(context.Context, *daemon, blueprint) error,
) error {
	for _, m := range config.Mounts {
		if err := r.ensureVolume(ctx, pod.Workload.ID, m.Volume, config.LostAndFound); err != nil {
			return err
		}
	}
	if _, err := r.findSandbox(ctx, pod.ID); err != nil {
		return err
	}
	names, err := r.bridge.Prepare(ctx, pod)
	if err != nil {
		return err
	}
	return r.changeAlone(ctx, r.names.sandbox(pod.ID), func(ctx context.Context, d *daemon) error {
		sandbox, err := d.ContainerInspect(ctx, r.names.sandbox(pod.ID))
		if cerrdefs.IsNotFound(err) || err == nil && !sandbox.State.Running {
			return fmt.Errorf("the sandbox of pod %s: %w", pod.ID, runtime.ErrNotFound)
		} else if err != nil {
			return err
		}
		// The earlier run goes even if this one cannot be made.
		if err := d.remove(ctx, name); err != nil {
			return asAway(err)
		}
		found, _ := d.ImageInspect(ctx, config.ImageID) // If this fails, so will the start.
		image := imageInfo(found)
		r.yieldPort(ctx, d, sandbox.ID, pod, config.Container, image)
		b := r.appBlueprint(d, pod, config, sandbox.ID)
		b.name = name
		if len(names.CA) > 0 {
			if err := r.addTrust(ctx, d, &b, image.Env, names.CA); err != nil {
				return err
			}
		}
		return launch(ctx, d, b)
	})
}

func (r *Runtime) explainStart(err error) error {
	if err == nil {
		return nil
	}
	// What comes before names the layers of Docker that passed the cause up.
	if _, cause, ok := strings.Cut(err.Error(), "start container process: "); ok {
		return errors.New(strings.TrimSuffix(strings.TrimPrefix(cause, "error during container init: "), ": unknown"))
	}
	if r.config.OCIRuntime != "" && containsAny(strings.ToLower(err.Error()), "unknown runtime", "invalid runtime name", "oci runtime") {
		return fmt.Errorf("%w (with --oci-runtime %s; `bunnysim doctor` says how to set that up)", err, r.config.OCIRuntime)
	}
	return err
}

func (r *Runtime) appBlueprint(d *daemon, pod runtime.PodConfig, config runtime.ContainerConfig, sandbox string) blueprint {
	b := blueprint{
		config: container.Config{
			Image:      config.ImageID,
			Entrypoint: config.Command,
			Cmd:        config.Args,
			WorkingDir: config.WorkDir,
			Labels:     r.names.podLabels(RoleApp, pod),
			// Only the app's probes judge its health.
			Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		},
		host: container.HostConfig{
			NetworkMode: container.NetworkMode("container:" + sandbox),
			LogConfig:   boundedLog(),
			Resources:   d.resources(config.Limits),
			// The app is process 1, whatever the daemon's default.
			Init:    new(false),
			Runtime: r.config.OCIRuntime,
		},
		platform: r.platformOf(config.Image),
	}
	if config.NoRawSockets {
		b.host.CapDrop = []string{"NET_RAW"}
	}
	if config.Archive != nil {
		b.beforeStart = append(b.beforeStart, func(ctx context.Context, id string) error { return d.unpackWritten(ctx, id, config.Archive) })
	}
	if len(config.Command) == 0 {
		b.config.Entrypoint = nil // An empty one would clear the image's.
	}
	if d.podman { // Docker passes the sandbox's name on, and refuses another.
		b.config.Hostname = pod.ID
	}
	b.config.Labels[LabelContainer] = config.Name
	for _, v := range config.Env {
		b.config.Env = append(b.config.Env, v.Name+"="+v.Value)
	}
	for _, m := range config.Mounts {
		b.host.Mounts = append(b.host.Mounts, r.volumeMount(m))
	}
	for name, text := range config.Files {
		b.files = append(b.files, entry{name: path.Clean("/" + name), mode: 0o444, data: []byte(text)})
	}
	return b
}

func (r *Runtime) volumeMount(m workload.Mount) mount.Mount {
	labels := r.names.labels(RoleVolume)
	labels[LabelVolume] = m.Volume
	return mount.Mount{
		Type:     mount.TypeVolume,
		Source:   r.names.volume(m.Volume),
		Target:   m.Path,
		ReadOnly: m.ReadOnly,
		// Without NoCopy, Docker fills a blank volume from the image.
		VolumeOptions: &mount.VolumeOptions{NoCopy: true, Labels: labels},
	}
}

func (d *daemon) resources(limits workload.Limits) (resources container.Resources) {
	// A rootless daemon may have no control of CPU time, and then refuses any limit.
	if limits.CPUs > 0 && (d.info.CPUCfsQuota || d.podman) {
		resources.NanoCPUs = int64(max(min(limits.CPUs, float64(d.info.NCPU)), minCPUs) * 1e9)
	}
	if limits.MemoryBytes > 0 {
		resources.Memory = max(min(limits.MemoryBytes, d.info.MemTotal), minMemory)
		resources.MemorySwap = resources.Memory // That is, no swap.
	}
	return resources
}

func runOf(c container.InspectResponse) runtime.Run {
	return runtime.Run{
		ID:       c.ID,
		Running:  c.State.Running,
		ExitCode: c.State.ExitCode,
		// The flag is also set when only a child was killed, and the app went on.
		OutOfMemory: c.State.OOMKilled && c.State.ExitCode != 0,
	}
}

// Stop sends the signals itself: Docker's own stop counts in whole seconds,
// and sends whichever signal the image asks for.
func (r *Runtime) Stop(ctx context.Context, pod, name string, grace time.Duration) error {
	id := r.names.app(pod, name)
	return r.within(ctx, grace+r.changeLimit(), func(ctx context.Context, d *daemon) error {
		if err := d.signal(ctx, id, "SIGTERM"); err != nil {
			return err
		}
		graceful, cancel := context.WithTimeout(ctx, grace)
		defer cancel()
		if err := d.wait(graceful, id, container.WaitConditionNotRunning); err == nil || graceful.Err() == nil {
			return ignoreMissing(err)
		}
		if err := d.signal(ctx, id, "SIGKILL"); err != nil {
			return err
		}
		return ignoreMissing(d.wait(ctx, id, container.WaitConditionNotRunning))
	})
}

// signal does nothing to a container that has ended. Daemons differ in how they refuse that.
func (d *daemon) signal(ctx context.Context, id, signal string) error {
	err := d.ContainerKill(ctx, id, signal)
	if err == nil || unanswered(err) {
		return err
	}
	if c, lookErr := d.ContainerInspect(ctx, id); lookErr != nil || !c.State.Running {
		return ignoreMissing(lookErr)
	}
	return err
}

// inspectRun keeps the methods that take a run's id to this instance's containers.
func (r *Runtime) inspectRun(ctx context.Context, d *daemon, id string) (container.InspectResponse, error) {
	c, err := d.ContainerInspect(ctx, id)
	if id == "" || cerrdefs.IsNotFound(err) || err == nil && c.Config.Labels[LabelInstance] != r.config.Instance {
		return c, fmt.Errorf("container %.12s: %w", id, runtime.ErrNotFound)
	}
	return c, err
}

func (r *Runtime) requireRunning(ctx context.Context, d *daemon, id string) error {
	c, err := r.inspectRun(ctx, d, id)
	if err == nil && !c.State.Running {
		return notRunning(id)
	}
	return err
}

func notRunning(id string) error {
	return missingError{fmt.Errorf("container %.12s is not running", id)}
}
