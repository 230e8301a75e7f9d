package plan

import (
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// uptimeAfterExit is the real time for which a container must stay up after an
	// exit before that counts for anything, so that a crash loop never shows as ready.
	uptimeAfterExit = 2 * time.Second
	// keptResults is how many recent results of each probe a status shows.
	keptResults = 30
)

// Container is one of a pod's containers, over all its runs. Name and Role never
// change, and RestartAsked is a decision. The rest are observations that the pod's runner writes, except that
// the engine's sampler calls Measure, and World.Retry ends a back-off.
type Container struct {
	Name string        `json:"name"`
	Role workload.Role `json:"role,omitzero"`
	// RestartAsked is set from the decision to restart it until the runner takes that up.
	RestartAsked bool `json:"restartAsked,omitzero"`
	// Launched and Finished say how far it has come since its pod last started.
	Launched bool `json:"launched,omitzero"`
	Finished bool `json:"finished,omitzero"`
	// RunID is the runtime's ID of the latest run, and Runs their number.
	RunID   string `json:"run,omitzero"`
	Runs    int    `json:"runs,omitzero"`
	Running bool   `json:"running,omitzero"`
	// Started and Ready are the verdicts of the probes.
	Started bool `json:"started,omitzero"`
	Ready   bool `json:"ready,omitzero"`
	// Supervised and Awaits are from the latest run's workload.Supervision. Engine.Report writes Report.
	Supervised bool            `json:"supervised,omitzero"`
	Awaits     string          `json:"awaits,omitzero"`
	Report     workload.Report `json:"report,omitzero"`

	Restarts int `json:"restarts,omitzero"`
	// Failures counts the exits and failed starts since a run last lasted for the policy's ResetAfter.
	Failures int `json:"streak,omitzero"`
	// Crashed is set from an exit until the next try.
	Crashed  bool  `json:"crashed,omitzero"`
	LastExit Cause `json:"lastExit,omitzero"`
	ExitCode *int  `json:"exitCode,omitzero"`

	// StartedAt and StartedWall are the latest run's start, on the platform's clock and the wall's.
	StartedAt   time.Time `json:"-"`
	StartedWall time.Time `json:"-"`
	// StayedUp is set once the run has lasted for its MinUptime.
	StayedUp bool `json:"-"`
	// Unhealthy describes the failed probe for which the run is being stopped.
	Unhealthy string `json:"-"`
	// Waiting says what the container lacks before it can start.
	Waiting Cause `json:"-"`

	// WrittenBytes is what the run was last seen to hold outside its volumes, or nil before the first look.
	WrittenBytes *int64 `json:"-"`

	retryAt time.Time
	results map[workload.ProbeRole][]workload.ProbeResult
	// cpuUsed is the run's processor time at the wall time measuredAt.
	cpuUsed    time.Duration
	measuredAt time.Time
	usage      workload.Usage
}

func (c *Container) ready() bool {
	return c.Running && c.Started && c.Ready && c.awaited() == "" && c.Unhealthy == "" && !c.RestartAsked && (c.StayedUp || c.Failures == 0)
}

// broken reports whether the container is held up by more than the time that a start takes.
func (c *Container) broken() bool { return c.Crashed || c.Waiting.Reason == workload.ReasonPullFailed }

func (c *Container) neededToServe() bool {
	return c.Role == workload.Service || c.Role == workload.Essential
}

// MinUptime is the real time for which a new run must stay up to be relied on.
// unprobed is that time for a first run with no probe to vouch for it.
func (c *Container) MinUptime(p workload.Probes, unprobed time.Duration) time.Duration {
	switch {
	case p.Readiness != nil, c.Awaits != "":
		return 0
	case c.Failures > 0:
		return uptimeAfterExit
	case p.Startup != nil:
		return 0
	}
	return unprobed
}

// CountAttempt notes an attempt to start, and reports whether it is a restart.
func (c *Container) CountAttempt() (restart bool) {
	if restart = c.Crashed; restart {
		c.Restarts++
	}
	c.Crashed, c.Waiting = false, Cause{}
	return restart
}

// BeginRun notes a new run.
func (c *Container) BeginRun(id string, now, wall time.Time) {
	c.RunID, c.Running, c.Launched = id, true, true
	c.Runs++
	c.StartedAt, c.StartedWall = now, wall
	c.StayedUp, c.Unhealthy = false, ""
	c.cpuUsed, c.measuredAt = 0, wall
}

// EndRun notes that the run is over, without counting that as a failure. A run
// that lasted long enough clears the failures before it.
func (c *Container) EndRun(policy workload.RestartPolicy, now, wall time.Time) {
	if c.Running && policy.ResetAfter > 0 && !c.StartedAt.IsZero() &&
		now.Sub(c.StartedAt) >= policy.ResetAfter && wall.Sub(c.StartedWall) >= uptimeAfterExit {
		c.Failures = 0
	}
	c.markStopped()
}

func (c *Container) markStopped() {
	c.Running, c.Started, c.Ready = false, false, false
	c.usage, c.WrittenBytes = workload.Usage{}, nil
}

// Rewind makes the container take its turn again when its pod next starts.
func (c *Container) Rewind() {
	c.markStopped()
	c.Launched, c.Finished = false, false
}

// FinishesWith reports whether an exit with this code is the last, by the container's role.
func (c *Container) FinishesWith(code int) bool {
	return c.Role == workload.Once || c.Role == workload.Setup && code == 0
}

// CountFailure notes an exit or a failed start, and returns the wait before the
// next try. That is the policy's back-off, unless there are delays as in workload.Rules.
func (c *Container) CountFailure(why Cause, policy workload.RestartPolicy, delays []time.Duration, now time.Time) time.Duration {
	wait := Backoff(policy, c.Failures)
	if len(delays) > 0 {
		wait = delays[min(c.Failures, len(delays)-1)]
	}
	c.Failures++
	c.Crashed, c.LastExit, c.retryAt = true, why, now.Add(wait)
	return wait
}

// GaveUp reports whether the container has used up its restarts.
func (c *Container) GaveUp(policy workload.RestartPolicy) bool {
	return c.Crashed && policy.Limit > 0 && c.Failures > policy.Limit
}

// AddResult adds to the recent results of a probe.
func (c *Container) AddResult(result workload.ProbeResult) {
	if c.results == nil {
		c.results = map[workload.ProbeRole][]workload.ProbeResult{}
	}
	earlier := c.results[result.Role]
	c.results[result.Role] = append(earlier[max(0, len(earlier)-keptResults+1):], result)
}

// Measure takes in a reading of the run's meters. Its usage is the difference from the reading before.
func (c *Container) Measure(wall time.Time, cpuUsed time.Duration, memoryBytes int64) {
	c.usage.MemoryBytes = memoryBytes
	if span := wall.Sub(c.measuredAt); !c.measuredAt.IsZero() && span > 0 {
		c.usage.CPUs = max(0, float64(cpuUsed-c.cpuUsed)/float64(span))
	}
	c.cpuUsed, c.measuredAt = cpuUsed, wall
}

// Backoff is the wait after a failure that follows so many others.
func Backoff(policy workload.RestartPolicy, failures int) time.Duration {
	if failures == 0 {
		return 0
	}
	wait := policy.Backoff
	for ; failures > 1 && wait < policy.MaxBackoff; failures-- {
		wait = min(2*wait, policy.MaxBackoff)
	}
	return wait
}
