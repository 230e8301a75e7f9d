package docker

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"
)

// daemon is a client of a daemon that has answered, and what is known of it.
type daemon struct {
	*client.Client
	// arch is a GOARCH.
	arch   string
	podman bool
	// info changes when the daemon is restarted with another size.
	info system.Info
}

// connect looks for the daemon anew each time until one answers: its socket
// may not exist before it is started.
func (r *Runtime) connect(ctx context.Context) (*daemon, error) {
	if d := r.daemon.Load(); d != nil {
		return d, nil
	}
	location, err := Find(r.config.Host)
	if err != nil {
		return nil, err
	}
	c, err := location.Client()
	if err != nil {
		return nil, err
	}
	d, err := describe(ctx, c)
	if err != nil {
		c.Close()
		return nil, err
	}
	if !r.daemon.CompareAndSwap(nil, d) {
		c.Close()
		return r.daemon.Load(), nil
	}
	if !d.hasCgroups() {
		r.config.Log.Warn(NoCgroups)
	}
	r.config.Log.Debug("found the engine", "host", location.Host, "from", location.Source, "version", d.info.ServerVersion)
	return d, nil
}

func describe(ctx context.Context, c *client.Client) (*daemon, error) {
	version, err := c.ServerVersion(ctx)
	if err != nil {
		return nil, err
	}
	if version.Os != "linux" {
		return nil, fmt.Errorf("the engine at %s runs %s containers: switch it to Linux containers", c.DaemonHost(), version.Os)
	}
	info, err := c.Info(ctx)
	if err != nil {
		return nil, err
	}
	podman := slices.ContainsFunc(version.Components, func(part types.ComponentVersion) bool {
		return strings.Contains(part.Name, "Podman")
	})
	return &daemon{Client: c, arch: version.Arch, podman: podman, info: info}, nil
}

// hasCgroups is false for a rootless daemon that systemd has given none, as on cgroup v1.
func (d *daemon) hasCgroups() bool { return d.info.CgroupDriver != "none" }

// blueprint is all that goes into a container.
type blueprint struct {
	name     string
	config   container.Config
	host     container.HostConfig
	network  network.NetworkingConfig
	platform *ocispec.Platform
	// files are put in place first. Then each of beforeStart is given the container's id.
	files       []entry
	beforeStart []func(ctx context.Context, id string) error
}

// create makes a container in place of any of that name, and returns its id.
func (d *daemon) create(ctx context.Context, b blueprint) (string, error) {
	ctx, done := lingering(ctx)
	defer done()
	created, err := d.ContainerCreate(ctx, &b.config, &b.host, &b.network, b.platform, b.name)
	// Podman reports a taken name as an internal error.
	if err != nil && (cerrdefs.IsConflict(err) || strings.Contains(err.Error(), "already in use")) {
		if err := d.remove(ctx, b.name); err != nil {
			return "", err
		}
		created, err = d.ContainerCreate(ctx, &b.config, &b.host, &b.network, b.platform, b.name)
	}
	return created.ID, err
}

// prepare creates a container and puts its files in place. It returns the id of any that it made, even with an error.
func (d *daemon) prepare(ctx context.Context, b blueprint) (string, error) {
	id, err := d.create(ctx, b)
	if err == nil {
		err = d.upload(ctx, id, b.files...)
	}
	for _, step := range b.beforeStart {
		if err == nil {
			err = step(ctx, id)
		}
	}
	return id, err
}

// run creates and starts a container. One that does not start is removed.
func (d *daemon) run(ctx context.Context, b blueprint) (container.InspectResponse, error) {
	id, err := d.prepare(ctx, b)
	if err == nil {
		err = d.ContainerStart(ctx, id, container.StartOptions{})
	}
	if err != nil {
		// Without a reply it may well be running, and is then there to be adopted.
		if id != "" && !unanswered(err) {
			_ = d.remove(ctx, id) // Or else the next try does.
		}
		return container.InspectResponse{}, err
	}
	return d.ContainerInspect(ctx, id)
}

// upload puts files into a container, which need not run.
func (d *daemon) upload(ctx context.Context, id string, files ...entry) error {
	if len(files) == 0 {
		return nil
	}
	packed, err := archive(files...)
	if err != nil {
		return err
	}
	return d.CopyToContainer(ctx, id, "/", bytes.NewReader(packed), container.CopyToContainerOptions{})
}

// remove kills a container, and returns once it and its anonymous volumes are gone.
func (d *daemon) remove(ctx context.Context, id string) error {
	err := d.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if cerrdefs.IsConflict(err) && strings.Contains(err.Error(), "in progress") {
		err = d.wait(ctx, id, container.WaitConditionRemoved)
	}
	return ignoreMissing(err)
}

func (d *daemon) removeAll(ctx context.Context, filter filters.Args) error {
	found, err := d.containers(ctx, filter)
	if err != nil {
		return err
	}
	// Podman keeps a sandbox for as long as a container is joined to it.
	for _, sandboxes := range []bool{false, true} {
		var removals errgroup.Group
		removals.SetLimit(16)
		for _, c := range found {
			if (c.Labels[LabelRole] == RoleSandbox) == sandboxes {
				removals.Go(func() error { return d.remove(ctx, c.ID) })
			}
		}
		if err := removals.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (d *daemon) wait(ctx context.Context, id string, until container.WaitCondition) error {
	ended, failed := d.ContainerWait(ctx, id, until)
	select {
	case <-ended:
		return nil
	case err := <-failed:
		return err
	}
}

func ignoreMissing(err error) error {
	if cerrdefs.IsNotFound(err) {
		return nil
	}
	return err
}
