package tunnel_test

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/nettest"

	"github.com/bunnysim/bunnysim/internal/runtime/agent/tunnel"
)

var errDown = errors.New("down")

// link is a tunnel whose far end leaves each stream to the test.
type link struct {
	*tunnel.Session
	opened chan *tunnel.Stream
	wire   net.Conn
}

func newLink(t *testing.T) link {
	near, far := net.Pipe()
	l := link{tunnel.New(near, tunnel.Config{Down: errDown}), make(chan *tunnel.Stream, 1), far}
	relay := tunnel.New(far, tunnel.Config{Relay: true, Handle: func(_ context.Context, stream *tunnel.Stream) {
		switch stream.RemoteAddr().String() {
		case "closed":
			stream.Fail(&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED})
		case "silent":
		default:
			stream.Accept()
			l.opened <- stream
		}
	}})
	run(t, l.Session)
	run(t, relay)
	return l
}

func run(t *testing.T, session *tunnel.Session) {
	var running sync.WaitGroup
	running.Go(func() { _ = session.Run(t.Context()) })
	t.Cleanup(running.Wait)
}

func (l link) pair(t *testing.T, network string) (near, far *tunnel.Stream) {
	t.Helper()
	near, err := l.Dial(t.Context(), network, "open")
	if err != nil {
		t.Fatal(err)
	}
	return near, <-l.opened
}

func TestAStreamIsAProperConn(t *testing.T) {
	l := newLink(t)
	nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
		near, far := l.pair(t, "tcp")
		return near, far, func() { near.Close(); far.Close() }, nil
	})
}

func TestAStreamThatIsNotReadHoldsUpOnlyItsWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLink(t)
		stuck, _ := l.pair(t, "tcp")
		_ = stuck.SetDeadline(time.Now().Add(time.Second))
		if n, err := stuck.Write(make([]byte, 8<<20)); err == nil || n > 256<<10 {
			t.Errorf("%d bytes were taken, with the error %v", n, err)
		}

		near, far := l.pair(t, "tcp")
		go func() {
			_, _ = near.Write(make([]byte, 8<<20))
			near.Close()
		}()
		if n, err := io.Copy(io.Discard, far); n != 8<<20 || err != nil {
			t.Errorf("another stream passed %d bytes, with the error %v", n, err)
		}
	})
}

func TestDatagramsKeepTheirSizes(t *testing.T) {
	near, far := newLink(t).pair(t, "udp")
	buffer := make([]byte, 1<<17)
	for range 10 { // More than a window.
		for _, size := range []int{1, 0, 65507, 1200} {
			if _, err := near.Write(buffer[:size]); err != nil {
				t.Fatal(err)
			}
			if n, err := far.Read(buffer); n != size || err != nil {
				t.Fatalf("read %d bytes of %d, with the error %v", n, size, err)
			}
		}
	}
}

func TestOnlyTheTunnelsOwnFailuresWrapDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dial := func(session *tunnel.Session, address string) error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err := session.Dial(ctx, "tcp", address)
			return err
		}
		l := newLink(t)
		if err := dial(l.Session, "closed"); !errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, errDown) {
			t.Errorf("a closed port gives %v", err)
		}
		if err := dial(l.Session, "silent"); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errDown) {
			t.Errorf("a silent target gives %v", err)
		}

		near, _ := net.Pipe()
		frozen := tunnel.New(near, tunnel.Config{Down: errDown})
		run(t, frozen)
		if err := dial(frozen, "open"); !errors.Is(err, errDown) {
			t.Errorf("a silent relay gives %v", err)
		}

		stream, _ := l.pair(t, "tcp")
		l.wire.Close()
		if _, err := stream.Read(make([]byte, 1)); !errors.Is(err, errDown) {
			t.Errorf("a read from a broken tunnel gives %v", err)
		}
		if err := dial(l.Session, "open"); !errors.Is(err, errDown) {
			t.Errorf("a broken tunnel gives %v", err)
		}
	})
}

func TestSpliceLetsGoOfASocketWhosePeerNeverCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := newLink(t).pair(t, "tcp")
		socket, peer := net.Pipe()
		go tunnel.Splice(far, socket)
		_, _ = near.Write([]byte("last bytes"))
		near.Close()
		if got, err := io.ReadAll(peer); string(got) != "last bytes" || err != nil {
			t.Errorf("the peer read %q, %v", got, err)
		}
	})
}
