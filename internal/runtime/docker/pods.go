package docker

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"sync"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/bridge"
	"github.com/bunnysim/bunnysim/internal/workload"
)

var podID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9]{1,63}$`) })

// CreatePod starts a sandbox, in place of what is left of a dead pod of that ID.
func (r *Runtime) CreatePod(ctx context.Context, config runtime.PodConfig) (runtime.Pod, error) {
	if !podID().MatchString(config.ID) {
		return runtime.Pod{}, fmt.Errorf("the pod ID %q is not 1 to 63 letters and digits", config.ID)
	}
	image, err := r.AgentImage(ctx)
	if err != nil {
		return runtime.Pod{}, err
	}
	var pod runtime.Pod
	err = r.changeAlone(ctx, r.names.sandbox(config.ID), func(ctx context.Context, d *daemon) error {
		var left bool
		if pod, left, err = r.inspectPod(ctx, d, config.ID); err != nil || pod.Running {
			return err
		}
		if left {
			if err := d.removeAll(ctx, r.names.filter(LabelPod+"="+config.ID)); err != nil {
				return err
			}
		}
		pods, err := r.ensureNetwork(ctx, d)
		if err != nil {
			return err
		}
		sandbox, err := d.run(ctx, r.sandboxBlueprint(d, config, image, pods))
		if err != nil {
			return fmt.Errorf("start the pod's sandbox: %w", err)
		}
		if pod = r.observeSandbox(ctx, config.ID, sandbox); !pod.Running {
			return fmt.Errorf("the pod's sandbox ended at once, with exit code %d", sandbox.State.ExitCode)
		}
		r.bridge.Created(config)
		return nil
	})
	// Nothing of the user's runs in a sandbox.
	return pod, asAway(err)
}

func (r *Runtime) sandboxBlueprint(d *daemon, pod runtime.PodConfig, image workload.Image, pods podNetwork) blueprint {
	args := r.bridge.SandboxArgs(pods.relay().String(), pod)
	b := agentBlueprint(r.names.sandbox(pod.ID), image, r.names.podLabels(RoleSandbox, pod), args...)
	b.config.Hostname = pod.ID
	b.host.CapAdd = []string{"NET_ADMIN"} // To block ports. The app's containers do not get it.
	b.host.NetworkMode = container.NetworkMode(pods.id)
	// Podman adds a name for the host by itself, and its older versions refuse host-gateway.
	if !d.podman {
		b.host.ExtraHosts = []string{"host.docker.internal:host-gateway"}
	}
	return b
}

// Pod inspects a pod, and notes its address.
func (r *Runtime) Pod(ctx context.Context, id string) (pod runtime.Pod, err error) {
	var left bool
	err = r.ask(ctx, func(ctx context.Context, d *daemon) (err error) {
		pod, left, err = r.inspectPod(ctx, d, id)
		return asAway(err)
	})
	if err == nil && !left {
		err = fmt.Errorf("pod %s: %w", id, runtime.ErrNotFound)
	}
	return pod, err
}

// inspectPod also reports whether anything is left of the pod.
func (r *Runtime) inspectPod(ctx context.Context, d *daemon, id string) (runtime.Pod, bool, error) {
	known, _ := r.bridge.Sandbox(id)
	listed, err := d.containers(ctx, r.names.filter(LabelPod+"="+id))
	if err != nil {
		return runtime.Pod{}, false, err
	}
	var pod runtime.Pod
	runs := map[string]runtime.Run{}
	var owner workload.Key
	left := false
	for _, summary := range listed {
		// The list lacks exit codes, and lags behind the events.
		c, err := d.ContainerInspect(ctx, summary.ID)
		if cerrdefs.IsNotFound(err) {
			continue
		} else if err != nil {
			return runtime.Pod{}, false, err
		}
		left = true
		r.owns.Store(true)
		if summary.Labels[LabelRole] == RoleSandbox {
			pod = r.observeSandbox(ctx, id, c)
		} else if summary.Labels[LabelRole] == RoleApp && c.State.Status != container.StateCreated {
			runs[summary.Labels[LabelContainer]] = runOf(c)
			owner = workload.Key{Account: summary.Labels[LabelAccount], ID: summary.Labels[LabelApp]}
		}
	}
	if !pod.Running {
		r.bridge.Remove(id, known.ID)
	} else if len(runs) > 0 {
		r.bridge.Assign(id, owner)
	}
	pod.Containers = runs
	return pod, left, nil
}

func (r *Runtime) observeSandbox(ctx context.Context, id string, sandbox container.InspectResponse) runtime.Pod {
	pod := runtime.Pod{Containers: map[string]runtime.Run{}}
	if !sandbox.State.Running || sandbox.NetworkSettings == nil {
		return pod
	}
	// A sandbox that was taken off the network is as good as dead.
	link := cmp.Or(sandbox.NetworkSettings.Networks[r.names.network()], &network.EndpointSettings{})
	if ip, err := netip.ParseAddr(link.IPAddress); err == nil {
		pod.Running, pod.IP, pod.HostIP = true, link.IPAddress, link.Gateway
		r.bridge.Add(ctx, id, bridge.Sandbox{ID: sandbox.ID, Network: link.NetworkID, Address: netip.PrefixFrom(ip, link.IPPrefixLen)})
	}
	return pod
}

// PodIDs lists the pods that have a container, running or not.
func (r *Runtime) PodIDs(ctx context.Context) (ids []string, err error) {
	err = r.ask(ctx, func(ctx context.Context, d *daemon) error {
		listed, err := d.containers(ctx, r.names.filter(LabelPod))
		for _, c := range listed {
			r.owns.Store(true)
			ids = append(ids, c.Labels[LabelPod])
		}
		return asAway(err)
	})
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// RemovePod removes a pod's containers and its sandbox.
func (r *Runtime) RemovePod(ctx context.Context, id string) error {
	return r.changeAlone(ctx, r.names.sandbox(id), func(ctx context.Context, d *daemon) error {
		if err := d.removeAll(ctx, r.names.filter(LabelPod+"="+id)); err != nil {
			return asAway(err)
		}
		known, _ := r.bridge.Sandbox(id)
		r.bridge.Remove(id, known.ID)
		return nil
	})
}
