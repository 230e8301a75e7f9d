package bridge_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/agent/tunnel"
	"github.com/bunnysim/bunnysim/internal/runtime/bridge"
	"github.com/bunnysim/bunnysim/internal/runtime/runtimetest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const podIP = "10.208.2.2"

var shop = runtime.PodConfig{ID: "pod1", Workload: workload.Key{Account: "alice", ID: "shop"}}

// rig is a network with one pod, whose relay and sandbox the test plays.
type rig struct {
	*bridge.Network
	services *runtimetest.Services
	relay    *tunnel.Session
	sandbox  net.Conn
	lines    *bufio.Scanner
}

func inBubble(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		r := &rig{services: &runtimetest.Services{Port: 28669}}
		r.relay = tunnel.New(far, tunnel.Config{Relay: true, Handle: func(_ context.Context, stream *tunnel.Stream) {
			stream.Fail(map[string]error{podIP + ":1": syscall.ECONNREFUSED, podIP + ":2": syscall.EMFILE}[stream.RemoteAddr().String()])
		}})
		go func() { _ = r.relay.Run(t.Context()) }()
		r.Network = bridge.New(bridge.Config{
			Dial: bridge.DialRelay, Timeout: time.Minute, Log: slog.New(slog.DiscardHandler), Away: func() bool { return false },
			StartRelay: func(context.Context) (io.ReadWriteCloser, func(), error) { return near, func() {}, nil },
		})
		defer r.Close(t.Context())
		r.SetServices(r.services)
		r.Add(t.Context(), shop.ID, bridge.Sandbox{ID: "first", Address: netip.MustParsePrefix(podIP + "/22")})
		r.sandbox = testkit.Value(r.relay.Dial(t.Context(), "tcp", podIP+":"+tunnel.SandboxPort))(t)
		r.lines = bufio.NewScanner(r.sandbox)
		synctest.Wait()
		test(t, r)
	})
}

// readUntil returns the lines that the sandbox is sent, up to one with that first word, and that one's second word.
func (r *rig) readUntil(word string) (lines, number string) {
	for r.lines.Scan() {
		words := strings.Fields(r.lines.Text())
		if words[0] == word && words[1] != "0" {
			return lines + strings.Join(words[2:], " "), words[1]
		}
		lines += strings.Join(words, " ") + "; "
	}
	return lines, ""
}

func TestAContainerWaitsUntilItsSandboxHasItsSettings(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.services.SetNames(r, "alice", "files.example", "no name")
		pod, prepared := shop, make(chan error, 1)
		pod.BlockedPorts = []int{25, 587}
		go func() {
			_, err := r.Prepare(t.Context(), pod)
			prepared <- err
		}()
		lines, number := r.readUntil(tunnel.NamesLine)
		if !strings.HasSuffix(lines, "hosts 28669; block 25 587; tls 0; files.example") {
			t.Errorf("the sandbox was sent %q", lines)
		}
		fmt.Fprint(r.sandbox, "nonsense\nsockets 9 {\n0\n")
		if synctest.Wait(); len(prepared) > 0 {
			t.Fatal("Prepare did not wait for the answer")
		}
		fmt.Fprintln(r.sandbox, number)
		if synctest.Wait(); len(prepared) == 0 {
			t.Fatal("Prepare still waits")
		}
		testkit.Must(t, <-prepared)
		if _, err := r.Prepare(t.Context(), pod); !errors.Is(err, workload.ErrRuntimeAway) {
			t.Errorf("with a silent sandbox, Prepare returned %v", err)
		}
	})
}

func TestAPodWithNothingToLearnWaitsForNobody(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		pod, began := shop, time.Now()
		pod.BlockedPorts = []int{25}
		r.Created(pod)
		testkit.Value(r.Prepare(t.Context(), pod))(t)
		if time.Since(began) > 0 {
			t.Errorf("Prepare took %v", time.Since(began))
		}
	})
}

func TestAnAdoptedPodKeepsItsBlockedPorts(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.Assign(shop.ID, shop.Workload)
		synctest.Wait()
		go func() { _, _ = r.Sockets(t.Context(), shop.ID) }()
		if lines, _ := r.readUntil(tunnel.SocketsLine); lines != "hosts 28669; hosts 28669; tls 0; peers 0; " {
			t.Errorf("the sandbox was sent %q", lines)
		}
	})
}

func TestOnlyThePodsOwnRefusalIsAVerdict(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		_, refused := r.Dial(t.Context(), shop.ID, "tcp", 1)
		_, shortage := r.Dial(t.Context(), shop.ID, "tcp", 2)
		_, silence := r.Sockets(t.Context(), shop.ID)
		if !errors.Is(refused, syscall.ECONNREFUSED) || errors.Is(refused, workload.ErrRuntimeAway) ||
			!errors.Is(shortage, workload.ErrRuntimeAway) || !errors.Is(silence, workload.ErrRuntimeAway) {
			t.Errorf("a closed port gives %q, a relay without descriptors %q, and a silent sandbox %q", refused, shortage, silence)
		}
	})
}

func TestAReusedAddressDoesNotKeepItsOwner(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.Assign(shop.ID, shop.Workload)
		r.Add(t.Context(), "pod2", bridge.Sandbox{ID: "second", Address: netip.MustParsePrefix(podIP + "/22")})
		r.Remove(shop.ID, "first")
		if got := r.CallerAt(netip.MustParseAddr(podIP)); got != (runtime.Caller{Pod: "pod2"}) {
			t.Errorf("the address is that of %+v", got)
		}
	})
}
