package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	dataVolume = `"volumes": [{"name": "data", "size": 1}]`
	dataMount  = `"volumeMounts": [{"name": "data", "mountPath": "/data"}]`
)

type listedVolume struct {
	ID              string
	VolumeInstances []listedInstance
}

type listedInstance struct {
	ID, Status   string
	AttachedPods []string
	Usage        float64
}

func volumeOf(app servertest.App) listedVolume {
	return servertest.JSON[struct{ Items []listedVolume }](app.Call("GET", "/volumes", "").Want(http.StatusOK)).Items[0]
}

// instanceOf returns the instance that a pod holds.
func instanceOf(t *testing.T, app servertest.App, pod string) listedInstance {
	t.Helper()
	instances := volumeOf(app).VolumeInstances
	i := slices.IndexFunc(instances, func(in listedInstance) bool {
		return in.Status == "attached" && slices.Equal(in.AttachedPods, []string{pod})
	})
	if i < 0 {
		t.Fatalf("the pod %s has no instance of its own in %+v", pod, instances)
	}
	return instances[i]
}

// ownersByPod reads /data/owner in each of n pods.
func ownersByPod(app servertest.App, n int) map[string]string {
	owners := map[string]string{}
	for range n {
		answer := app.Visit("GET", "/files/data/owner").Want(http.StatusOK)
		owners[answer.Header.Get("X-Bunnysim-Pod")] = answer.Body
	}
	return owners
}

func TestEachPodOfANonRootAppHasAVolumeInstanceUntilThatIsDeleted(t *testing.T) {
	t.Parallel()
	image := testimage.Variant(t, unusedName()+":1", testimage.Config{User: "1000:1000"})
	s := servertest.Docker(t, servertest.TimeScale(2))
	app := s.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", image, servertest.CDN, dataMount, listening(8080))}, dataVolume, podCount(2)))
	pods := podNames(app.WaitStatus("active"))
	volume := "/volumes/" + volumeOf(app).ID
	wantInstances := func(n int) {
		t.Helper()
		testkit.Eventually(t, fmt.Sprintf("%d instances, in the API and in Docker", n), func() bool {
			return len(volumeOf(app).VolumeInstances) == n && len(servertest.DockerObjects(t, s.Store.Instance()).Volumes) == n
		})
	}

	// The user is not root, and may write to its volume.
	app.Visit("PUT", "/files/outside").Want(http.StatusForbidden)
	for _, pod := range pods {
		control(t, s, pod, 8080, "write=/data/owner="+pod)
	}
	if owners := ownersByPod(app, 2); owners[pods[0]] != pods[0] || owners[pods[1]] != pods[1] {
		t.Errorf("each pod wrote its own name, and they read %v", owners)
	}
	wantInstances(2)

	// Use is measured for each instance.
	const written, gigabyte = 500_000, 1 << 30
	control(t, s, pods[0], 8080, "write=/data/big="+strings.Repeat("x", written))
	s.Clock.Advance(30 * time.Second)
	testkit.Eventually(t, "the use to be measured", func() bool { return instanceOf(t, app, pods[0]).Usage*gigabyte >= written })
	if full, empty := instanceOf(t, app, pods[0]).Usage*gigabyte, instanceOf(t, app, pods[1]).Usage*gigabyte; full > 2*written || empty > written/2 {
		t.Errorf("after %d bytes were written to the first, the instances hold %.0f and %.0f", written, full, empty)
	}

	// Only a detached instance can be deleted, and the other keeps its data.
	second := volume + "/instances/" + instanceOf(t, app, pods[1]).ID
	app.Call("DELETE", second, "").Want(http.StatusBadRequest)
	scaleTo(app, 1)
	wantInstances(2)
	app.Call("DELETE", second, "").Want(http.StatusOK)
	wantInstances(1)
	if owners := ownersByPod(app, 1); owners[pods[0]] != pods[0] {
		t.Errorf("the pod that is left reads %v", owners)
	}

	// Detaching takes the volume from the pods, and keeps the data until that is deleted.
	app.Call("POST", volume+"/detach", "").Want(http.StatusOK)
	settledAt(app, 1)
	app.Visit("GET", "/files/data/owner").Want(http.StatusNotFound)
	if left := volumeOf(app).VolumeInstances; len(left) != 1 || left[0].Status != "detached" || left[0].Usage*gigabyte < written {
		t.Errorf("after the detach the instances are %+v", left)
	}
	app.Call("DELETE", volume, "").Want(http.StatusOK)
	app.Call("DELETE", volume, "").Want(http.StatusNotFound)
	testkit.Eventually(t, "the data to go", func() bool { return len(servertest.DockerObjects(t, s.Store.Instance()).Volumes) == 0 })
}

// This Redis saves only when it gets SIGTERM, so its data also shows that each stop was graceful.
func TestRedisSidecarKeepsItsData(t *testing.T) {
	t.Parallel()
	redis := testimage.Program(t, "redis-server", testimage.Config{User: "999:999"})
	s := servertest.Docker(t)
	app := s.Create(servertest.AppJSON([]string{
		web(t, s),
		servertest.ContainerJSON("redis", redis, dataMount, listening(6379),
			servertest.Args("--dir", "/data", "--save", "3600 1", "--protected-mode", "no"),
			anycast(fmt.Sprintf(`{"containerPort": 6379, "exposedPort": %d}`, freePort(t)))),
	}, dataVolume))

	for i, event := range []struct {
		name   string
		happen func()
	}{
		{"the first deploy", func() {}},
		{"a rollout", func() { patchContainer(app, servertest.Args("-version", "v2")) }},
		{"an undeploy", func() {
			app.Call("POST", "/undeploy", "").Want(http.StatusOK)
			app.Wait("its pod to go", func(o servertest.Overview) bool { return len(o.Pods()) == 0 })
			app.Call("POST", "/deploy", "").Want(http.StatusOK)
		}},
		{"a restart of bunnysim", func() {
			s.Stop()
			s.Start()
		}},
	} {
		event.happen()
		settledAt(app, 1)
		if got, want := askRedis(t, app.Endpoints()[1].PublicHost, "INCR visits"), fmt.Sprintf(":%d", i+1); got != want {
			t.Fatalf("after %s Redis counts %s, want %s; it wrote %q", event.name, got, want, logsByContainer(s, app)["redis"])
		}
	}
}

func askRedis(t *testing.T, address, command string) string {
	t.Helper()
	conn := dialPatiently(t, "tcp", address)
	defer conn.Close()
	_, err := fmt.Fprintf(conn, "%s\r\n", command)
	testkit.Must(t, err)
	reply, err := bufio.NewReader(conn).ReadString('\n')
	testkit.Must(t, err)
	return strings.TrimSpace(reply)
}

func dialPatiently(t *testing.T, network, address string) net.Conn {
	t.Helper()
	conn, err := net.Dial(network, address)
	testkit.Must(t, err)
	testkit.Must(t, conn.SetDeadline(time.Now().Add(testkit.Timeout)))
	return conn
}
