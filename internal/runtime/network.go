package runtime

import (
	"context"
	"net"
	"net/netip"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Network connects this process and its pods, in both directions.
type Network interface {
	// Dial connects to a pod's port over "tcp" or "udp". A closed TCP port
	// refuses. A TCP connection has CloseWrite; a UDP one keeps datagrams whole.
	Dial(ctx context.Context, pod, network string, port int) (net.Conn, error)
	// Forward is Dial over "tcp" from inside the pod: to its loopback, or else
	// its address. It reaches what the platform cannot, so it is not for probes
	// and endpoints. Close may drop what was written, unless both halves have ended.
	Forward(ctx context.Context, pod string, port int) (net.Conn, error)
	// Sockets lists the open sockets of a pod's containers. A runtime that cannot
	// know them returns errors.ErrUnsupported.
	Sockets(ctx context.Context, pod string) (Sockets, error)

	// SetServices says what pods can call. Call it once, before the first pod.
	SetServices(Services)
	// RefreshNames has Services asked again for the names of an account's pods.
	// With "" that is every pod, and Loopback and Ports too. It does not wait.
	RefreshNames(account string)
	// PodAt reports whether an address is one that pods are given, and who has
	// it. The Caller is zero if that is not known.
	PodAt(address netip.Addr) (Caller, bool)

	// Join prepares this process to dial pods directly. It can cut connections,
	// so call it before listening. After an error, pods are reached more slowly.
	Join(ctx context.Context) error
	// Leave undoes Join, but leaves the pods of an earlier process to be adopted.
	// After Close it does nothing.
	Leave(ctx context.Context) error
}

// Services is what pods can call in this process. Package podnet implements it.
// A runtime calls its methods concurrently, and with no lock held.
type Services interface {
	// Names returns the names that lead a workload's pods to this process, at any of Ports.
	Names(workload.Key) Names
	Ports() []int
	// Loopback returns a port that leads to this process from the loopback of
	// every pod, and the names that mean loopback there.
	Loopback() (port int, names []string)
	// Serve takes over a pod's connection. It may block until ctx ends.
	Serve(ctx context.Context, call Call, conn net.Conn)
}

// Names is what the pods of one workload know of this process.
type Names struct {
	// Hosts are host names. Any other text is left out.
	Hosts []string
	// CA is a certificate, as PEM, for containers to trust beside their own roots. It may be empty.
	CA []byte
	// TLSPort, if set, is a second port that leads to this process from the pods' loopback.
	TLSPort int
}

// Caller is the pod at the other end of a connection.
type Caller struct {
	Pod      string
	Workload workload.Key
}

// Call describes a connection that a pod has made to this process.
type Call struct {
	Caller
	// Port is one of Services.Ports, or stands for a port of the pod's loopback.
	Port int
}

// The values of Call.Port for the port of Services.Loopback, and for Names.TLSPort.
const (
	LoopbackPort    = -1
	LoopbackTLSPort = -2
)

// Sockets is what a pod's containers have open.
type Sockets struct {
	Listening []Socket
	// Outbound has the far end of each TCP connection that the pod has opened, except to its loopback.
	Outbound []netip.AddrPort
}

// Socket is a "tcp" or "udp" address that something listens on.
type Socket struct {
	Network string
	Addr    netip.AddrPort
}
