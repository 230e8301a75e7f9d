// Package probes decides whether a container has started, is ready and is
// alive, by checking its ports over HTTP, TCP or gRPC, which needs nothing from
// its image, or by running a command in it. It acts on no verdict: that is for the engine.
package probes

import (
	"context"
	"io"
	"net"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Dialer connects to a port of the pod that is probed.
type Dialer func(ctx context.Context, network string, port int) (net.Conn, error)

// Clock is the platform's time, which delays and periods are counted in.
type Clock interface {
	Now() time.Time
	SleepUntil(ctx context.Context, t time.Time) error
}

// Target is one run of a container.
type Target struct {
	Probes workload.Probes
	Dial   Dialer
	// Exec runs a command in the container, and returns its exit code. Only a command check needs it.
	Exec func(ctx context.Context, args []string, output io.Writer) (int, error)
	// Host is the pod's IP, for the Host header.
	Host string
	// Start is the platform time of the container's start.
	Start time.Time
	// From is the verdict that an adopted container already had. It is zero for a new one, or what Initial returns.
	From Verdict
	// RealStart gives a starting process its probes' allowance in real time. A fast
	// clock then brings its first pass sooner, but not its failures.
	RealStart bool
	// ReportOnly, if set, is asked at each failure. While it is true, none changes the verdict.
	ReportOnly func() bool
	// OnStarted, if set, is called when the probe that would have restarted a slow start has passed:
	// startup, or without one liveness. tookOver is the real time from the start to the last check that failed.
	OnStarted func(role workload.ProbeRole, tookOver, allowed time.Duration)
}

// Watch probes the target until ctx ends or the verdict is Dead. After each
// check that counts it calls report, one call at a time, with the verdict as it
// then stands. A check does not count if it met workload.ErrRuntimeAway or a
// shortage of this process's, or was cut short by ctx.
func Watch(ctx context.Context, clock Clock, target Target, report func(workload.ProbeResult, Verdict)) {
	m := newMachine(target.Probes, target.From)
	if m.verdict.Dead {
		return
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var mu sync.Mutex
	// record reports whether the probe is still needed.
	record := func(role workload.ProbeRole, failure error) bool {
		mu.Lock()
		defer mu.Unlock()
		if ctx.Err() != nil {
			return false
		}
		before := m.verdict
		result := m.record(role, failure)
		if failure != nil && target.ReportOnly != nil && target.ReportOnly() {
			m.verdict = before
		}
		result.Time = time.Now()
		report(result, m.verdict)
		if m.verdict.Dead {
			stop()
		}
		return m.needs(role)
	}

	start := newStart(target)
	if !m.verdict.Started {
		repeat(ctx, clock, target, workload.Startup, start, record)
	}
	var probes sync.WaitGroup
	probes.Go(func() { repeat(ctx, clock, target, workload.Readiness, nil, record) })
	probes.Go(func() { repeat(ctx, clock, target, workload.Liveness, start, record) })
	probes.Wait()
	<-ctx.Done()
}

// repeat runs the target's probe of that role, if it has one, until ctx ends or
// record has had enough. start is nil for a probe that restarts nothing.
func repeat(ctx context.Context, clock Clock, target Target, role workload.ProbeRole, start *start, record func(workload.ProbeRole, error) bool) {
	probe := target.Probes.Of(role)
	if probe == nil {
		return
	}
	due, passes := target.Start.Add(probe.Delay), 0
	for clock.SleepUntil(ctx, due) == nil && ctx.Err() == nil {
		due = nextDue(due, clock.Now(), probe.Period)
		began := time.Now()
		counts, failure := check(ctx, target, probe)
		switch {
		case !counts:
			continue
		case start == nil:
		case failure == nil:
			if passes++; passes >= probe.SuccessThreshold || role == workload.Liveness {
				start.passed(role)
				start = nil
			}
		case start.failedEarly(probe, began):
			start.pause(ctx)
			continue
		default:
			passes = 0
		}
		if !record(role, failure) {
			return
		}
	}
}

// nextDue keeps the beat when a check begins a little late. When it begins much
// later, as after a jump of the clock, the missed checks are not made up for.
func nextDue(due, now time.Time, period time.Duration) time.Time {
	if now.Sub(due) > period/10 {
		return now.Add(period)
	}
	return due.Add(period)
}
