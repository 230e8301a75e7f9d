package server

import (
	"time"

	"github.com/bunnysim/bunnysim/internal/engine"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func (s *Server) newEngine() (*engine.Engine, error) {
	config := engine.Config{
		Store:         s.Store,
		Runtime:       withVendors{s.Runtime, s},
		Clock:         s.Clock,
		Edge:          s.Edge,
		Observer:      s.Telemetry,
		Log:           s.config.Log,
		Pull:          workload.PullPolicy(s.config.Pull),
		FollowImages:  s.config.FollowImages,
		MaxPods:       s.config.maxPods(),
		WarmPods:      s.config.WarmPods,
		WarmAtStart:   !s.config.Throwaway,
		RealProcesses: !s.simulated(),
		MinUptime:     time.Second,
		DeadlineSlack: 10 * time.Second,
		SampleGap:     time.Second,
		ShutdownGrace: podGrace,
	}
	if s.simulated() {
		config.WarmPods = 0
		// A simulated container that will crash does so at once, and costs nothing to measure.
		config.MinUptime, config.DeadlineSlack, config.SampleGap = 0, 500*time.Millisecond, 100*time.Millisecond
	}
	return engine.New(config)
}
