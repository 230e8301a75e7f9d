package tunnel

import "net/netip"

// What bunnysim, the relay and the sandboxes say to each other. A sandbox may
// outlive an upgrade of bunnysim, so add to this, and change nothing.

// PortsFeed is the address of a stream that the relay opens first. It is sent a
// line at each change, with the ports to listen on. The relay passes each connection
// to them on as a stream whose address is the caller's IP and the port that it called.
const PortsFeed = "ports"

// The ports on which the relay listens to sandboxes. They are the least likely to be a peer's.
const (
	// LoopbackPort and LoopbackTLSPort take what a pod sends to our two ports on its loopback.
	LoopbackPort    = "65534"
	LoopbackTLSPort = "65532"
	// SandboxPort carries lines of words, each of which starts with one of those below.
	SandboxPort = "65533"
)

// The lines that a sandbox is sent. It ignores any other.
const (
	// HostsLine goes on with our port on loopback, and the names that mean loopback.
	HostsLine = "hosts"
	// TLSLine goes on with our TLS port on loopback. In both lines, port 0 is none.
	TLSLine = "tls"
	// BlockLine goes on with the TCP ports to block.
	BlockLine = "block"
	// NamesLine goes on with a number and the names that mean the relay. The
	// sandbox sends the number back as a line, once this and all before it work.
	NamesLine = "peers"
	// SocketsLine goes on with a number. The answer is the same line, followed by Sockets as JSON.
	SocketsLine = "sockets"
)

// Sockets is what a pod's containers have open.
type Sockets struct {
	TCP, UDP []netip.AddrPort // listening
	Outbound []netip.AddrPort
}
