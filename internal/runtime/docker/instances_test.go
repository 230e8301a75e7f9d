package docker_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func (r rig) networks(t *testing.T) []network.Summary {
	t.Helper()
	found, err := testimage.Docker(t).NetworkList(t.Context(), network.ListOptions{Filters: r.filter()})
	testkit.Must(t, err)
	return found
}

func TestInstancesWithLikeIDsLeaveEachOtherAlone(t *testing.T) {
	t.Parallel()
	ours, theirs := newRig(t, docker.Config{}), newRig(t, docker.Config{})
	app := workload.Container{Mounts: []workload.Mount{theirs.mount(t, "/data")}}
	run := theirs.serve(t, app)
	_, err := theirs.request(t.Context(), http.MethodPut, "/files/data/note", "theirs")
	testkit.Must(t, err)

	ours.serve(t, app)
	if note, err := ours.request(t.Context(), http.MethodGet, "/files/data/note", ""); err == nil {
		t.Errorf("our volume holds %q", note)
	}
	if _, err := ours.Exec(t.Context(), run.ID, runtime.Command{Args: []string{testimage.Entrypoint, "-exit=0"}}); !errors.Is(err, runtime.ErrNotFound) {
		t.Errorf("Exec in their container returned %v", err)
	}
	testkit.Must(t, ours.Close(t.Context()))
	testkit.Must(t, ours.RemoveVolume(t.Context(), app.Mounts[0].Volume))

	if containers, networks := ours.containers(t, ""), ours.networks(t); len(containers)+len(networks) > 0 {
		t.Errorf("Close left %v and %v", containers, networks)
	}
	if note := theirs.get(t, "/files/data/note"); note != "theirs" {
		t.Errorf("their volume holds %q", note)
	}
}

func TestALostNetworkIsMadeAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	_, err := r.CreatePod(t.Context(), r.pod)
	testkit.Must(t, err)
	engine, lost := testimage.Docker(t), r.networks(t)[0].ID
	// A relay may be starting meanwhile.
	testkit.Eventually(t, "the network is removed", func() bool {
		for _, c := range r.containers(t, "") {
			_ = engine.ContainerRemove(t.Context(), c.ID, container.RemoveOptions{Force: true})
		}
		return engine.NetworkRemove(t.Context(), lost) == nil
	})
	r.serve(t, workload.Container{})
}

func TestATwinOfTheNetworkIsRemoved(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	r.serve(t, workload.Container{})
	inUse := r.networks(t)[0]
	_, err := testimage.Docker(t).NetworkCreate(t.Context(), inUse.Name+"-twin", network.CreateOptions{Labels: inUse.Labels})
	testkit.Must(t, err)

	r.pod.ID = "pod2"
	r.serve(t, workload.Container{})
	if left := r.networks(t); len(left) != 1 || left[0].ID != inUse.ID {
		t.Errorf("the networks are %v, want only %s", left, inUse.ID)
	}
}

func TestAJoinedContainerLeavesBeforeTheNetworkGoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	// Another instance's sandbox stands in for the container that bunnysim runs in.
	host := newRig(t, docker.Config{})
	_, err := host.CreatePod(t.Context(), host.pod)
	testkit.Must(t, err)
	self := host.containers(t, docker.RoleSandbox)[0].ID
	attachments := func() int {
		c, err := testimage.Docker(t).ContainerInspect(t.Context(), self)
		testkit.Must(t, err)
		return len(c.NetworkSettings.Networks)
	}

	testkit.Must(t, r.JoinAs(t.Context(), self))
	testkit.Must(t, r.JoinAs(t.Context(), self))
	if n := attachments(); n != 2 {
		t.Errorf("after joining it is on %d networks", n)
	}
	testkit.Must(t, r.Leave(t.Context()))
	if n, left := attachments(), r.networks(t); n != 1 || len(left) > 0 {
		t.Errorf("after Leave it is on %d networks, and %v are left", n, left)
	}

	testkit.Must(t, r.JoinAs(t.Context(), self))
	_, err = r.CreatePod(t.Context(), r.pod)
	testkit.Must(t, err)
	testkit.Must(t, r.Leave(t.Context()))
	if pod, err := r.Pod(t.Context(), r.pod.ID); err != nil || !pod.Running {
		t.Errorf("after Leave the pod is %+v: %v", pod, err)
	}
	testkit.Must(t, r.Close(t.Context()))
	if n, left := attachments(), r.networks(t); n != 1 || len(left) > 0 {
		t.Errorf("after Close it is on %d networks, and %v are left", n, left)
	}
}

func TestOwnContainerIsReadFromTheMounts(t *testing.T) {
	const id = "3f4e5d6c7b8a99887766554433221100ffeeddccbbaa00112233445566778899"
	for mounts, want := range map[string]string{
		"612 590 254:1 /var/lib/docker/containers/" + id + "/hostname /etc/hostname rw - ext4 /dev/vda1 rw":    id,
		"612 590 254:1 /" + id + "/hostname /etc/hostname rw - ext4 /dev/vdb rw":                               id,
		"98 80 0:44 /containers/overlay-containers/" + id + "/userdata/hostname /etc/hostname rw - tmpfs t rw": id,
		// The engine's host sees the mounts of its containers.
		"412 29 0:52 / /var/lib/docker/containers/" + id + "/mounts/shm rw - tmpfs shm rw": "",
	} {
		if got := docker.OwnContainer(mounts); got != want {
			t.Errorf("found %q in %s", got, mounts)
		}
	}
}
