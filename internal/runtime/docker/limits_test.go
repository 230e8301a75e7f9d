package docker_test

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// neighbour returns a rig for a second pod of the same runtime.
func (r rig) neighbour() rig {
	r.pod.ID = "pod2"
	return r
}

func (r rig) ip(t testing.TB) string {
	t.Helper()
	return testkit.Value(r.Pod(t.Context(), r.pod.ID))(t).IP
}

func TestABlockedPortIsClosedBothWaysButNotOnLoopback(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	mail := workload.Container{Name: "mail", Args: []string{"-http=587"}}
	free := r.neighbour()
	free.start(t, mail)
	free.serve(t, workload.Container{})
	outside := "/fetch?url=http://" + free.ip(t) + ":587/"

	for _, spare := range []bool{false, true} {
		r.pod.ID, r.pod.BlockedPorts = fmt.Sprint("spare", spare), []int{25, 587}
		if spare {
			testkit.Value(r.CreatePod(t.Context(), runtime.PodConfig{ID: r.pod.ID}))(t)
		}
		r.start(t, mail)
		r.serve(t, workload.Container{})
		if _, err := r.request(t.Context(), "GET", outside, ""); err == nil || !strings.Contains(err.Error(), "permission denied") {
			t.Errorf("in pod %s, a call to a blocked port gives %v", r.pod.ID, err)
		}
		r.await(t, "/fetch?url=http://localhost:587/", "version")
		r.await(t, "/fetch?url=http://"+free.ip(t)+":8080/", "version")

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		if conn, err := r.Dial(ctx, r.pod.ID, "tcp", 587); err == nil {
			conn.Close()
			t.Errorf("pod %s can be called at a blocked port", r.pod.ID)
		}
		cancel()
	}

	r.pod.BlockedPorts = nil
	r.serve(t, workload.Container{})
	r.await(t, outside, "version")
}

func TestLimitsOfAContainerAreItsConfigsChoice(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	// CAP_NET_ADMIN and CAP_NET_RAW are bits 12 and 13.
	const script = `while read name bits; do [ $name = CapBnd: ] && echo $((0x$bits >> 12 & 3)); done </proc/self/status; ls /new; ls /old`
	old := r.mount(t, "/old")
	for _, strict := range []bool{false, true} {
		config := runtime.ContainerConfig{Container: idle(t, "app", testimage.Nginx), NoRawSockets: strict, LostAndFound: strict}
		config.Mounts = []workload.Mount{old, r.mount(t, "/new")}
		want := map[bool]string{false: "2", true: "0\nlost+found"}[strict]
		if got := r.output(t, r.startWith(t, config), "sh", "-c", script); got != want {
			t.Errorf("with the limits %v the container sees %q, want %q", strict, got, want)
		}
	}
}

func TestSocketsAreTheAppsOwn(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	r.serveEndpoints("ours", 28669)
	other := r.neighbour()
	other.serve(t, workload.Container{})
	r.start(t, workload.Container{Name: "private", Args: []string{"-bind=127.0.0.1", "-http=3000", "-udp=53"}})
	r.serve(t, workload.Container{})
	r.await(t, "/fetch?url=http://127.0.0.1:3000/", "version")

	// One connection comes in, and stays for as long as the one that it makes the app open.
	conn := testkit.Value(r.Dial(t.Context(), r.pod.ID, "tcp", 8080))(t)
	defer conn.Close()
	fmt.Fprintf(conn, "GET /fetch?url=http://%s:8080/slow?for=9s HTTP/1.0\r\n\r\n", other.ip(t))
	var got runtime.Sockets
	testkit.Eventually(t, "the app has called", func() bool {
		got = testkit.Value(r.Sockets(t.Context(), r.pod.ID))(t)
		return len(got.Outbound) > 0
	})
	if want := netip.MustParseAddrPort(other.ip(t) + ":8080"); !slices.Equal(got.Outbound, []netip.AddrPort{want}) {
		t.Errorf("the outbound connections are %v, want %v", got.Outbound, want)
	}
	// Without IPv6 the app listens on 0.0.0.0.
	listening := strings.Replace(fmt.Sprint(got.Listening), "{tcp 0.0.0.0:8080} {tcp 127.0.0.1:3000}", "{tcp 127.0.0.1:3000} {tcp [::]:8080}", 1)
	if want := "[{tcp 127.0.0.1:3000} {tcp [::]:8080} {udp 127.0.0.1:53}]"; listening != want {
		t.Errorf("the pod listens on %s, want %s", listening, want)
	}
}

func TestWrittenCountsTheBlocksThatARestartWouldLose(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	app := idle(t, "app", testimage.Redis) // Its image declares the volume /data.
	app.Mounts = []workload.Mount{r.mount(t, "/kept")}
	run := r.start(t, app)
	if got := testkit.Value(r.Written(t.Context(), run.ID))(t); got.Bytes != 0 || len(got.Files) != 0 {
		t.Errorf("a new container has written %+v", got)
	}

	const script = `fill() { openssl rand -out $1 $2; }; fill /data/dump.rdb 3145728; fill /tmp/small 1048576; fill /kept/big 8388608;
		cp --sparse=always /tmp/zeros /tmp/sparse; rm /tmp/zeros`
	testkit.Must(t, r.CopyIn(t.Context(), run.ID, "/tmp", tarOf(t, map[string]string{"zeros": string(make([]byte, 16<<20))})))
	if complaint := r.output(t, run, "sh", "-c", script); complaint != "" {
		t.Fatal(complaint)
	}
	got := testkit.Value(r.Written(t.Context(), run.ID))(t)
	var paths []string
	for _, file := range got.Files {
		paths = append(paths, file.Path)
	}
	if got.Bytes < 4<<20 || got.Bytes > 5<<20 || !slices.Equal(paths, []string{"/data/dump.rdb", "/tmp/small", "/tmp/sparse"}) {
		t.Errorf("after 4 MiB the container has written %+v", got)
	}
}
