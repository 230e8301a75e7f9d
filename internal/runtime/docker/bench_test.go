package docker_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/bridge"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func BenchmarkConnectAndRequest(b *testing.B) {
	for _, mode := range []bridge.DialMode{bridge.DialAuto, bridge.DialRelay} {
		r := newRig(b, docker.Config{Dial: mode})
		r.serve(b, workload.Container{})
		b.Run(string(mode), func(b *testing.B) {
			for b.Loop() {
				r.get(b, "/healthz/ready")
			}
		})
	}
}

// BenchmarkRelayDownload takes turns with the bare stream of a process's output, which is what the relay runs over.
func BenchmarkRelayDownload(b *testing.B) {
	const size = 256 << 20
	r := newRig(b, docker.Config{Dial: bridge.DialRelay})
	run := r.serve(b, workload.Container{})
	var relayed, bare time.Duration
	for b.Loop() {
		began := time.Now()
		testkit.Must(b, r.download(b.Context(), size, new(atomic.Int64)))
		relayed += time.Since(began)

		ctx, stop := context.WithCancel(b.Context())
		sink := &meter{left: size, done: stop}
		_, _ = r.Exec(ctx, run.ID, runtime.Command{Args: []string{testimage.Entrypoint, "-read", "/dev/zero"}, Stdout: sink})
		bare += sink.took
		testkit.Must(b, r.Stop(b.Context(), r.pod.ID, "app", 0))
		run = r.serve(b, workload.Container{})
	}
	b.ReportMetric(float64(b.N)*size/1e6/relayed.Seconds(), "relay-MB/s")
	b.ReportMetric(float64(b.N)*size/1e6/bare.Seconds(), "bare-MB/s")
	b.ReportMetric(bare.Seconds()/relayed.Seconds(), "of-bare")
}

// meter times the first bytes that it is written.
type meter struct {
	left  int
	done  func()
	began time.Time
	took  time.Duration
}

func (m *meter) Write(p []byte) (int, error) {
	if m.began.IsZero() {
		m.began = time.Now()
	}
	if m.left -= len(p); m.left <= 0 && m.took == 0 {
		m.took = time.Since(m.began)
		m.done()
	}
	return len(p), nil
}

// download gets some bytes of the test app's, and counts them as they arrive.
func (r rig) download(ctx context.Context, size int64, arrived *atomic.Int64) error {
	conn, err := r.Dial(ctx, r.pod.ID, "tcp", 8080)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	fmt.Fprintf(conn, "GET /bytes?n=%d HTTP/1.0\r\n\r\n", size)
	for buffer := make([]byte, 32<<10); arrived.Load() < size; {
		n, err := conn.Read(buffer)
		if arrived.Add(int64(n)); err != nil {
			return err
		}
	}
	return nil
}
