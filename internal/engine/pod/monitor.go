package pod

import (
	"context"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/engine/diagnose"
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// monitor is the goroutines that follow one run of a container.
type monitor struct {
	// checks are the probes, the wait for the run's MinUptime, and the looks at its files.
	checks, logs             sync.WaitGroup
	cancelChecks, cancelLogs context.CancelFunc
	// tail belongs to the log's goroutine until that has ended.
	tail diagnose.LogTail
}

// startMonitor starts following the run of container i, which is c. It is called
// inside an Update. adopted is the wall time of the adoption, or zero for a new run.
func (r *Runner) startMonitor(i int, c *plan.Container, adopted time.Time) {
	declared, runID := r.template().Containers[i], c.RunID
	m := &monitor{}
	r.monitors[i] = m

	var checkCtx, logCtx context.Context
	checkCtx, m.cancelChecks = context.WithCancel(r.ctx.Cleanup)
	logCtx, m.cancelLogs = context.WithCancel(r.ctx.Cleanup)

	line := workload.LogLine{Workload: r.pod.Workload, Region: r.pod.Region, Pod: r.pod.ID, Container: c.Name, Run: c.Runs}
	m.logs.Go(func() { r.followLog(logCtx, &m.tail, runID, line, adopted) })

	if wait := c.MinUptime(declared.Probes, r.cfg.MinUptime); wait == 0 {
		c.StayedUp = true
	} else if !c.StayedUp {
		m.checks.Go(func() { r.awaitUptime(checkCtx, i, runID, wait) })
	}

	if r.inspectsFiles() {
		m.checks.Go(func() { r.watchFiles(checkCtx, i, runID) })
	}
	if declared.Probes != (workload.Probes{}) {
		target := r.probeTarget(i, c, adopted)
		m.checks.Go(func() { r.probe(checkCtx, i, target) })
	}
}

// stopMonitor stops following container i. It waits up to timeout for the end of
// the log, and returns what the log says of the run's end.
func (r *Runner) stopMonitor(i int, timeout time.Duration) string {
	m := r.monitors[i]
	if m == nil {
		return ""
	}
	r.monitors[i] = nil
	m.stopChecks()
	timer := time.AfterFunc(timeout, m.cancelLogs)
	m.logs.Wait()
	timer.Stop()
	m.cancelLogs()
	return m.tail.Summary()
}

// stopAllChecks ends the checks of all containers. Their logs are still followed.
func (r *Runner) stopAllChecks() {
	for _, m := range r.monitors {
		if m != nil {
			m.stopChecks()
		}
	}
}

func (m *monitor) stopChecks() {
	m.cancelChecks()
	m.checks.Wait()
}

// awaitUptime sets StayedUp once the run is seen to have outlasted wait. Having
// heard of no exit proves nothing: a busy runtime tells of one seconds late.
func (r *Runner) awaitUptime(ctx context.Context, i int, runID string, wait time.Duration) {
	for ; clock.SleepReal(ctx, wait); wait = RetryGap {
		seen, err := r.cfg.Runtime.Pod(ctx, r.pod.ID)
		if run := seen.Containers[r.template().Containers[i].Name]; err == nil && seen.Running && run.ID == runID && run.Running {
			r.updateContainer(i, func(c *plan.Container) { c.StayedUp = true })
			return
		}
		r.Wake()
	}
}
