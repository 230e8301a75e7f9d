package docker_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestADeadRelayIsNoVerdictAndComesBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{Dial: docker.DialRelay})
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

// onePeer gives one workload a peer, which answers on HTTP alone.
type onePeer struct {
	caller workload.Key
	name   string
}

func (p onePeer) PeerNames(caller workload.Key) []string {
	if caller != p.caller {
		return nil
	}
	return []string{p.name}
}

func (onePeer) PeerPorts() []int { return []int{workload.PeerHTTPPort} }

func (onePeer) ForwardPeer(context.Context, workload.Key, int, net.Conn) bool { return false }

// serveEndpoints answers the pods' calls with "<name> serves <host>".
func (r rig) serveEndpoints(t *testing.T, name string, port int) {
	server := http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprint(w, name, " serves ", request.Host)
	})}
	listener := r.ListenEndpoints(port, onePeer{r.pod.Workload, name + "-peer"})
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() {
		server.Close()
		serving.Wait()
	})
}

func TestAPodCallsEndpointsByName(t *testing.T) {
	t.Parallel()
	old := newRig(t, docker.Config{})
	old.serveEndpoints(t, "old", 28669)
	old.SetHosts([]string{"mc-first.localhost", "two words", "a\n127.0.0.9 b"})
	if found := old.containers(t, ""); len(found) > 0 {
		t.Errorf("without a pod there are the containers %v", found)
	}
	old.serve(t, workload.Container{})
	hosts := old.get(t, "/files/etc/hosts")
	if !strings.Contains(hosts, "mc-first.localhost") || strings.Contains(hosts, "words") || strings.Contains(hosts, "127.0.0.9") {
		t.Fatalf("a new pod's /etc/hosts is %q", hosts)
	}
	old.await(t, "/fetch?url=http://mc-first.localhost:28669/", "old serves mc-first.localhost:28669")

	old.SetHosts([]string{"mc-2.localhost"})
	testkit.Eventually(t, "a running pod has the new name alone", func() bool {
		hosts := old.get(t, "/files/etc/hosts")
		return strings.Contains(hosts, "mc-2.localhost") && !strings.Contains(hosts, "mc-first") && strings.Contains(hosts, old.pod.ID)
	})

	// A new process adopts the pod, and has come up on another port.
	next := newRig(t, docker.Config{Instance: old.instance})
	next.serveEndpoints(t, "next", 28670)
	next.SetHosts([]string{"mc-third.localhost"})
	_, err := next.Pod(t.Context(), next.pod.ID)
	testkit.Must(t, err)
	next.await(t, "/files/etc/hosts", "mc-third.localhost")
	next.await(t, "/fetch?url=http://127.0.0.1:28670/", "next serves")
	next.await(t, "/fetch?url=http://next-peer/", "next serves next-peer")
	testkit.Must(t, old.RemovePod(t.Context(), old.pod.ID))
}

func TestAnAppInASparePodKnowsItsPeersFromItsStartAndKeepsPort80(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	r.serveEndpoints(t, "our", 28669)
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
	r.await(t, "/fetch?url=http://our-peer/", "our serves our-peer")
}

func TestAnAppKeepsAPortThatIsAlsoBunnysims(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	r.serveEndpoints(t, "bunnysim", 8080)
	r.serve(t, workload.Container{Probes: workload.Probes{Readiness: &workload.Probe{TCP: &workload.TCPCheck{Port: 8080}}}})
	if answer := r.get(t, "/fetch?url=http://127.0.0.1:8080/"); strings.Contains(answer, "bunnysim serves") {
		t.Errorf("on its own port the pod hears %q", answer)
	}
}

func BenchmarkDial(b *testing.B) {
	const download = 16 << 20
	for _, mode := range []docker.DialMode{docker.DialAuto, docker.DialRelay} {
		r := newRig(b, docker.Config{Dial: mode})
		r.serve(b, workload.Container{})
		b.Run(string(mode)+"/connect and request", func(b *testing.B) {
			for b.Loop() {
				r.get(b, "/healthz/ready")
			}
		})
		b.Run(string(mode)+"/download", func(b *testing.B) {
			b.SetBytes(download)
			for b.Loop() {
				r.get(b, fmt.Sprint("/bytes?n=", download))
			}
		})
	}
}
