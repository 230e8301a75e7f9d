// Package server wires bunnysim's parts together, and owns their start and shutdown.
package server

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/engine"
	"github.com/bunnysim/bunnysim/internal/intercept"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/telemetry"
)

// A shutdown takes at most the sum of these, and a moment to save.
// The stop_grace_period in docker-compose.yml must stay above that.
const (
	requestGrace = 2 * time.Second
	podGrace     = 10 * time.Second
	cleanupGrace = 30 * time.Second
)

// Server is a running bunnysim. Its exported fields are its parts.
type Server struct {
	Store     *state.Store
	Clock     *clock.Clock
	Runtime   runtime.Runtime
	Engine    *engine.Engine
	Edge      *edge.Edge
	Telemetry *telemetry.Hub
	API       *api.Server
	CA        *intercept.Authority

	config Config
	// hooks are those of config.Vendors, and vendorWork is what they gave to Platform.Go.
	hooks       []api.Hooks
	vendorWork  *group
	listener    net.Listener
	tlsListener net.Listener
	failed      chan error
	// stopping is closed as Close begins, so that no stream holds it up.
	stopping chan struct{}
	// undo holds what Close does, in the order of the start.
	undo    []func() error
	closing sync.Once
	closed  error
}

// Start returns once the API serves. It does not wait for the runtime, which may be away.
func Start(ctx context.Context, config Config) (*Server, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	s := &Server{config: config, Clock: clock.New(config.TimeScale), failed: make(chan error, 1), stopping: make(chan struct{})}
	for _, step := range []func(context.Context) error{s.openState, s.openRuntime, s.listen, s.listenTLS, s.seed, s.wire, s.startReconcilers, s.serve, s.serveTLS} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// URL is where a client on this machine reaches the server.
func (s *Server) URL() string {
	addr := s.addr()
	if addr.IP.IsUnspecified() {
		return "http://127.0.0.1:" + strconv.Itoa(addr.Port)
	}
	return "http://" + addr.String()
}

// Failed delivers the error if the server stops serving by itself.
func (s *Server) Failed() <-chan error { return s.failed }

// Close stops all pods and removes what was made for them. State and volumes
// stay, and the next Start brings the workloads back.
func (s *Server) Close() error {
	s.closing.Do(func() {
		close(s.stopping)
		for _, undo := range slices.Backward(s.undo) {
			s.closed = errors.Join(s.closed, undo())
		}
	})
	return s.closed
}

// fail reports the first failure.
func (s *Server) fail(err error) {
	select {
	case s.failed <- err:
	default:
	}
}

func (s *Server) onClose(undo func() error) { s.undo = append(s.undo, undo) }

// background runs work until Close, which waits for it.
func (s *Server) background(work func(context.Context)) {
	g := newGroup()
	g.Go(work)
	s.onClose(g.Stop)
}

func (s *Server) addr() *net.TCPAddr {
	addr, _ := s.listener.Addr().(*net.TCPAddr)
	return addr
}

func (s *Server) openState(context.Context) (err error) {
	if s.Store, err = state.Open(s.config.DataDir); err != nil {
		return err
	}
	s.onClose(s.Store.Close)
	return s.Store.Migrate(s.migrations())
}
