package servertest

import (
	"context"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"

	ourdocker "github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// Objects is what Docker holds of one bunnysim instance, running or not.
type Objects struct {
	Containers []container.Summary
	Networks   []network.Summary
	// Volumes hold apps' data. Claims are the empty ones that say who runs the instance.
	Volumes, Claims []*volume.Volume
}

// DockerObjects lists an instance's objects that have all of these labels: "name" or "name=value".
func DockerObjects(t testing.TB, instance string, labels ...string) Objects {
	t.Helper()
	ctx, docker := context.WithoutCancel(t.Context()), testimage.Docker(t)
	mine := filters.NewArgs(filters.Arg("label", "bunnysim.instance="+instance))
	for _, label := range labels {
		mine.Add("label", label)
	}
	containers, err := docker.ContainerList(ctx, container.ListOptions{All: true, Filters: mine})
	testkit.Must(t, err)
	networks, err := docker.NetworkList(ctx, network.ListOptions{Filters: mine})
	testkit.Must(t, err)
	volumes, err := docker.VolumeList(ctx, volume.ListOptions{Filters: mine})
	testkit.Must(t, err)
	objects := Objects{Containers: containers, Networks: networks}
	for _, v := range volumes.Volumes {
		switch {
		case !mine.MatchKVList("label", v.Labels): // Podman 4 lists those with any of the labels.
		case v.Labels["bunnysim.role"] == "claim":
			objects.Claims = append(objects.Claims, v)
		default:
			objects.Volumes = append(objects.Volumes, v)
		}
	}
	return objects
}

// CheckAndClear fails the test if a stopped instance left a container or a
// network, and removes all that it left.
func CheckAndClear(t testing.TB, instance string) {
	t.Helper()
	ctx, docker, left := context.WithoutCancel(t.Context()), testimage.Docker(t), DockerObjects(t, instance)
	for _, c := range left.Containers {
		t.Errorf("the container %v was left behind", c.Names)
		testkit.Must(t, docker.ContainerRemove(ctx, c.ID, container.RemoveOptions{Force: true}))
	}
	for _, n := range left.Networks {
		err := docker.NetworkRemove(ctx, n.ID)
		if ourdocker.IsMiscounted(ctx, docker, n.ID, err) {
			t.Logf("Docker lets nobody remove the empty network %s", n.Name)
			continue
		}
		t.Errorf("the network %s was left behind", n.Name)
		testkit.Must(t, err)
	}
	for _, v := range append(left.Volumes, left.Claims...) {
		testkit.Must(t, docker.VolumeRemove(ctx, v.Name, true))
	}
}
