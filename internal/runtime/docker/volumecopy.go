package docker

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// ExportVolume reads through a container that is never started.
func (r *Runtime) ExportVolume(ctx context.Context, id string, to io.Writer) error {
	return r.withCopier(ctx, id, func(ctx context.Context, d *daemon, copier blueprint) error {
		if _, err := d.VolumeInspect(ctx, r.names.volume(id)); cerrdefs.IsNotFound(err) {
			return fmt.Errorf("volume instance %s: %w", id, runtime.ErrNotFound)
		} else if err != nil {
			return err
		}
		if _, err := d.create(ctx, copier); err != nil {
			return err
		}
		return d.pack(ctx, copier.name, volumeRoot+"/.", to)
	})
}

// ImportVolume unpacks beside the old files, and drops those only once all has arrived.
func (r *Runtime) ImportVolume(ctx context.Context, id string, archive io.Reader) error {
	// Docker would take no input at all for an archive without files.
	buffered := bufio.NewReader(archive)
	if _, err := buffered.Peek(1); err != nil {
		return fmt.Errorf("the archive is empty: %w", err)
	}
	if err := r.ensureVolume(ctx, "", id, false); err != nil {
		return err
	}
	return r.withCopier(ctx, id, func(ctx context.Context, d *daemon, copier blueprint) error {
		if err := r.checkUnmounted(ctx, d, id); err != nil {
			return err
		}
		staging := volumeRoot + "/.bunnysim-import-" + rand.Text()
		copier.config.Cmd = []string{"replace", staging}
		copier.files = []entry{{name: staging + "/", mode: 0o700}}
		copier.beforeStart = append(copier.beforeStart, func(ctx context.Context, id string) error { return d.unpack(ctx, id, staging, buffered) })
		_, err := d.output(ctx, copier)
		if _, ran := errors.AsType[taskError](err); err != nil && !ran && !unanswered(err) {
			// If this fails too, the next import removes what is left.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.changeLimit())
			defer cancel()
			copier.config.Cmd, copier.files, copier.beforeStart = []string{"remove", staging}, nil, nil
			_, _ = d.output(ctx, copier)
		}
		return err
	})
}

func (r *Runtime) checkUnmounted(ctx context.Context, d *daemon, id string) error {
	apps, err := d.containers(ctx, r.names.filter(LabelPod))
	for _, c := range apps {
		if slices.ContainsFunc(c.Mounts, func(m container.MountPoint) bool { return m.Name == r.names.volume(id) }) {
			return fmt.Errorf("volume instance %s is in use by pod %s", id, c.Labels[LabelPod])
		}
	}
	return err
}

// withCopier lends do the blueprint of a container that has the volume at volumeRoot, and removes that afterwards.
func (r *Runtime) withCopier(ctx context.Context, id string, do func(context.Context, *daemon, blueprint) error) error {
	image, err := r.AgentImage(ctx)
	if err != nil {
		return err
	}
	b := agentBlueprint(r.names.copier(id), image, r.names.labels(RoleTask))
	b.host.CapDrop = nil // It moves files that are private to the app's user.
	b.host.Mounts = append(b.host.Mounts, r.volumeMount(workload.Mount{Volume: id, Path: volumeRoot}))
	unlock, err := r.locks.lock(ctx, b.name)
	if err != nil {
		return err
	}
	defer unlock()
	r.owns.Store(true)
	defer func() {
		// If this fails, RemoveVolume removes it.
		_ = r.ask(context.WithoutCancel(ctx), func(ctx context.Context, d *daemon) error { return d.remove(ctx, b.name) })
	}()
	return r.transfer(ctx, func(ctx context.Context, d *daemon) error { return do(ctx, d, b) })
}
