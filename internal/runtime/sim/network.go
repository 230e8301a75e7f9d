package sim

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"syscall"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// SetServices says what Call reaches.
func (r *Runtime) SetServices(services runtime.Services) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.services = services
}

// RefreshNames does nothing: Call looks its name up each time.
func (r *Runtime) RefreshNames(string) {}

// PodAt reports false: the pods' addresses are made up, and a real visitor may have one.
func (r *Runtime) PodAt(netip.Addr) (runtime.Caller, bool) { return runtime.Caller{}, false }

// Join does nothing.
func (r *Runtime) Join(context.Context) error { return nil }

// Leave does nothing.
func (r *Runtime) Leave(context.Context) error { return nil }

// Call connects to a "host:port" of this process, as a container of the pod would.
// The connection outlives ctx, and ends at the latest with the pod.
func (r *Runtime) Call(ctx context.Context, pod, hostPort string) (net.Conn, error) {
	if err := r.lock(ctx); err != nil {
		return nil, err
	}
	p, err := r.livePod(pod)
	services := r.services
	r.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if services == nil {
		return nil, errors.New("pods have nothing to call")
	}
	call := runtime.Call{Caller: runtime.Caller{Pod: pod, Workload: p.config.Workload}}
	if call.Port, err = resolve(services, call.Caller, hostPort); err != nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: err}
	}
	client, server := streamPair(address{"tcp", netip.AddrPortFrom(p.ip, 0)}, address{"tcp", netip.AddrPortFrom(netip.MustParseAddr(hostIP), 0)})

	r.mu.Lock()
	defer r.mu.Unlock()
	context.AfterFunc(p.alive, func() { server.Close() })
	r.answering.Go(func() {
		services.Serve(p.alive, call, server)
	})
	return client, nil
}

// resolve returns the Port of a runtime.Call.
func resolve(services runtime.Services, caller runtime.Caller, hostPort string) (int, error) {
	host, portText, err := net.SplitHostPort(hostPort)
	if err != nil {
		return 0, err
	}
	port, err := strconv.Atoi(portText)
	if err != nil {
		return 0, err
	}
	names := services.Names(caller.Workload)
	loopbackPort, loopbackNames := services.Loopback()
	switch named := slices.Contains(names.Hosts, host); {
	case named && slices.Contains(services.Ports(), port):
		return port, nil
	case named:
	case host != "localhost" && host != "127.0.0.1" && !slices.Contains(loopbackNames, host):
		return 0, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	case port == loopbackPort:
		return runtime.LoopbackPort, nil
	case port == names.TLSPort:
		return runtime.LoopbackTLSPort, nil
	}
	return 0, syscall.ECONNREFUSED
}

// Sockets returns what SetSockets gave. Until then they are unknown: a simulated container answers on any port.
func (r *Runtime) Sockets(ctx context.Context, pod string) (runtime.Sockets, error) {
	if err := r.lock(ctx); err != nil {
		return runtime.Sockets{}, err
	}
	defer r.mu.Unlock()
	switch p, err := r.livePod(pod); {
	case err != nil:
		return runtime.Sockets{}, err
	case p.sockets == nil:
		return runtime.Sockets{}, fmt.Errorf("a simulated pod has no sockets: %w", errors.ErrUnsupported)
	default:
		return *p.sockets, nil
	}
}

// SetSockets sets what Sockets says of a pod. It opens and closes no port.
func (r *Runtime) SetSockets(pod string, sockets runtime.Sockets) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	p, err := r.livePod(pod)
	if err == nil {
		p.sockets = &sockets
	}
	return err
}
