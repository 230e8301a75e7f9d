package docker

import (
	"context"
	"slices"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"
)

// What is listed is often removed next, so each list checks the labels again.
// Podman 4 answers with the volumes that have any one of them.

func (d *daemon) containers(ctx context.Context, filter filters.Args) ([]container.Summary, error) {
	found, err := d.ContainerList(ctx, container.ListOptions{All: true, Filters: filter})
	return slices.DeleteFunc(found, func(c container.Summary) bool { return !filter.MatchKVList("label", c.Labels) }), err
}

func (d *daemon) networks(ctx context.Context, filter filters.Args) ([]network.Summary, error) {
	found, err := d.NetworkList(ctx, network.ListOptions{Filters: filter})
	return slices.DeleteFunc(found, func(n network.Summary) bool { return !filter.MatchKVList("label", n.Labels) }), err
}

func (d *daemon) volumes(ctx context.Context, filter filters.Args) ([]*volume.Volume, error) {
	found, err := d.VolumeList(ctx, volume.ListOptions{Filters: filter})
	return slices.DeleteFunc(found.Volumes, func(v *volume.Volume) bool { return !filter.MatchKVList("label", v.Labels) }), err
}
