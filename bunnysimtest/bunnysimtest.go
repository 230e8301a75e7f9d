// Package bunnysimtest runs bunnysim, a local emulator of bunny.net's Magic
// Containers, inside a Go test.
//
//	func TestDeploy(t *testing.T) {
//		sim := bunnysimtest.Start(t)
//		deploy(sim.URL, sim.Key) // the code under test
//		sim.Wait("web", bunnysimtest.Active)
//	}
//
// By default pods are simulated, so the test needs no Docker and no network.
//
// A method that cannot do what it is asked fails the test with the reason, so
// call methods from the test's own goroutine. An app is named by its ID or name.
package bunnysimtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/telemetry"
)

// cleanupTimeout allows for slow Docker on a busy machine.
const cleanupTimeout = 2 * time.Minute

// TB is the part of testing.TB that this package uses.
type TB interface {
	Helper()
	Context() context.Context
	TempDir() string
	Cleanup(func())
	Failed() bool
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Server is one account on a running bunnysim.
type Server struct {
	// URL stands in for https://api.bunny.net, and Key is the AccessKey to send.
	URL, Key string
	// Timeout is the real time that a call, a wait or a loop over a stream may take. It starts at two minutes.
	Timeout time.Duration

	t         TB
	client    *client.Client
	visitors  *toServer
	serverKey string
}

// Start starts a server on a free port of loopback, and stops it when the test
// ends. If the test has failed by then, it is given the server's log.
func Start(t TB, options ...Option) *Server {
	t.Helper()
	log, config := &logBuffer{}, server.Defaults()
	config.Addr, config.DataDir, config.Runtime = "127.0.0.1:0", t.TempDir(), server.Sim
	config.Log = slog.New(telemetry.NewConsole(log, false))
	for _, option := range options {
		option.apply(&config)
	}
	running, err := server.Start(t.Context(), config)
	if err != nil {
		t.Fatalf("bunnysimtest: %v", err)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
		defer cancel()
		var err error
		if config.Runtime == server.Docker { // a stop alone would keep volumes
			err = running.Empty(ctx)
		}
		if err := errors.Join(err, running.Close()); err != nil {
			t.Errorf("bunnysimtest: stop the server: %v", err)
		}
		if t.Failed() {
			t.Logf("bunnysim's log:\n%s", log)
		}
	})
	return open(t, running.URL(), "local", "")
}

// Connect gives the test an account of its own on a server that is running
// already, and empties it when the test ends. The key is the server's
// --access-key, or empty if it has none.
func Connect(t TB, url, key string) *Server {
	t.Helper()
	own := api.TestKeyPrefix + rand.Text()
	if key != "" {
		own += "-" + key
	}
	s := open(t, url, own, key)
	s.Info()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
		defer cancel()
		if err := s.client.Reset(ctx); err != nil {
			t.Errorf("bunnysimtest: empty the account: %v", err)
		}
	})
	return s
}

// Account gives another test, such as a parallel subtest, an account of its own
// on the same server. Accounts share the clock, the cap on pods, and the names
// and ports of endpoints, and the pods' network.
func (s *Server) Account(t TB) *Server {
	t.Helper()
	return Connect(t, s.URL, s.serverKey)
}

func open(t TB, url, key, serverKey string) *Server {
	t.Helper()
	s := &Server{URL: strings.TrimRight(url, "/"), Key: key, Timeout: 2 * time.Minute, t: t, client: client.New(url, key), serverKey: serverKey}
	var err error
	if s.visitors, err = newToServer(s.URL); err != nil {
		t.Fatalf("bunnysimtest: %v", err)
	}
	t.Cleanup(func() {
		s.client.Close()
		s.visitors.CloseIdleConnections()
	})
	return s
}

// ask runs a call within the timeout, and fails the test if it fails.
func ask[T any](s *Server, call func(context.Context) (T, error)) T {
	s.t.Helper()
	ctx, cancel := s.context()
	defer cancel()
	answer, err := call(ctx)
	if err != nil {
		s.t.Fatalf("bunnysimtest: %v", err)
	}
	return answer
}

func (s *Server) do(call func(context.Context) error) {
	s.t.Helper()
	ask(s, func(ctx context.Context) (struct{}, error) { return struct{}{}, call(ctx) })
}

// context does not end with the test's, so that its cleanups can still make calls.
func (s *Server) context() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(s.t.Context()), s.Timeout+answerTime)
}

// answerTime is what a server may take to say why a wait timed out.
const answerTime = 5 * time.Second

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
