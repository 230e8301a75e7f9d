package edge

import (
	"context"
	"io"
	"net"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

func (e *Edge) serveTCP(ctx context.Context, route workload.Key, socket *net.TCPListener) {
	for {
		client, err := socket.AcceptTCP()
		switch {
		case err == nil:
			e.running.Go(func() { e.forwardTCP(ctx, e.routeFor(route, addressOf(client.RemoteAddr().String())), client) })
		case ctx.Err() != nil:
			return
		default:
			time.Sleep(pauseAfterError)
		}
	}
}

func (e *Edge) forwardTCP(ctx context.Context, r *route, client net.Conn) {
	defer client.Close()
	f := e.openFlow(ctx, r, "tcp")
	if f == nil {
		// A reset is the nearest thing to a refusal, now that the connection is open.
		resetOnClose(client)
		return
	}
	defer f.finish()

	// The flow is over when both directions have ended, or one has failed.
	ctx, over := context.WithCancel(ctx)
	var closer sync.WaitGroup
	closer.Go(func() {
		f.awaitEnd(ctx)
		client.Close()
		f.conn.Close()
	})
	var inbound sync.WaitGroup
	inbound.Go(func() {
		// A pod that takes no more may still have an answer on its way.
		if readErr, _ := f.pump(f.conn, client, true); readErr != nil {
			over()
		}
	})
	if readErr, writeErr := f.pump(client, f.conn, false); readErr != nil || writeErr != nil {
		resetOnClose(client) // A stream that broke off must not look whole.
		over()
	}
	inbound.Wait()
	over()
	closer.Wait()
}

func resetOnClose(conn net.Conn) {
	if socket, ok := conn.(*net.TCPConn); ok {
		_ = socket.SetLinger(0)
	}
}

// pump copies one direction of a stream, and passes its end on as a half-close.
func (f *flow) pump(to io.WriteCloser, from io.Reader, fromVisitor bool) (readErr, writeErr error) {
	buffer := f.edge.buffers.Get()
	defer f.edge.buffers.Put(buffer)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			if err := f.pass(to, buffer[:n], fromVisitor); err != nil {
				return nil, err
			}
		}
		if err == io.EOF {
			return nil, closeWrite(to)
		}
		if err != nil {
			return err, nil
		}
	}
}

// awaitEnd returns when ctx ends, the pod is cut off, or a drain finds the flow idle.
func (f *flow) awaitEnd(ctx context.Context) {
	select {
	case <-ctx.Done():
		return
	case <-f.pod.draining.Done():
	}
	for {
		if silence, asked := f.silence(); !asked && silence >= drainQuiet {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-f.pod.ctx.Done():
			return
		case <-time.After(drainPoll):
		}
	}
}
