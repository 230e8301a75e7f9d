package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/intercept"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/vendors"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// ownPorts holds the ports that the server picked for itself, by their use.
const ownPorts state.Table[int] = "run.listeners"

// TLSAddr is the host and port at which a client on this machine reaches the server over TLS.
func (s *Server) TLSAddr() string {
	addr, _ := s.tlsListener.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		return "127.0.0.1:" + strconv.Itoa(addr.Port)
	}
	return addr.String()
}

func (s *Server) listenTLS(ctx context.Context) error {
	dir, err := filepath.Abs(cmp.Or(s.config.CADir, s.config.DataDir))
	if err != nil {
		return err
	}
	s.CA = intercept.NewAuthority(dir, slices.Concat(vendors.Domains(s.config.Vendors).All(), []string{s.config.Addr, s.config.TLSAddr}, s.config.AllowHosts)...)

	if s.config.TLSAddr == "" {
		s.tlsListener, err = s.listenAsBefore(ctx, "tls")
	} else {
		s.tlsListener, err = new(net.ListenConfig).Listen(ctx, "tcp", s.config.TLSAddr)
	}
	if err != nil {
		return fmt.Errorf("open the TLS port: %w; choose another --tls-addr", err)
	}
	s.onClose(func() error {
		_ = s.tlsListener.Close() // serving closes it too
		return nil
	})
	return nil
}

// listenAsBefore listens on loopback: on the port of last time if that is free, else on any.
func (s *Server) listenAsBefore(ctx context.Context, use string) (net.Listener, error) {
	var config net.ListenConfig
	if port, err := get(s.Store, ownPorts, workload.Key{Account: state.DefaultAccount, ID: use}); err == nil {
		if listener, err := config.Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			return listener, nil
		}
	}
	listener, err := config.Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	addr, _ := listener.Addr().(*net.TCPAddr)
	if err := s.Store.Record(state.DefaultAccount, func(tx *state.Tx) error { return ownPorts.Put(tx, use, addr.Port) }); err != nil {
		s.config.Log.Warn("the next start may pick another port", "for", use, "error", err)
	}
	return listener, nil
}

func (s *Server) serveTLS(context.Context) error {
	s.serveOn(edge.ListenTLS(s.tlsListener, s.CA.TLSConfig()), http.HandlerFunc(s.dispatch))
	return nil
}

// asIntercepted returns a request as its client sent it to one of bunny.net's
// names, if it came through the proxy of `bunnysim run`.
func asIntercepted(r *http.Request) (_ *http.Request, intercepted bool) {
	scheme := r.Header.Get(intercept.SchemeHeader)
	if scheme == "" {
		return r, false
	}
	r = r.Clone(api.WithIntercepted(r.Context()))
	r.Header.Del(intercept.SchemeHeader)
	if r.TLS = nil; scheme == "https" {
		r.TLS = &tls.ConnectionState{HandshakeComplete: true}
	}
	return r, true
}
