package probes

import "github.com/bunnysim/bunnysim/internal/workload"

// Verdict is what a container's probes say of it.
type Verdict struct {
	Started, Ready bool
	// Dead is set when startup or liveness has reached its failure threshold.
	// A dead container is not ready.
	Dead bool
}

// Initial returns the verdict of a container that has just started.
func Initial(p workload.Probes) Verdict {
	return newMachine(p, Verdict{}).verdict
}

// machine turns the results of checks into a verdict, by the probes' thresholds.
type machine struct {
	probes  workload.Probes
	verdict Verdict
	streaks map[workload.ProbeRole]streak
}

// streak is a run of like results.
type streak struct {
	passed bool
	length int
}

func newMachine(p workload.Probes, from Verdict) *machine {
	m := &machine{probes: p, verdict: from, streaks: map[workload.ProbeRole]streak{}}
	if p.Startup == nil || from.Started || from.Ready {
		m.start()
	}
	return m
}

func (m *machine) start() {
	m.verdict.Started = true
	if m.probes.Readiness == nil {
		m.verdict.Ready = true
	}
}

// needs reports whether a probe of that role has anything to decide at present.
func (m *machine) needs(role workload.ProbeRole) bool {
	if m.verdict.Dead {
		return false
	}
	if role == workload.Startup {
		return !m.verdict.Started
	}
	return m.verdict.Started
}

// record counts one check, which passed if failure is nil.
func (m *machine) record(role workload.ProbeRole, failure error) workload.ProbeResult {
	passed := failure == nil
	run := m.streaks[role]
	if run.passed != passed {
		run = streak{passed: passed}
	}
	run.length++
	m.streaks[role] = run

	probe := m.probes.Of(role)
	result := workload.ProbeResult{Role: role, Passed: passed, Count: run.length, Threshold: probe.SuccessThreshold}
	if !passed {
		result.Cause, result.Threshold = failure.Error(), probe.FailureThreshold
	}
	if result.Count >= result.Threshold {
		m.decide(role, passed)
	}
	return result
}

func (m *machine) decide(role workload.ProbeRole, passed bool) {
	switch {
	case role == workload.Readiness:
		m.verdict.Ready = passed
	case !passed:
		m.verdict.Ready, m.verdict.Dead = false, true
	case role == workload.Startup:
		m.start()
	}
}
