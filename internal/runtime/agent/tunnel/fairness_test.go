package tunnel_test

import (
	"context"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime/agent/tunnel"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// slowWire carries 10 MB a second.
type slowWire struct{ net.Conn }

func (w slowWire) Write(p []byte) (n int, err error) {
	for piece := range slices.Chunk(p, 100_000) {
		time.Sleep(time.Duration(len(piece)) * 100)
		if _, err := w.Conn.Write(piece); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

// busyTunnel has a relay that sends to every stream without end, in writes of the given size.
// It returns how much has arrived on each of its downloads.
func busyTunnel(t *testing.T, downloads, writeSize int) (*tunnel.Session, []atomic.Int64) {
	near, far := net.Pipe()
	session := tunnel.New(near, tunnel.Config{})
	run(t, session)
	run(t, tunnel.New(slowWire{far}, tunnel.Config{Relay: true, Handle: func(_ context.Context, stream *tunnel.Stream) {
		stream.Accept()
		for data := make([]byte, writeSize); ; {
			if _, err := stream.Write(data); err != nil {
				return
			}
		}
	}}))
	arrived := make([]atomic.Int64, downloads)
	for i := range arrived {
		go func() {
			stream, err := session.Dial(t.Context(), "tcp", "download")
			for buffer := make([]byte, 32<<10); err == nil; {
				var n int
				n, err = stream.Read(buffer)
				arrived[i].Add(int64(n))
			}
		}()
	}
	time.Sleep(3 * time.Second)
	return session, arrived
}

func TestAProbeDoesNotWaitBehindDownloads(t *testing.T) {
	testkit.Slow(t)
	for _, writeSize := range []int{1 << 10, 64 << 10} {
		synctest.Test(t, func(t *testing.T) {
			session, _ := busyTunnel(t, 200, writeSize)
			began := time.Now()
			probe := testkit.Value(session.Dial(t.Context(), "tcp", "probe"))(t)
			testkit.Value(io.ReadFull(probe, make([]byte, 10<<10)))(t)
			// A frame of each download would take 1.3 s, and a window of each 5 s.
			if took := time.Since(began); took > 200*time.Millisecond {
				t.Errorf("behind writes of %d bytes a probe took %v", writeSize, took)
			}
		})
	}
}

func TestDownloadsShareThePipeEvenly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, arrived := busyTunnel(t, 200, 64<<10)
		var shares []int64
		for i := range arrived {
			shares = append(shares, arrived[i].Load())
		}
		if least, most := slices.Min(shares), slices.Max(shares); least < 64<<10 || most > 4*least {
			t.Errorf("of 30 MB, one download got %d bytes and another %d", least, most)
		}
	})
}
