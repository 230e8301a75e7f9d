package server

import (
	"context"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// wire makes the parts behind the APIs, gives them what is stored, and starts them.
func (s *Server) wire(context.Context) error {
	s.Telemetry = telemetry.New(telemetry.Config{
		Log:       s.config.Log,
		Store:     historyStore{s.Store},
		Simulated: s.simulated(),
		Secret: func(account, id string) (workload.Secret, error) {
			return get(s.Store, state.Secrets, workload.Key{Account: account, ID: id})
		},
	})
	s.Edge = s.newEdge()
	s.onClose(s.Edge.Close)
	var err error
	if s.Engine, err = s.newEngine(); err != nil {
		return err
	}
	if err := s.Store.Watch(s.apply); err != nil {
		return err
	}
	if err := s.mountAPIs(); err != nil {
		return err
	}

	s.background(s.Telemetry.Run)
	// Only from here on does Close remove pods: a start that fails earlier
	// leaves those of a killed server for the next one to adopt.
	s.onClose(s.closeRuntime)
	s.servePods()
	s.background(s.Engine.Run)
	return nil
}

// apply passes a change on. The engine is last, so that its pods' events and
// variables find their workload and routes known.
func (s *Server) apply(change state.Change) {
	s.Telemetry.SetWorkloads(change.Workloads)
	s.Edge.SetWorkloads(change.Workloads)
	s.Edge.SetRoutes(change.Routes)
	s.Engine.Apply(change)
	if len(change.Routes) > 0 {
		s.routesChanged()
	} else {
		s.Runtime.RefreshNames(change.Account)
	}
}

func (s *Server) simulated() bool { return s.config.Runtime == Sim }
