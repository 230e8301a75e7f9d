package docker

import (
	"context"
	"errors"
	"io"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// startRelay runs the relay's container, attached to its standard input and
// output. It ends with its input, and so with this process.
func (r *Runtime) startRelay(ctx context.Context) (pipe io.ReadWriteCloser, remove func(), err error) {
	image, err := r.AgentImage(ctx)
	if err != nil {
		return nil, nil, err
	}
	// A call that is cut short can still make its container, behind the back of Close.
	ctx = context.WithoutCancel(ctx)
	var id string
	// Docker removes it by itself only if it ran, and has seen its input end.
	remove = func() { _ = r.ask(ctx, func(ctx context.Context, d *daemon) error { return d.remove(ctx, id) }) }
	err = r.change(ctx, func(ctx context.Context, d *daemon) error {
		if err := r.checkRelayOwner(ctx, d); err != nil {
			return err
		}
		pods, err := r.ensureNetwork(ctx, d)
		if err != nil {
			return err
		}
		if id, err = d.create(ctx, r.relayBlueprint(image, pods)); err != nil {
			return err
		}
		attached, err := hijack(ctx, func() (types.HijackedResponse, error) {
			return d.ContainerAttach(ctx, id, container.AttachOptions{Stream: true, Stdin: true, Stdout: true})
		})
		if err != nil {
			return err
		}
		if err := d.ContainerStart(ctx, id, container.StartOptions{}); err != nil {
			attached.Close()
			return err
		}
		pipe = newAttachedPipe(attached)
		return nil
	})
	if err != nil && id != "" {
		remove()
	}
	return pipe, remove, err
}

// checkRelayOwner lets a new process replace the relay of an old one, and never the
// other way round: two that overlap would take it from each other for ever.
func (r *Runtime) checkRelayOwner(ctx context.Context, d *daemon) error {
	ours := r.process()
	found, err := d.ContainerInspect(ctx, r.names.relay())
	if err == nil && found.State.Running && found.Config.Labels[LabelProcess] > ours {
		return errors.New("a newer process of this instance has taken the relay over")
	}
	return ignoreMissing(err)
}

func (r *Runtime) relayBlueprint(image workload.Image, pods podNetwork) blueprint {
	b := agentBlueprint(r.names.relay(), image, r.names.labels(RoleRelay), "relay")
	b.config.Labels[LabelProcess] = r.process()
	b.config.OpenStdin, b.config.StdinOnce, b.config.AttachStdin, b.config.AttachStdout = true, true, true, true
	b.host.AutoRemove = true
	// It listens on ports 80 and 443 without a capability. Docker allows that by default, and Podman does not.
	b.host.Sysctls = map[string]string{"net.ipv4.ip_unprivileged_port_start": "0"}
	// Its output is the users' traffic.
	b.host.LogConfig = container.LogConfig{Type: "none"}
	b.host.NetworkMode = container.NetworkMode(pods.id)
	b.network.EndpointsConfig = map[string]*network.EndpointSettings{
		pods.id: {IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: pods.relay().String()}},
	}
	return b
}
