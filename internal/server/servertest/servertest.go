// Package servertest runs a whole server inside a test, and calls it as any
// client would: over HTTP, with plain JSON and none of the server's wire types.
package servertest

import (
	"bytes"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// Server is a server that stops with its test, and a client of it.
type Server struct {
	*server.Server
	Client

	config server.Config
	log    *logBuffer
}

// Option changes the configuration of a server.
type Option func(*server.Config)

// TimeScale is the option for --time-scale.
func TimeScale(scale float64) Option { return func(c *server.Config) { c.TimeScale = scale } }

// Sim starts a server on the simulated runtime.
func Sim(t testing.TB, options ...Option) *Server {
	t.Helper()
	return start(t, server.Sim, options)
}

// Docker starts a server on real Docker that pulls nothing. The test fails if
// its stop leaves a container or network.
func Docker(t testing.TB, options ...Option) *Server {
	t.Helper()
	testimage.Require(t)
	return start(t, server.Docker, options)
}

// OnBoth runs a test once on each runtime.
func OnBoth(t *testing.T, test func(*testing.T, *Server), options ...Option) {
	t.Run(server.Sim, func(t *testing.T) { test(t, Sim(t, options...)) })
	t.Run(server.Docker, func(t *testing.T) { test(t, Docker(t, options...)) })
}

func start(t testing.TB, runtime string, options []Option) *Server {
	t.Helper()
	s := &Server{config: server.Defaults(), log: &logBuffer{}}
	s.config.Addr, s.config.DataDir, s.config.Runtime, s.config.Pull = "127.0.0.1:0", t.TempDir(), runtime, "never"
	s.config.WarmPods = 1 // More would only slow the tests beside this one.
	s.config.Log = slog.New(telemetry.NewConsole(s.log, false))
	for _, option := range options {
		option(&s.config)
	}
	s.Client = NewClient(t, "")
	if s.config.AccessKey != "" {
		s.Key = s.config.AccessKey
	}
	s.Start()
	t.Cleanup(func() {
		s.Stop()
		if runtime == server.Docker {
			CheckAndClear(t, s.Store.Instance())
		}
		if t.Failed() {
			t.Logf("the server's log:\n%s", s.Log())
		}
	})
	return s
}

// Start starts a stopped server again, on the same address and state.
func (s *Server) Start() {
	s.t.Helper()
	started, err := server.Start(s.t.Context(), s.config)
	if err != nil {
		s.t.Fatal(err)
	}
	s.Server, s.BaseURL = started, started.URL()
	s.config.Addr = strings.TrimPrefix(s.BaseURL, "http://")
}

// Stop stops the server cleanly.
func (s *Server) Stop() {
	s.t.Helper()
	if transport, ok := s.HTTP.Transport.(*http.Transport); ok {
		transport.CloseIdleConnections()
	}
	if err := s.Close(); err != nil {
		s.t.Errorf("stop the server: %v", err)
	}
}

// Simulator returns the simulated runtime, or nil on Docker.
func (s *Server) Simulator() *sim.Runtime {
	simulator, _ := s.Runtime.(*sim.Runtime)
	return simulator
}

// Log returns what the server has printed.
func (s *Server) Log() string {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.log.text.String()
}

// WaitLog waits until the server has printed text.
func (s *Server) WaitLog(text string) {
	s.t.Helper()
	testkit.Eventually(s.t, "the log to hold "+text, func() bool { return strings.Contains(s.Log(), text) })
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}
