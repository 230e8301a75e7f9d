package docker

import (
	"context"
	"fmt"
	"os"
	"regexp"

	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/versions"

	"github.com/bunnysim/bunnysim/internal/runtime/bridge"
)

// Join puts the container that this process runs in on the pods' network, so
// that pods are dialled directly. Outside a container of the same daemon it
// does nothing. Call it before listening: joining can move the default route
// and cut connections. If it fails, pods are reached through the relay.
func (r *Runtime) Join(ctx context.Context) error {
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	self := ownContainer(string(mounts))
	if self == "" || r.config.Dial == bridge.DialRelay {
		return nil
	}
	if err := r.Ping(ctx); err != nil {
		return err
	}
	return r.change(ctx, func(ctx context.Context, d *daemon) error { return r.join(ctx, d, self) })
}

func (r *Runtime) join(ctx context.Context, d *daemon, self string) error {
	found, err := d.ContainerInspect(ctx, self)
	if err != nil {
		return ignoreMissing(err)
	}
	if mode := found.HostConfig.NetworkMode; mode == "host" || mode.IsNone() || mode.IsContainer() {
		return nil
	}
	pods, err := r.ensureNetwork(ctx, d)
	if err != nil {
		return err
	}
	r.joined.Store(&self)
	for _, attached := range found.NetworkSettings.Networks {
		// Podman gives the network's name for its id.
		if attached.NetworkID == pods.id || attached.NetworkID == r.names.network() {
			return nil // The container was killed and started again.
		}
	}
	var settings network.EndpointSettings
	if versions.GreaterThanOrEqualTo(d.ClientVersion(), "1.48") {
		settings.GwPriority = -1
	}
	if err := d.NetworkConnect(ctx, pods.id, self, &settings); err != nil {
		return fmt.Errorf("join the pods' network: %w", err)
	}
	return nil
}

// Leave undoes Join for a process that never came to run pods, and does nothing
// after Close. The network stays if the pods of an earlier process are on it.
func (r *Runtime) Leave(ctx context.Context) error {
	if r.joined.Load() == nil {
		return nil
	}
	return r.change(ctx, func(ctx context.Context, d *daemon) error {
		if pods, err := d.containers(ctx, r.names.filter(LabelPod)); err != nil || len(pods) > 0 {
			return err
		}
		return r.removeNetworks(ctx, d)
	})
}

func (r *Runtime) leave(ctx context.Context, d *daemon, networkID string) {
	if self := r.joined.Load(); self != nil {
		// If this fails and it matters, removing the network says so.
		_ = d.NetworkDisconnect(ctx, networkID, *self, true)
	}
}

// A daemon mounts a container's /etc/hostname from a folder that is named by
// its id. The folders above that may be cut off, if they are a mount themselves.
var hostnameMount = regexp.MustCompile(`/([0-9a-f]{64})/(?:userdata/)?hostname /etc/hostname `)

func ownContainer(mountinfo string) string {
	if match := hostnameMount.FindStringSubmatch(mountinfo); match != nil {
		return match[1]
	}
	return ""
}
