package runtime

import (
	"context"
	"errors"
	"net"
	"slices"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// ErrNoListener is why a dial of workload.ListeningPort fails if the pod has no port to choose.
var ErrNoListener = errors.New("nothing listens on a TCP port of the pod's address")

// Dial is Network.Dial, but also takes workload.ListeningPort.
func Dial(ctx context.Context, n Network, pod, network string, port int) (net.Conn, error) {
	if port != workload.ListeningPort {
		return n.Dial(ctx, pod, network, port)
	}
	switch sockets, err := n.Sockets(ctx, pod); {
	case errors.Is(err, errors.ErrUnsupported):
		return n.Dial(ctx, pod, network, 80)
	case err != nil:
		return nil, err
	default:
		if port = sockets.likeliestPort(); port == 0 {
			return nil, ErrNoListener
		}
		return n.Dial(ctx, pod, network, port)
	}
}

// likeliestPort chooses among the TCP ports that can be reached from outside: one that is usual for HTTP, or else the lowest.
func (s Sockets) likeliestPort() int {
	var open []int
	for _, socket := range s.Listening {
		if socket.Network == "tcp" && !socket.Addr.Addr().IsLoopback() {
			open = append(open, int(socket.Addr.Port()))
		}
	}
	for _, usual := range []int{80, 8080, 8000, 3000, 5000} {
		if slices.Contains(open, usual) {
			return usual
		}
	}
	if len(open) == 0 {
		return 0
	}
	return slices.Min(open)
}
