package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/session"
)

// PortForward leads each [LOCAL:]PORT to a pod, which the start of its ID may choose, until ctx ends.
func PortForward(ctx context.Context, s session.Session, app control.App, pod string, mappings []string) (err error) {
	f := &forwarder{Session: s, app: app.ID}
	if f.pod, err = session.PodID(app, pod); err != nil {
		return err
	}
	ports := map[*net.TCPListener]int{}
	for _, mapping := range mappings {
		listener, port, err := listenFor(mapping)
		if err != nil {
			return err
		}
		defer listener.Close()
		ports[listener] = port
		s.Out.Say("Forwarding %s to port %d of %s", listener.Addr(), port, app.Name)
	}
	return f.serve(ctx, ports)
}

// listenFor returns the listener of a [LOCAL:]PORT, and the pod's port.
func listenFor(mapping string) (*net.TCPListener, int, error) {
	from, to, both := strings.Cut(mapping, ":")
	if !both {
		to = from
	}
	local, localErr := strconv.ParseUint(cmp.Or(from, "0"), 10, 16)
	port, portErr := strconv.ParseUint(to, 10, 16)
	if localErr != nil || portErr != nil || port == 0 {
		return nil, 0, fmt.Errorf("%q must be a port from 1 to 65535, or LOCAL:PORT such as 15432:5432", mapping)
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(local)})
	if err != nil {
		return nil, 0, fmt.Errorf("%w; write :%d for any free port", err, port)
	}
	return listener, int(port), nil
}

type forwarder struct {
	session.Session
	app, pod string
	// screen guards Progress, which connections share.
	screen sync.Mutex
}

// serve returns when it is interrupted, or finds the server gone.
func (f *forwarder) serve(interrupt context.Context, ports map[*net.TCPListener]int) error {
	group, ctx := errgroup.WithContext(interrupt)
	for listener, port := range ports {
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		group.Go(func() error {
			for {
				conn, err := listener.AcceptTCP()
				if err != nil {
					return err
				}
				group.Go(func() error { return f.forward(ctx, conn, port) })
			}
		})
	}
	if err := group.Wait(); interrupt.Err() == nil {
		return err
	}
	return nil
}

func (f *forwarder) forward(ctx context.Context, local *net.TCPConn, port int) error {
	defer local.Close()
	remote, err := f.Sim.PortForward(ctx, f.app, f.pod, port)
	if errors.Is(err, client.ErrNoServer) || errors.Is(err, context.Canceled) {
		return err
	}
	if err != nil {
		f.screen.Lock()
		defer f.screen.Unlock()
		f.Progress.Note("%v", err)
		return nil
	}
	closeBoth := func() { _, _ = local.Close(), remote.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pass := func(to, from client.Conn) {
		if _, err := io.Copy(to, from); err != nil || to.CloseWrite() != nil {
			closeBoth()
		}
	}
	var sending sync.WaitGroup
	sending.Go(func() { pass(remote, local) })
	pass(local, remote)
	sending.Wait()
	return nil
}
