package podnet

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// CallerOf returns the pod that made a request, given the request's context.
// It reports false for a request that came any other way than through a Network.
func CallerOf(ctx context.Context) (Caller, bool) {
	origin, ok := ctx.Value(http.LocalAddrContextKey).(*origin)
	if !ok {
		return Caller{}, false
	}
	return origin.call.Caller, true
}

// ServeHTTP answers a request from the Listener.
func (n *Network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	origin, ok := r.Context().Value(http.LocalAddrContextKey).(*origin)
	if !ok {
		http.Error(w, "This request did not come from a pod.", http.StatusForbidden)
		return
	}
	for _, service := range origin.services {
		if service.takes(r) {
			service.Handler.ServeHTTP(w, r)
			return
		}
	}
	n.config.Endpoints.ServePod(origin.call.Workload, w, r)
}

func (s visibleService) takes(r *http.Request) bool {
	if r.TLS != nil && !s.TLS {
		return false
	}
	host := hostName(r.Host)
	return slices.Contains(s.names, host) || s.Claims != nil && isLoopback(host) && s.Claims(r)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func hostName(hostPort string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostPort}).Hostname()), ".")
}

func isLocalName(host string) bool { return strings.HasSuffix(hostName(host), ".localhost") }

// origin says where a connection came from. It poses as the connection's local
// address, which any http.Server puts into the context of each request.
type origin struct {
	net.Addr
	call     runtime.Call
	services []visibleService
}

type podConn struct {
	net.Conn
	origin *origin
}

func (c podConn) LocalAddr() net.Addr { return c.origin }

// CloseWrite lets an upgraded connection pass a half-close on.
func (c podConn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return c.Close()
}

// listener accepts the connections that are offered to it.
type listener struct {
	port    int
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func newListener(port int) *listener {
	return &listener{port: port, conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (l *listener) offer(ctx context.Context, conn net.Conn) {
	select {
	case l.conns <- conn:
	case <-l.closed:
		conn.Close()
	case <-ctx.Done():
		conn.Close()
	}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *listener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: l.port} }
