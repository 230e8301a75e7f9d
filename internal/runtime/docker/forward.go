package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync/atomic"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"

	"github.com/bunnysim/bunnysim/internal/runtime/agent/tunnel"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Forward dials from a relay that runs in the pod's sandbox for as long as the
// connection lasts. Plain streams would not do: an exec cannot end its output
// and go on reading.
func (r *Runtime) Forward(ctx context.Context, pod string, port int) (net.Conn, error) {
	sandbox, err := r.findSandbox(ctx, pod)
	if err != nil {
		return nil, err
	}
	pipe, err := r.relayIn(ctx, sandbox.ID)
	if err != nil {
		return nil, err
	}
	// With its one request turned down, that for ports to listen on, a relay only dials.
	turnDown := func(_ context.Context, stream *tunnel.Stream) { stream.Close() }
	session := tunnel.New(pipe, tunnel.Config{Handle: turnDown, Down: workload.ErrRuntimeAway})
	alive, end := context.WithCancel(context.WithoutCancel(ctx))
	go func() { _ = session.Run(alive) }() // Its streams are told why it ended.

	ctx, cancel := context.WithTimeout(ctx, r.changeLimit())
	defer cancel()
	ip := sandbox.Address.Addr().String()
	// Loopback comes first, because a database often trusts only the callers that come from there.
	for _, host := range []string{"127.0.0.1", "::1", ip} {
		var stream *tunnel.Stream
		if stream, err = session.Dial(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil {
			go func() {
				<-stream.Gone()
				end()
			}()
			return &forwarded{Stream: stream}, nil
		}
	}
	end()
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	return nil, fmt.Errorf("dial loopback and %s: %w", ip, err)
}

// relayIn starts a relay in a sandbox. It ends when its pipe is closed.
func (r *Runtime) relayIn(ctx context.Context, sandbox string) (pipe io.ReadWriteCloser, err error) {
	err = r.change(ctx, func(ctx context.Context, d *daemon) error {
		exec, err := d.ContainerExecCreate(ctx, sandbox, container.ExecOptions{
			Cmd: []string{"/bunnysim-agent", "relay"}, AttachStdin: true, AttachStdout: true,
		})
		if err != nil {
			return err
		}
		attached, err := hijack(ctx, func() (types.HijackedResponse, error) {
			return d.ContainerExecAttach(ctx, exec.ID, container.ExecAttachOptions{})
		})
		pipe = newAttachedPipe(attached)
		return err
	})
	return pipe, err
}

// forwarded is a stream whose end is the end of its tunnel.
type forwarded struct {
	*tunnel.Stream
	readAll, wroteAll atomic.Bool
}

func (c *forwarded) Read(p []byte) (int, error) {
	n, err := c.Stream.Read(p)
	if errors.Is(err, io.EOF) {
		c.readAll.Store(true)
	}
	return n, err
}

func (c *forwarded) CloseWrite() error {
	defer c.wroteAll.Store(true)
	return c.Stream.CloseWrite()
}

// Close leaves a finished conversation to the relay, which closes it once the pod has the last bytes.
func (c *forwarded) Close() error {
	if c.readAll.Load() && c.wroteAll.Load() {
		return nil
	}
	return c.Stream.Close()
}
