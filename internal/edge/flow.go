package edge

import (
	"context"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// drainQuiet is how long a flow must be silent for a drain to take it for idle.
	drainQuiet = 500 * time.Millisecond
	drainPoll  = 50 * time.Millisecond
)

// flow is a TCP connection, or one client's datagrams, passed on to a pod.
type flow struct {
	edge  *Edge
	pod   *pod
	conn  net.Conn
	meter meter

	mu     sync.Mutex
	lastAt time.Time
	// asked is set while the visitor spoke last, and so may be waiting for an answer.
	asked bool
	// writes counts the writes under way. A flow that waits for a slow reader is not silent.
	writes int
}

// routeFor returns a port route if it admits a visitor from outside, and else nil.
func (e *Edge) routeFor(key workload.Key, from netip.Addr) *route {
	if r := e.routeOfKey(key); r != nil && allows(r.spec, from) {
		return r
	}
	return nil
}

// openFlow connects to a ready pod of a port route, which may be nil. It returns nil if there is none to be had.
func (e *Edge) openFlow(ctx context.Context, r *route, network string) *flow {
	if r == nil {
		return nil
	}
	t := e.pickTarget(r, visitor{})
	if t == nil {
		return nil
	}
	port := t.Port
	if network == "udp" && t.UDPPort != 0 {
		port = t.UDPPort
	}
	e.arrive(t, false)
	f := &flow{edge: e}
	var err error
	f.pod, err = e.reach(ctx, t, visitor{}, func(p *pod) (err error) {
		f.conn, err = p.dial(ctx, network, port)
		return err
	})
	if err != nil {
		if f.pod != nil {
			e.leave(f.pod)
		}
		e.config.Log.Debug("a visitor reached no pod", "endpoint", r.name, "network", network, "error", err)
		return nil
	}
	f.lastAt = time.Now()
	f.meter.report = e.config.Traffic
	f.meter.attach(f.pod)
	return f
}

// pass writes what came from the visitor to the pod, or the other way round.
func (f *flow) pass(to io.Writer, data []byte, fromVisitor bool) error {
	f.mu.Lock()
	f.asked = fromVisitor
	f.writes++
	f.mu.Unlock()

	n, err := to.Write(data)
	if fromVisitor {
		f.meter.add(n, 0)
	} else {
		f.meter.add(0, n)
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	f.writes--
	f.lastAt = time.Now()
	return err
}

func (f *flow) silence() (length time.Duration, asked bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.writes > 0 {
		return 0, f.asked
	}
	return time.Since(f.lastAt), f.asked
}

// finish ends the visit. Nothing may pass afterwards.
func (f *flow) finish() {
	f.meter.stop()
	f.edge.leave(f.pod)
}
