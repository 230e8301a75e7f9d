package bridge

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/agent/tunnel"
)

// answer serves a stream that the relay has opened.
func (n *Network) answer(ctx context.Context, stream *tunnel.Stream) {
	stream.Accept()
	if stream.RemoteAddr().String() == tunnel.PortsFeed {
		n.feedRelay(stream)
		return
	}
	// The address is the caller's, and the port is the one that it called.
	called, _ := netip.ParseAddrPort(stream.RemoteAddr().String()) // Nothing is served at port 0.
	call := runtime.Call{Caller: n.CallerAt(called.Addr()), Port: int(called.Port())}
	switch strconv.Itoa(call.Port) {
	case tunnel.SandboxPort:
		n.feedSandbox(ctx, stream, called.Addr())
		return
	case tunnel.LoopbackPort:
		call.Port = runtime.LoopbackPort
	case tunnel.LoopbackTLSPort:
		call.Port = runtime.LoopbackTLSPort
	}
	services, _ := n.current()
	services.Serve(ctx, call, podConn{stream, called.Addr()})
}

// feedRelay tells the relay which ports to listen on, whenever that changes.
func (n *Network) feedRelay(stream *tunnel.Stream) {
	defer stream.Close()
	for sent := ""; ; {
		n.mu.Lock()
		shared, changed := n.shared, n.changed
		n.mu.Unlock()
		// The relay opens them in this order, so all are open by the time that a sandbox can learn a name.
		text := fmt.Sprintln(joinPorts(shared.ports()), tunnel.LoopbackPort, tunnel.LoopbackTLSPort, tunnel.SandboxPort)
		if text != sent {
			_, _ = stream.Write([]byte(text)) // It fails only when the stream is gone.
			sent = text
		}
		select {
		case <-changed:
		case <-stream.Gone():
			return
		}
	}
}

// podConn has the kind of address that HTTP servers expect.
type podConn struct {
	*tunnel.Stream
	from netip.Addr
}

func (c podConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: c.from.AsSlice()} }
