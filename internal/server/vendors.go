package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/dashboard"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// mountAPIs adds the routes of all vendors, and then our own, which describe those that vendors put under /_sim.
func (s *Server) mountAPIs() error {
	config := api.Config{AccessKey: s.config.AccessKey, AllowHosts: s.config.AllowHosts, Log: s.config.Log, Stopping: s.stopping}
	for _, vendor := range s.config.Vendors {
		config.SecretWords = append(config.SecretWords, vendor.SecretWords...)
	}
	s.API, s.vendorWork = api.New(config), newGroup()
	s.onClose(s.closeVendors)
	for _, vendor := range s.config.Vendors {
		hooks, err := vendor.Mount(s.API, s.platform())
		if err != nil {
			return fmt.Errorf("start the API of %s: %w", vendor.Name, err)
		}
		s.hooks = append(s.hooks, hooks)
	}
	s.mountControl()
	dashboard.Mount(s.API)
	return nil
}

func (s *Server) platform() api.Platform {
	return api.Platform{
		Store: s.Store, Engine: s.Engine, Edge: s.Edge, Runtime: s.Runtime, Telemetry: s.Telemetry, Clock: s.Clock, Log: s.config.Log,
		DataDir:      filepath.Dir(s.Store.Path()),
		Addr:         strings.TrimPrefix(s.URL(), "http://"),
		TLSAddr:      s.TLSAddr(),
		Simulated:    s.simulated(),
		AccessKey:    s.config.AccessKey,
		Plan:         s.config.Plan,
		Pull:         workload.PullPolicy(s.config.Pull),
		Lenient:      s.config.Lenient,
		AllowOrigins: s.config.AllowOrigins,
		Go:           s.vendorWork.Go,
	}
}

// startReconcilers must come after the engine has started, so that they stop
// before it does, and never take the stop of its pods for news.
func (s *Server) startReconcilers(context.Context) error {
	reconcilers := newGroup()
	s.onClose(reconcilers.Stop)
	for _, hooks := range s.hooks {
		if hooks.Reconcile == nil {
			continue
		}
		reconciler, statuses := api.NewReconciler(hooks, s.config.Log), s.Engine.Changes(reconcilers.ctx)
		reconcilers.Go(reconciler.Run)
		reconcilers.Go(func(context.Context) {
			for keys := range statuses {
				reconciler.StatusesChanged(keys)
			}
		})
		if err := s.Store.Watch(reconciler.RecordsChanged); err != nil {
			return err
		}
	}
	return nil
}

// resetVendors drops what an emptied account has outside the state file.
func (s *Server) resetVendors(account string) error { return api.JoinHooks(s.hooks...).Reset(account) }

func (s *Server) closeVendors() error {
	return errors.Join(s.vendorWork.Stop(), api.JoinHooks(s.hooks...).Close())
}

// locate knows the regions of all vendors.
func (s *Server) locate(region string) (lat, lon float64, ok bool) {
	for _, vendor := range s.config.Vendors {
		if vendor.Locate != nil && !ok {
			lat, lon, ok = vendor.Locate(region)
		}
	}
	return lat, lon, ok
}

func (s *Server) migrations() (all []state.Migration) {
	for _, vendor := range s.config.Vendors {
		all = append(all, vendor.Migrations...)
	}
	return all
}

func (s *Server) newLoader() *snapshot.Loader {
	var schemas []snapshot.Schema
	for _, vendor := range s.config.Vendors {
		schemas = append(schemas, vendor.Snapshot)
	}
	return snapshot.NewLoader(s.Store, s.migrations(), schemas...)
}
