package server

import (
	"context"
	"errors"

	"github.com/bunnysim/bunnysim/internal/api/control"
)

func (s *Server) mountControl() { control.Mount(s.API, s.controlConfig()) }

func (s *Server) controlConfig() control.Config {
	scripts, _ := s.Runtime.(control.Scripts)
	return control.Config{
		Info:         s.info,
		Simulated:    s.simulated(),
		Store:        s.Store,
		Engine:       s.Engine,
		Runtime:      s.Runtime,
		Edge:         s.Edge,
		Telemetry:    s.Telemetry,
		Clock:        s.Clock,
		CA:           s.CA,
		Locate:       s.locate,
		Stopping:     s.stopping,
		Snapshots:    s.newLoader(),
		Scripts:      scripts,
		ResetVendors: s.resetVendors,
		VendorRoutes: s.API.Control.Routes(),
	}
}

// Empty deletes the configuration of all accounts, and returns when their pods
// and volumes are gone. It is for a server whose state is about to be thrown away.
func (s *Server) Empty(ctx context.Context) error {
	accounts, err := s.Store.Accounts()
	for _, account := range accounts {
		gone, failed := s.controlConfig().Empty(account)
		if failed == nil {
			failed = s.Engine.Await(ctx, gone)
		}
		err = errors.Join(err, failed)
	}
	return err
}

func (s *Server) info() control.Info {
	return control.Info{
		Version:   s.config.Version,
		URL:       s.URL(),
		Runtime:   s.Runtime.Name(),
		Simulated: s.simulated(),
		Plan:      s.config.Plan,
		TimeScale: s.config.TimeScale,
		TLSAddr:   s.TLSAddr(),
		CAPath:    s.CA.Path(),
	}
}
