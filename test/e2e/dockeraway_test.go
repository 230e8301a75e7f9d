package e2e

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestAppWaitsForDockerAndSaysSo(t *testing.T) {
	t.Parallel()
	socket := newEngineSocket(t)
	s := servertest.Docker(t, func(c *server.Config) { c.DockerHost = "unix://" + socket.path })
	app := deploy(s, web(t, s, listening(8080)))
	waitForCause(app, "RuntimeUnreachable", "Docker")
	socket.open()
	wantRecovery(app)
	pods := podNames(app.Overview())

	socket.close()
	waitForCause(app, "RuntimeUnreachable", "Docker")
	socket.open()
	wantRecovery(app)
	if o := app.Overview(); !slices.Equal(podNames(o), pods) || restartsOf(o) != 0 {
		t.Errorf("the pod %v ran all the while, but is now %+v", pods, o)
	}

	socket.close()
	patchContainer(app, servertest.Args("-version", "v2"))
	waitForCause(app, "RuntimeUnreachable", "Docker")
	socket.open()
	settledAt(app, 1)
	if got := servertest.JSON[report](app.Visit("GET", "/")).Version; got != "v2" {
		t.Errorf("%s answers after a change that was made while Docker was away", got)
	}
}

// engineSocket leads to the real engine while it is open. It starts closed.
type engineSocket struct {
	t       *testing.T
	path    string
	dial    func(context.Context) (net.Conn, error)
	cut     context.CancelFunc
	running sync.WaitGroup
}

func newEngineSocket(t *testing.T) *engineSocket {
	dial := testimage.Docker(t).Dialer()
	dir, err := os.MkdirTemp("", "engine") //nolint:usetesting // t.TempDir is too long for a socket.
	testkit.Must(t, err)
	e := &engineSocket{t: t, path: filepath.Join(dir, "docker.sock"), dial: dial, cut: func() {}}
	t.Cleanup(func() {
		e.close()
		os.RemoveAll(dir)
	})
	return e
}

func (e *engineSocket) open() {
	listener, err := net.Listen("unix", e.path)
	testkit.Must(e.t, err)
	// The server's stop comes after the test's context has ended, and needs the engine.
	ctx, cancel := context.WithCancel(context.WithoutCancel(e.t.Context()))
	e.cut = func() {
		listener.Close()
		cancel()
	}
	e.running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			e.running.Go(func() { e.forward(ctx, conn) })
		}
	})
}

// close removes the socket and breaks its connections, as a stopping engine does.
func (e *engineSocket) close() {
	e.cut()
	e.running.Wait()
}

func (e *engineSocket) forward(ctx context.Context, client net.Conn) {
	defer client.Close()
	engine, err := e.dial(ctx)
	if err != nil {
		return
	}
	defer engine.Close()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		hangUp()
	}
	e.running.Go(func() { pass(engine, client) })
	e.running.Go(func() { pass(client, engine) })
	<-ctx.Done()
}
