package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"
)

// Instance is what the daemon holds of one bunnysim, which need not be this one.
type Instance struct {
	ID                            string
	Containers, Networks, Volumes int
	// Attached is set while its relay runs, which ends with the process that it serves.
	Attached bool
	// Claim is nil unless there is just one, and it can be read.
	Claim *Claim
	// ContainerRuns is set if the claim names a container that has not ended.
	ContainerRuns bool

	claims int
}

// Survey lists the instances that have anything on the daemon: all, or the one with this ID.
func (r *Runtime) Survey(ctx context.Context, id string) ([]Instance, error) {
	filter := filters.NewArgs(filters.Arg("label", LabelInstance))
	if id != "" {
		filter = newNames(id).filter()
	}
	found := census{}
	err := r.ask(ctx, func(ctx context.Context, d *daemon) error { return found.take(ctx, d, filter) })
	var instances []Instance
	for _, id := range slices.Sorted(maps.Keys(found)) {
		instances = append(instances, *found[id])
	}
	return instances, err
}

// census holds instances by their IDs.
type census map[string]*Instance

func (c census) owner(labels map[string]string) *Instance {
	id := labels[LabelInstance]
	c[id] = cmp.Or(c[id], &Instance{ID: id})
	return c[id]
}

// take reads the claims last, so that they are no older than what they stand for.
func (c census) take(ctx context.Context, d *daemon, filter filters.Args) error {
	containers, containersErr := d.containers(ctx, filter)
	networks, networksErr := d.networks(ctx, filter)
	volumes, volumesErr := d.volumes(ctx, filter)
	if err := cmp.Or(containersErr, networksErr, volumesErr); err != nil {
		return err
	}
	for _, found := range containers {
		owner := c.owner(found.Labels)
		owner.Containers++
		owner.Attached = owner.Attached || found.Labels[LabelRole] == RoleRelay && found.State == container.StateRunning
	}
	for _, found := range networks {
		c.owner(found.Labels).Networks++
	}
	for _, found := range volumes {
		if owner := c.owner(found.Labels); holdsData(found) {
			owner.Volumes++
		} else if err := owner.readClaim(ctx, d, found.Labels[LabelClaim]); err != nil {
			return err
		}
	}
	return nil
}

func (i *Instance) readClaim(ctx context.Context, d *daemon, text string) error {
	var claim Claim
	i.claims++
	i.Claim = nil
	if readable := json.Unmarshal([]byte(text), &claim) == nil; readable && i.claims == 1 {
		i.Claim = &claim
	}
	if claim.Container == "" {
		return nil
	}
	found, err := d.ContainerInspect(ctx, claim.Container)
	i.ContainerRuns = err == nil && (found.State.Running || found.State.Paused || found.State.Restarting)
	return ignoreMissing(err)
}

// Remove removes the containers and network of an instance that is dead, and perhaps its volumes.
// It returns the names of the networks that stay because Docker has miscounted their endpoints.
func (r *Runtime) Remove(ctx context.Context, dead Instance, volumes bool) (miscounted []string, err error) {
	theirs := newNames(dead.ID)
	err = r.change(ctx, func(ctx context.Context, d *daemon) error {
		if err := d.removeAll(ctx, theirs.filter()); err != nil {
			return err
		}
		networks, err := d.networks(ctx, theirs.filter())
		for _, n := range networks {
			if dead.Claim != nil && dead.Claim.Container != "" {
				// A stopped container cannot start again while it is on a network that is gone.
				_ = d.NetworkDisconnect(ctx, n.ID, dead.Claim.Container, true)
			}
			if failure := ignoreMissing(d.NetworkRemove(ctx, n.ID)); IsMiscounted(ctx, d, n.ID, failure) {
				miscounted = append(miscounted, n.Name)
			} else {
				err = errors.Join(err, failure)
			}
		}
		err = errors.Join(err, d.removeLoaded(ctx, theirs))
		if err == nil && volumes {
			var data []*volume.Volume
			data, err = d.volumes(ctx, theirs.filter(LabelRole+"="+RoleVolume))
			err = errors.Join(err, d.removeVolumes(ctx, data))
		}
		if err != nil {
			return err
		}
		return d.dropClaim(ctx, theirs)
	})
	return miscounted, err
}
