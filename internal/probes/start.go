package probes

import (
	"context"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// earlyGap is the least real time between two checks that come too early to fail.
const earlyGap = 100 * time.Millisecond

// start follows a process in real time until its startup probe, and then its
// liveness probe, have each passed. One goroutine uses it at a time.
type start struct {
	target Target
	began  time.Time
	// tookOver is the time from began to the last check that failed.
	tookOver time.Duration
	// nextFailure is the soonest time after began at which a clock of scale 1 would make another check.
	nextFailure time.Duration
}

func newStart(target Target) *start { return &start{target: target, began: time.Now()} }

// failedEarly notes a failed check that began at the given time, and reports
// whether it must not count, since a clock of scale 1 would not have made it yet.
func (s *start) failedEarly(probe *workload.Probe, at time.Time) bool {
	s.tookOver = at.Sub(s.began)
	if !s.target.RealStart {
		return false
	}
	if s.nextFailure = max(s.nextFailure, probe.Delay); s.tookOver < s.nextFailure {
		return true
	}
	s.nextFailure += probe.Period
	return false
}

func (s *start) pause(ctx context.Context) {
	select {
	case <-time.After(earlyGap):
	case <-ctx.Done():
	}
}

// passed notes that the probe of a role has nothing more to say about the start.
func (s *start) passed(role workload.ProbeRole) {
	probes := s.target.Probes
	if role == workload.Startup {
		// At scale 1 liveness would begin no sooner than the startup probe's next check.
		s.nextFailure = max(s.nextFailure, probes.Startup.Delay)
	}
	if s.target.OnStarted != nil && (role == workload.Startup || probes.Startup == nil) {
		s.target.OnStarted(role, s.tookOver, probes.Of(role).Allowance())
	}
}
