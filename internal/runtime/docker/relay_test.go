package docker_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/bridge"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/runtime/runtimetest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestADeadRelayIsNoVerdictAndComesBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{Dial: bridge.DialRelay})
	r.serve(t, workload.Container{})
	if _, err := r.Dial(t.Context(), r.pod.ID, "tcp", 81); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("a closed port gives %v", err)
	}
	udp, err := r.Dial(t.Context(), r.pod.ID, "udp", 81)
	testkit.Must(t, err)
	defer udp.Close()
	_, err = udp.Write([]byte("anyone?"))
	testkit.Must(t, err)
	if _, err := udp.Read(make([]byte, 1)); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("a closed UDP port gives %v", err)
	}
	open, err := r.Dial(t.Context(), r.pod.ID, "tcp", 8080)
	testkit.Must(t, err)
	defer open.Close()

	testkit.Must(t, testimage.Docker(t).ContainerKill(t.Context(), r.containers(t, docker.RoleRelay)[0].ID, "KILL"))
	if _, err := open.Read(make([]byte, 1)); !errors.Is(err, workload.ErrRuntimeAway) || errors.Is(err, io.EOF) {
		t.Errorf("an open connection ends with %v", err)
	}
	testkit.Eventually(t, "the relay is back", func() bool {
		_, err := r.request(t.Context(), http.MethodGet, "/", "")
		if err != nil && !errors.Is(err, workload.ErrRuntimeAway) {
			t.Fatalf("while the relay is down a request gives %v", err)
		}
		return err == nil
	})

	testkit.Must(t, r.RemovePod(t.Context(), r.pod.ID))
	testkit.Eventually(t, "the relay goes with the last pod", func() bool { return len(r.containers(t, "")) == 0 })
}

// serveEndpoints gives the pods of the rig's account the name "<name>-peer".
func (r rig) serveEndpoints(name string, port int) *runtimetest.Services {
	services := &runtimetest.Services{Name: name, Port: port}
	services.SetNames(r, r.pod.Workload.Account, name+"-peer")
	r.SetServices(services)
	return services
}

func TestAPodCallsEndpointsByName(t *testing.T) {
	t.Parallel()
	old := newRig(t, docker.Config{})
	services := old.serveEndpoints("old", 28669)
	services.SetNames(old, "", "mc-first.localhost", "two words", "a\n127.0.0.9 b")
	if found := old.containers(t, ""); len(found) > 0 {
		t.Errorf("without a pod there are the containers %v", found)
	}
	old.serve(t, workload.Container{})
	hosts := old.get(t, "/files/etc/hosts")
	if !strings.Contains(hosts, "mc-first.localhost") || strings.Contains(hosts, "words") || strings.Contains(hosts, "127.0.0.9") {
		t.Fatalf("a new pod's /etc/hosts is %q", hosts)
	}
	old.await(t, "/fetch?url=http://mc-first.localhost:28669/", "old: pod1 of tests")

	services.SetNames(old, "", "mc-2.localhost")
	testkit.Eventually(t, "a running pod has the new name alone", func() bool {
		hosts := old.get(t, "/files/etc/hosts")
		return strings.Contains(hosts, "mc-2.localhost") && !strings.Contains(hosts, "mc-first") && strings.Contains(hosts, old.pod.ID)
	})

	// A new process adopts the pod, and has come up on another port.
	next := newRig(t, docker.Config{Instance: old.instance})
	next.serveEndpoints("next", 28670).SetNames(next, "", "mc-third.localhost")
	_, err := next.Pod(t.Context(), next.pod.ID)
	testkit.Must(t, err)
	next.await(t, "/files/etc/hosts", "mc-third.localhost")
	next.await(t, "/fetch?url=http://127.0.0.1:28670/", "next: pod1 of tests")
	next.await(t, "/fetch?url=http://next-peer/", "next: pod1 of tests called 80")
	testkit.Must(t, old.RemovePod(t.Context(), old.pod.ID))
}

func TestAnAppInASparePodKnowsItsPeersFromItsStartAndKeepsPort80(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	r.serveEndpoints("our", 28669)
	_, err := r.CreatePod(t.Context(), runtime.PodConfig{ID: r.pod.ID})
	testkit.Must(t, err)
	run := r.start(t, workload.Container{Name: "first", Args: []string{"-read", "/etc/hosts", "-exit", "0"}})
	var hosts strings.Builder
	testkit.Must(t, r.Logs(t.Context(), run.ID, func(line runtime.LogLine) { hosts.WriteString(line.Text + "\n") }))
	if !strings.Contains(hosts.String(), "our-peer") {
		t.Errorf("at its start the app read %q", hosts.String())
	}

	r.start(t, workload.Container{Name: "web", Args: []string{"-http", "80"}})
	r.serve(t, workload.Container{})
	r.await(t, "/fetch?url=http://localhost/", "version")
	r.await(t, "/fetch?url=http://our-peer/", "our: pod1 of tests called 80")
}

func TestAnAppKeepsAPortThatIsAlsoBunnysims(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	r.serveEndpoints("bunnysim", 8080)
	r.serve(t, workload.Container{Probes: workload.Probes{Readiness: &workload.Probe{TCP: &workload.TCPCheck{Port: 8080}}}})
	if answer := r.get(t, "/fetch?url=http://127.0.0.1:8080/"); strings.Contains(answer, "bunnysim: pod1") {
		t.Errorf("on its own port the pod hears %q", answer)
	}
}

func TestAProbeThroughTheRelayPassesBesideAThousandDownloads(t *testing.T) {
	r := newRig(t, docker.Config{Dial: bridge.DialRelay})
	idle := r.neighbour()
	idle.serve(t, workload.Container{})
	r.serve(t, workload.Container{})

	var downloads sync.WaitGroup
	defer downloads.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	arrived := make([]atomic.Int64, 1024)
	total := func() (sum int64) {
		for i := range arrived {
			sum += arrived[i].Load()
		}
		return sum
	}
	for i := range arrived {
		downloads.Go(func() { _ = r.download(ctx, 1<<40, &arrived[i]) })
	}
	testkit.Eventually(t, "no download is starved", func() bool {
		for i := range arrived {
			if arrived[i].Load() < 256<<10 {
				return false
			}
		}
		return true
	})

	// Bytes stand in for time, so that a busy machine changes little. In one queue, each
	// of a probe's two round trips would wait behind a window of every download: 512 MiB.
	var waits []int64
	for range 9 {
		before := total()
		idle.get(t, "/healthz/live")
		waits = append(waits, total()-before)
	}
	if slices.Sort(waits); waits[len(waits)/2] > 64<<20 {
		t.Error("the probes waited behind the downloads")
	}
	t.Logf("bytes downloaded during each probe: %v", waits)
}
