package docker

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/bridge"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Dial asks nothing of Docker once the pod has been seen running.
func (r *Runtime) Dial(ctx context.Context, pod, network string, port int) (net.Conn, error) {
	if network != "tcp" && network != "udp" {
		return nil, net.UnknownNetworkError(network)
	}
	if _, err := r.findSandbox(ctx, pod); err != nil {
		return nil, err
	}
	return r.bridge.Dial(ctx, pod, network, port)
}

// Sockets asks the pod's sandbox, through the relay.
func (r *Runtime) Sockets(ctx context.Context, pod string) (runtime.Sockets, error) {
	if _, err := r.findSandbox(ctx, pod); err != nil {
		return runtime.Sockets{}, err
	}
	return r.bridge.Sockets(ctx, pod)
}

// findSandbox inspects the pod if its sandbox is not known.
func (r *Runtime) findSandbox(ctx context.Context, pod string) (bridge.Sandbox, error) {
	sandbox, ok := r.bridge.Sandbox(pod)
	if ok {
		return sandbox, nil
	}
	if _, err := r.Pod(ctx, pod); err != nil {
		return sandbox, err
	}
	if sandbox, ok = r.bridge.Sandbox(pod); !ok {
		return sandbox, fmt.Errorf("the sandbox of pod %s: %w", pod, runtime.ErrNotFound)
	}
	return sandbox, nil
}

// SetServices says what pods can call.
func (r *Runtime) SetServices(services runtime.Services) { r.bridge.SetServices(services) }

// RefreshNames brings the hosts files of running pods up to date.
func (r *Runtime) RefreshNames(account string) { r.bridge.RefreshNames(account) }

// PodAt goes by the range from which this instance's pods get their addresses.
func (r *Runtime) PodAt(address netip.Addr) (runtime.Caller, bool) {
	if pods := r.network.Load(); pods == nil || !pods.podRange().Contains(address.Unmap()) {
		return runtime.Caller{}, false
	}
	return r.bridge.CallerAt(address), true
}

// yieldPort has a sandbox stop listening if a container looks set to listen on
// the same port: the app matters more than its calls to endpoints.
func (r *Runtime) yieldPort(ctx context.Context, d *daemon, sandbox string, pod runtime.PodConfig, c workload.Container, image runtime.ImageInfo) {
	if port := r.bridge.LoopbackPort(); port != 0 && declaresPort(c, image, port) && d.ContainerKill(ctx, sandbox, "SIGHUP") == nil {
		r.config.Log.Warn("this pod cannot call endpoints, because it uses bunnysim's port itself", "app", pod.Name, "pod", pod.ID, "port", port)
	}
}

func declaresPort(c workload.Container, image runtime.ImageInfo, port int) bool {
	probes := func(p *workload.Probe) bool {
		return p != nil && (p.HTTP != nil && p.HTTP.Port == port || p.TCP != nil && p.TCP.Port == port || p.GRPC != nil && p.GRPC.Port == port)
	}
	number := strconv.Itoa(port)
	return probes(c.Probes.Startup) || probes(c.Probes.Readiness) || probes(c.Probes.Liveness) ||
		slices.Contains(image.Ports, number+"/tcp") || slices.Contains(c.Env, workload.EnvVar{Name: "PORT", Value: number})
}
