package edge_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// serveTCP starts a pod that handles each connection.
func (r *rig) serveTCP(pod string, handle func(net.Conn)) {
	l := testkit.Value(net.Listen("tcp", "127.0.0.1:0"))(r.t)
	r.t.Cleanup(func() { l.Close() })
	r.listens(pod, l.Addr())
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
}

func echo(conn net.Conn) { _, _ = io.Copy(conn, conn) }

// serveUDP starts a pod that sends each datagram back behind its name.
func (r *rig) serveUDP(pod string) {
	socket := testkit.Value(net.ListenPacket("udp", "127.0.0.1:0"))(r.t)
	r.t.Cleanup(func() { socket.Close() })
	r.listens(pod, socket.LocalAddr())
	go func() {
		buffer := make([]byte, 1<<16)
		for n, from, err := socket.ReadFrom(buffer); err == nil; n, from, err = socket.ReadFrom(buffer) {
			_, _ = socket.WriteTo(append([]byte(pod+" "), buffer[:n]...), from)
		}
	}()
}

func gameRig(t *testing.T, pods ...string) *rig {
	r := newRig(t)
	r.route("game", portRoute(0, "tcp", "udp"))
	r.ready(pods...)
	return r
}

func (r *rig) connect(network string) net.Conn {
	conn := testkit.Value(net.Dial(network, loopback(r.port("game"))))(r.t)
	r.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return conn
}

func wantReply(t *testing.T, conn net.Conn, message, want string) {
	t.Helper()
	testkit.Value(io.WriteString(conn, message))(t)
	got := make([]byte, len(want))
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
		t.Fatalf("the reply is %.40q (%v), want %.40q", got, err, want)
	}
}

func TestTCPPassesAHalfCloseOn(t *testing.T) {
	r := gameRig(t, "DE-1")
	r.serveTCP("DE-1", func(conn net.Conn) {
		n, _ := io.Copy(io.Discard, conn)
		fmt.Fprint(conn, n)
	})
	conn := r.connect("tcp")
	testkit.Value(conn.Write(make([]byte, 1_000_000)))(t)
	_ = conn.(*net.TCPConn).CloseWrite()
	if got := string(testkit.Value(io.ReadAll(conn))(t)); got != "1000000" {
		t.Errorf("the pod counted %q bytes", got)
	}
}

func TestAFlowOutlivesChangesToItsRouteButNotItsDeletion(t *testing.T) {
	testkit.Slow(t)
	r := gameRig(t, "DE-1", "DE-2") // DE-1 refuses
	r.serveTCP("DE-2", echo)
	conn := r.connect("tcp")
	wantReply(t, conn, "ping", "ping")
	r.await("a report of the open flow", func() bool { return r.total.BytesIn == 4 && r.total.BytesOut == 4 })
	if r.requests != 0 || r.total.Pod != "DE-2" {
		t.Errorf("reported %d requests, with %+v", r.requests, r.total)
	}
	r.route("game", portRoute(0, "udp", "tcp"))
	wantReply(t, conn, "again", "again")
	r.route("game", nil)
	wantHangUp(t, conn)
}

func wantHangUp(t *testing.T, conn net.Conn) {
	t.Helper()
	if _, err := conn.Read(make([]byte, 1)); err == nil || os.IsTimeout(err) {
		t.Errorf("the connection is still open: %v", err)
	}
}

func TestTCPWithNoReadyPodIsReset(t *testing.T) {
	conn, err := net.Dial("tcp", loopback(gameRig(t).port("game")))
	if err == nil {
		defer conn.Close()
		_, err = conn.Read(make([]byte, 1))
	}
	if err == nil || errors.Is(err, io.EOF) {
		t.Errorf("got %v, want a reset", err)
	}
}

func TestDrainClosesIdleFlowsAndWaitsForOneThatIsOwedAnAnswer(t *testing.T) {
	testkit.Slow(t)
	r := gameRig(t, "DE-1")
	asked, release := make(chan struct{}), make(chan struct{})
	r.serveUDP("DE-1")
	r.serveTCP("DE-1", func(conn net.Conn) {
		for b := make([]byte, 1); ; {
			if _, err := conn.Read(b); err != nil {
				return
			}
			if b[0] == '?' {
				close(asked)
				<-release
			}
			fmt.Fprint(conn, "!")
		}
	})
	waiting, idle := r.connect("tcp"), r.connect("tcp")
	testkit.Value(io.WriteString(waiting, "?"))(t)
	<-asked
	wantReply(t, r.connect("udp"), "hi", "DE-1 hi")
	wantReply(t, idle, ".", "!")

	drained := r.drain(t.Context())
	wantHangUp(t, idle)
	close(release)
	wantReply(t, waiting, "", "!")
	r.await("the drain", func() bool { return closed(drained) })
}

func TestDrainDoesNotTakeASlowReaderForIdle(t *testing.T) {
	testkit.Slow(t)
	const size = 64 << 20
	r := gameRig(t, "DE-1")
	r.serveTCP("DE-1", func(conn net.Conn) { _, _ = io.CopyN(conn, zeros{}, size) })
	conn := r.connect("tcp")
	testkit.Value(conn.Read(make([]byte, 1)))(t)
	drained := r.drain(t.Context())
	// The first report comes later than a drain closes idle flows.
	r.await("a report", func() bool { return r.total.BytesOut > 0 })
	if n, err := io.Copy(io.Discard, conn); n != size-1 {
		t.Errorf("got %d of %d bytes: %v", n+1, size, err)
	}
	<-drained
}

func TestDrainCutsFlowsWhenItsTimeIsUp(t *testing.T) {
	testkit.Slow(t)
	r := gameRig(t, "DE-1")
	r.serveTCP("DE-1", func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	conn := r.connect("tcp")
	testkit.Value(io.WriteString(conn, "?"))(t)
	r.await("the question", func() bool { return r.total.BytesIn == 1 })
	late, cancel := context.WithCancel(t.Context())
	cancel()
	<-r.drain(late)
	wantHangUp(t, conn)
}

func TestAUDPClientKeepsItsPodWhileThatIsReady(t *testing.T) {
	testkit.Slow(t)
	r := gameRig(t, "DE-1", "DE-2")
	r.serveUDP("DE-1")
	r.serveUDP("DE-2")
	ann, bob := r.connect("udp"), r.connect("udp")
	for _, message := range []string{"one", "", strings.Repeat("large", 1600)} {
		wantReply(t, ann, message, "DE-1 "+message)
		wantReply(t, bob, message, "DE-2 "+message)
	}
	r.ready("DE-2")
	wantReply(t, ann, "moved", "DE-2 moved")
	r.await("the traffic", func() bool { return r.total.BytesIn == 2*8003+5 && r.total.BytesOut == r.total.BytesIn+7*5 })
}

func TestTheLongestSilentUDPClientMakesRoom(t *testing.T) {
	r := gameRig(t, "DE-1")
	r.serveUDP("DE-1")
	r.serveUDP("DE-2")
	silent, talkative := r.connect("udp"), r.connect("udp")
	wantReply(t, talkative, "hi", "DE-1 hi")
	wantReply(t, silent, "hi", "DE-1 hi")
	for range 511 {
		wantReply(t, talkative, "hi", "DE-1 hi")
		wantReply(t, r.connect("udp"), "hi", "DE-1 hi")
	}
	// From here only a flow that is already open gets to DE-1.
	r.locked(func() { delete(r.pods, "udp DE-1") })
	r.ready("DE-1", "DE-2")
	wantReply(t, talkative, "hi", "DE-1 hi")
	wantReply(t, silent, "hi", "DE-2 hi")
}

func TestCloseCutsEverythingAndFreesThePorts(t *testing.T) {
	r := gameRig(t)
	answered := holdRequest(r, nil)
	r.serveUDP("DE-1")
	wantReply(t, r.connect("udp"), "hi", "DE-1 hi")
	stream := r.connect("tcp")
	wantReply(t, stream, "GET / HTTP/1.1\r\nHost: a\r\n\r\n", "HTTP/1.1 200")
	port := r.port("game")

	next := r.restart()
	(<-answered).want(t, http.StatusBadGateway)
	if _, err := io.ReadAll(stream); os.IsTimeout(err) {
		t.Error("a flow is still open")
	}
	next.route("game", portRoute(0, "tcp", "udp"))
	next.wantPort("game", port)
}
