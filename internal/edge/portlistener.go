package edge

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"time"
)

// pauseAfterError keeps a socket that fails, as when no file descriptor is left, from spinning.
const pauseAfterError = 20 * time.Millisecond

// listener is the sockets of one port route, which share a port number.
type listener struct {
	port, wanted int
	networks     []string
	tcp          *net.TCPListener
	udp          *net.UDPConn
	serving      bool
	// ctx ends with close, and the listener's flows with it.
	ctx    context.Context
	cancel context.CancelFunc
}

// listen binds a port on all of networks, or on none. Port 0 lets the system choose.
func listen(host string, port int, networks []string) (*listener, error) {
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	l := &listener{networks: networks}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	if slices.Contains(networks, "tcp") {
		if l.tcp, err = net.ListenTCP("tcp", address); err != nil {
			return nil, errors.Join(err, l.close())
		}
		address.Port = l.tcp.Addr().(*net.TCPAddr).Port
	}
	if slices.Contains(networks, "udp") {
		if l.udp, err = net.ListenUDP("udp", (*net.UDPAddr)(address)); err != nil {
			return nil, errors.Join(err, l.close())
		}
		address.Port = l.udp.LocalAddr().(*net.UDPAddr).Port
	}
	l.port = address.Port
	return l, nil
}

func (l *listener) close() error {
	l.cancel()
	var err error
	if l.tcp != nil {
		err = l.tcp.Close()
	}
	if l.udp != nil {
		err = errors.Join(err, l.udp.Close())
	}
	return err
}
