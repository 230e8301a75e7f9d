package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/bunnysim/bunnysim/internal/edge"
)

func (s *Server) listen(ctx context.Context) (err error) {
	s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", s.config.Addr)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is in use, perhaps by another bunnysim: stop that, or choose another --addr", s.config.Addr)
	}
	if err != nil {
		return err
	}
	s.onClose(func() error {
		_ = s.listener.Close() // serving closes it too
		return nil
	})
	return nil
}

// serve speaks HTTP and HTTPS on the one port, so that a link or a redirect can change the scheme alone.
func (s *Server) serve(context.Context) error {
	s.serveOn(edge.ListenBoth(s.listener, s.CA.TLSConfig()), http.HandlerFunc(s.dispatch))
	return nil
}

// serveOn serves a listener until Close.
func (s *Server) serveOn(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler:           handler,
		ConnContext:       edge.ConnContext,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       5 * time.Minute,
		ErrorLog:          slog.NewLogLogger(s.config.Log.Handler(), slog.LevelDebug),
	}
	// Apps call each other's gRPC without TLS.
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	s.background(func(ctx context.Context) {
		var serving sync.WaitGroup
		serving.Go(func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				s.fail(err)
			}
		})
		<-ctx.Done()
		graceCtx, cancel := context.WithTimeout(context.Background(), requestGrace)
		defer cancel()
		if server.Shutdown(graceCtx) != nil {
			_ = server.Close()
		}
		serving.Wait()
	})
}

// dispatch gives the edge the hosts of endpoints. That includes unknown names
// under .localhost and those that were intercepted, for which it has the better answer.
func (s *Server) dispatch(w http.ResponseWriter, r *http.Request) {
	if s.fromPod(r) {
		s.servePod(w, r)
		return
	}
	r, intercepted := asIntercepted(r)
	if service := s.API.ServiceFor(r); service != nil {
		service.ServeHTTP(w, r)
		return
	}
	if !s.API.KnownHost(r.Host) && (intercepted || s.Edge.Serves(r.Host) || isUnderLocalhost(r.Host)) {
		s.Edge.ServeHTTP(w, r)
		return
	}
	s.API.ServeHTTP(w, r)
}

func isUnderLocalhost(hostPort string) bool {
	host, _, _ := strings.Cut(hostPort, ":")
	return strings.HasSuffix(strings.ToLower(host), ".localhost")
}
