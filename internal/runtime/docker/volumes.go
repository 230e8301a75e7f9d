package docker

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/volume"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// volumeRoot is where a task has its volume.
const volumeRoot = "/volume"

// ensureVolume makes a missing volume and opens it to all users, just once:
// an app may change the mode. Both happen through a container that is never
// started, so one that is left over marks a volume that was never finished.
func (r *Runtime) ensureVolume(ctx context.Context, app, id string, lostAndFound bool) error {
	image, err := r.AgentImage(ctx)
	if err != nil {
		return err
	}
	return asAway(r.changeAlone(ctx, r.names.volume(id), func(ctx context.Context, d *daemon) error {
		if ready, err := r.volumeReady(ctx, d, id); ready || err != nil {
			return err
		}
		if err := r.prepareVolume(ctx, d, image, app, id, lostAndFound); err != nil {
			return fmt.Errorf("make volume %s: %w", id, err)
		}
		return nil
	}))
}

func (r *Runtime) volumeReady(ctx context.Context, d *daemon, id string) (bool, error) {
	if _, err := d.VolumeInspect(ctx, r.names.volume(id)); err != nil {
		return false, ignoreMissing(err)
	}
	_, err := d.ContainerInspect(ctx, r.names.preparer(id))
	return cerrdefs.IsNotFound(err), ignoreMissing(err)
}

func (r *Runtime) prepareVolume(ctx context.Context, d *daemon, image workload.Image, app, id string, lostAndFound bool) error {
	mount := r.volumeMount(workload.Mount{Volume: id, Path: volumeRoot})
	mount.VolumeOptions.Labels[LabelApp] = app
	b := agentBlueprint(r.names.preparer(id), image, r.names.labels(RoleTask))
	b.config.Labels[labelLostAndFound] = strconv.FormatBool(lostAndFound)
	b.host.Mounts = append(b.host.Mounts, mount)
	r.owns.Store(true)
	ctx, done := lingering(ctx)
	defer done()
	if d.podman { // It would make the volume without the mount's labels.
		if _, err := d.VolumeCreate(ctx, volume.CreateOptions{Name: mount.Source, Labels: mount.VolumeOptions.Labels}); err != nil {
			return err
		}
	}
	preparer, err := d.create(ctx, b)
	if err != nil {
		// Or else it might pass for a finished one.
		_ = d.VolumeRemove(ctx, mount.Source, false)
		return err
	}
	return d.finishVolume(ctx, preparer)
}

// finishVolume opens the volume of a preparer to all users, and removes the preparer.
func (d *daemon) finishVolume(ctx context.Context, preparer string) error {
	c, err := d.ContainerInspect(ctx, preparer)
	if err != nil {
		return err
	}
	folders := []entry{{name: volumeRoot + "/", mode: 0o1777}}
	if c.Config.Labels[labelLostAndFound] == "true" {
		folders = append(folders, entry{name: volumeRoot + "/lost+found/", mode: 0o700})
	}
	if err := d.upload(ctx, preparer, folders...); err != nil {
		return err
	}
	return d.remove(ctx, preparer)
}

// VolumeIDs goes by the volumes' labels.
func (r *Runtime) VolumeIDs(ctx context.Context) (ids []string, err error) {
	err = r.ask(ctx, func(ctx context.Context, d *daemon) (err error) {
		ids, err = r.volumeIDs(ctx, d)
		return err
	})
	return ids, asAway(err)
}

func (r *Runtime) volumeIDs(ctx context.Context, d *daemon) (ids []string, err error) {
	listed, err := d.volumes(ctx, r.names.filter(LabelVolume))
	for _, v := range listed {
		ids = append(ids, v.Labels[LabelVolume])
	}
	slices.Sort(ids)
	return ids, err
}

// VolumeUsage adds up the sizes of files, in one short run of the agent.
func (r *Runtime) VolumeUsage(ctx context.Context, ids []string) (usage map[string]int64, err error) {
	if len(ids) == 0 {
		return map[string]int64{}, nil
	}
	image, err := r.AgentImage(ctx)
	if err != nil {
		return nil, err
	}
	err = r.changeAlone(ctx, r.names.meter(), func(ctx context.Context, d *daemon) error {
		all, err := r.volumeIDs(ctx, d)
		if err != nil {
			return err
		}
		present := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
			_, found := slices.BinarySearch(all, id)
			return !found
		})
		usage, err = r.measure(ctx, d, image, present)
		return err
	})
	return usage, asAway(err)
}

func (r *Runtime) measure(ctx context.Context, d *daemon, image workload.Image, ids []string) (map[string]int64, error) {
	usage := map[string]int64{}
	if len(ids) == 0 {
		return usage, nil
	}
	b := agentBlueprint(r.names.meter(), image, r.names.labels(RoleTask), "usage")
	b.host.CapDrop = nil // It reads folders that are private to the app's user.
	for i, id := range ids {
		path := "/volumes/" + strconv.Itoa(i)
		b.config.Cmd = append(b.config.Cmd, path)
		b.host.Mounts = append(b.host.Mounts, r.volumeMount(workload.Mount{Volume: id, Path: path, ReadOnly: true}))
	}
	r.owns.Store(true)
	output, err := d.output(ctx, b)
	if err != nil {
		return nil, fmt.Errorf("measure volumes: %w", err)
	}
	numbers := strings.NewReader(output)
	for _, id := range ids {
		var size int64
		if _, err := fmt.Fscan(numbers, &size); err != nil {
			return nil, fmt.Errorf("measure volumes: the agent said %q", output)
		}
		usage[id] = size
	}
	return usage, nil
}

// output runs a container to its end, removes it and returns what it printed.
func (d *daemon) output(ctx context.Context, b blueprint) (string, error) {
	c, err := d.run(ctx, b)
	if err != nil {
		return "", err
	}
	defer func() { _ = d.remove(ctx, c.ID) }() // Or else the next one of its name does.
	if err := d.wait(ctx, c.ID, container.WaitConditionNotRunning); err != nil {
		return "", err
	}
	stream, err := d.ContainerLogs(ctx, c.ID, container.LogsOptions{ShowStdout: true, ShowStderr: true})
	if err != nil {
		return "", err
	}
	defer stream.Close()
	text, err := io.ReadAll(&frameReader{from: stream})
	if err == nil {
		c, err = d.ContainerInspect(ctx, c.ID)
	}
	if err == nil && c.State.ExitCode != 0 {
		err = taskError(strings.TrimSpace(string(text)))
	}
	return string(text), err
}

// taskError is what a task printed before it failed.
type taskError string

func (t taskError) Error() string { return string(t) }

// RemoveVolume fails while a pod's container has the volume mounted.
func (r *Runtime) RemoveVolume(ctx context.Context, id string) error {
	// Not while measuring: to mount a volume holds it, or brings it back.
	return r.changeAlone(ctx, r.names.meter(), func(ctx context.Context, d *daemon) error {
		for _, leftover := range []string{r.names.meter(), r.names.preparer(id), r.names.copier(id)} {
			if err := d.remove(ctx, leftover); err != nil {
				return err
			}
		}
		return ignoreMissing(d.VolumeRemove(ctx, r.names.volume(id), false))
	})
}
