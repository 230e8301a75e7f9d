package server

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"

	"github.com/bunnysim/bunnysim/internal/podnet"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/bridge"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// openRuntime comes before listen, because joining the pods' network can cut connections.
func (s *Server) openRuntime(ctx context.Context) (err error) {
	if s.Runtime, err = s.newRuntime(); err != nil {
		return err
	}
	if err := s.Runtime.Join(ctx); err != nil {
		s.config.Log.Warn("this container could not join the pods' network, so pods are reached through a relay", "error", err)
	}
	s.onClose(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupGrace)
		defer cancel()
		return s.Runtime.Leave(ctx)
	})
	return nil
}

func (s *Server) newRuntime() (runtime.Runtime, error) {
	if s.simulated() {
		return sim.New(), nil
	}
	onDocker, err := docker.New(docker.Config{
		Instance:   s.Store.Instance(),
		StateFile:  s.Store.Path(),
		Host:       s.config.DockerHost,
		Dial:       bridge.DialMode(s.config.Dial),
		OCIRuntime: s.config.OCIRuntime,
		Platform:   s.config.Platform,
		Log:        s.config.Log,
	})
	switch {
	case err != nil:
		return nil, err
	case s.config.Throwaway:
		return &throwaway{Runtime: onDocker}, nil
	}
	return onDocker, nil
}

func (s *Server) closeRuntime() error {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupGrace)
	defer cancel()
	if err := s.Runtime.Close(ctx); err != nil {
		return fmt.Errorf("some containers may be left until the next start: %w", err)
	}
	return nil
}

// servePods lets pods call endpoints and the vendors' services, and never the API.
func (s *Server) servePods() {
	config := podnet.Config{
		Endpoints: s.Edge,
		Port:      s.addr().Port,
		TLSPort:   int(netip.MustParseAddrPort(s.TLSAddr()).Port()),
		Authority: s.CA,
		Log:       s.config.Log,
	}
	for _, service := range s.API.Services() {
		if service.PodNames != nil {
			config.Services = append(config.Services, podnet.Service{
				Names: service.PodNames, TLS: service.PodTLS, Claims: service.Claims, Handler: service.Handler,
			})
		}
	}
	pods := podnet.New(config)
	s.Runtime.SetServices(pods)
	s.serveOn(pods.Listener(), pods)
}

// fromPod tells the requests of pods that reach our own port, as they can when
// we run in a container. They get endpoints alone, even if they have the key.
func (s *Server) fromPod(r *http.Request) bool {
	_, isPod := s.podAt(r.RemoteAddr)
	return isPod
}

func (s *Server) servePod(w http.ResponseWriter, r *http.Request) {
	caller, _ := s.podAt(r.RemoteAddr)
	s.Edge.ServePod(caller.Workload, w, r)
}

func (s *Server) podAt(remoteAddr string) (runtime.Caller, bool) {
	address, _ := netip.ParseAddrPort(remoteAddr) // The zero address is no pod's.
	return s.Runtime.PodAt(address.Addr())
}

// routesChanged brings the names of endpoints and peers up to date in every pod.
func (s *Server) routesChanged() { s.Runtime.RefreshNames("") }

// AgentImage puts the agent's image, which also holds the demo app, into Docker.
func (s *Server) AgentImage(ctx context.Context) (workload.Image, error) {
	return s.Runtime.AgentImage(ctx)
}
