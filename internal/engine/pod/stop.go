package pod

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/engine/diagnose"
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// signalLead is the real time between leaving the edge and SIGTERM. In it, the
	// requests that the edge has already given to the pod reach the process.
	signalLead = 50 * time.Millisecond
	// longStop is the real time after which a stop says what it waits for.
	longStop = 3 * time.Second
)

// stopPod stops the pod, and reports whether it is gone. It keeps trying until bunnysim shuts down.
func (r *Runner) stopPod() (gone bool) {
	r.stopAllChecks()
	if r.ctx.Server.Err() != nil {
		r.markDown()
	}

	if r.exists && r.ctx.Grace.Err() == nil {
		r.stopGracefully()
	}
	for r.removeSandbox(r.ctx.Cleanup) != nil {
		if !clock.SleepReal(r.ctx.Server, RetryGap) {
			return false
		}
	}
	// Whatever is still connected to the pod leads nowhere now.
	ended, cancel := context.WithCancel(r.ctx.Server)
	cancel()
	r.cfg.Edge.Drain(ended, r.pod.ID)
	return true
}

// stopGracefully ends the containers of a pod that has left the edge.
func (r *Runner) stopGracefully() {
	dropped := r.cfg.Edge.CountDropped(r.pod.ID)
	r.awaitOwnExits()
	if r.rules.SignalFirst {
		deadline := time.Now().Add(r.template().Grace)
		if r.cfg.RealProcesses {
			clock.SleepReal(r.ctx.Server, signalLead)
		}
		r.stopContainers(r.ctx.Grace, r.stopAndJudge)
		r.drain(deadline) // the last answers may still be on their way to slow visitors
	} else {
		r.drain(time.Now().Add(r.template().Grace))
		r.stopContainers(r.ctx.Grace, r.stopAndJudge)
	}

	if n := dropped(); n > 0 && r.judgesStop() {
		container := ""
		if len(r.template().Containers) == 1 {
			container = r.template().Containers[0].Name
		}
		finding := diagnose.RequestsDropped(container, r.pod.ID, n)
		if !r.reportStop(finding) {
			r.handle.Emit(workload.Event{Warning: true, Reason: workload.ReasonRequestsDropped, Container: container, Message: finding.Message + " Fix: " + finding.Fix})
		}
	}
}

// judgesStop reports whether the way in which the pod stops says anything about the app.
func (r *Runner) judgesStop() bool {
	return r.rules.Findings && r.ctx.Server.Err() == nil && r.ctx.Grace.Err() == nil
}

// reportStop makes a finding of how the pod stopped, unless other programs take
// its place. Those may be the mend, and must not be blamed.
func (r *Runner) reportStop(finding workload.Finding) (reported bool) {
	if reported = r.handle.SamePrograms(); reported {
		r.cfg.Findings.Report(r.pod.Workload, finding)
	}
	return reported
}

// drain waits for the pod's requests in flight, and cuts them at the deadline.
func (r *Runner) drain(deadline time.Time) {
	ctx, cancel := context.WithDeadline(r.ctx.Server, deadline)
	defer cancel()
	defer context.AfterFunc(r.ctx.Grace, cancel)()
	r.explainIfLong("", "waiting for its visitors' requests and connections to end", func() { r.cfg.Edge.Drain(ctx, r.pod.ID) })
}

// stopAndJudge stops container i of a stopping pod, and tells how it took SIGTERM.
func (r *Runner) stopAndJudge(i int) {
	c, grace, signalled := r.container(i), r.template().Grace, time.Now()
	waitsFor := fmt.Sprintf("the container %s ignores SIGTERM or is slow to end; it is killed when its grace period of %v is over", c.Name, grace)
	r.explainIfLong(c.Name, waitsFor, func() { r.stopContainer(r.ctx.Server, r.ctx.Grace, i, grace) })
	if !c.Running || r.ctx.Grace.Err() != nil {
		return
	}
	if time.Since(signalled) < grace {
		r.withdraw(c.Name, workload.FindingSigtermIgnored)
		return
	}
	// It may have been the runtime that was slow.
	if seen, err := r.cfg.Runtime.Pod(r.ctx.Grace, r.pod.ID); err == nil && seen.Containers[c.Name].ExitCode == runtime.ExitKilled {
		r.emit(i, workload.Event{Warning: true, Reason: workload.ReasonKilled, Message: fmt.Sprintf("killed, as it had ignored SIGTERM for %v", grace)})
		if r.judgesStop() {
			r.reportStop(diagnose.SigtermIgnored(c.Name, r.pod.ID, grace))
		}
	}
}

// explainIfLong calls wait. If that takes long, an event and the pod's status say what it is for.
func (r *Runner) explainIfLong(container, what string, wait func()) {
	ctx, done := context.WithCancel(r.ctx.Server)
	var explaining sync.WaitGroup
	explaining.Go(func() {
		if clock.SleepReal(ctx, longStop) {
			r.handle.Note(func(p *plan.Pod) { p.StopWait = what })
			r.handle.Emit(workload.Event{Warning: true, Reason: workload.ReasonSlowStop, Container: container, Message: what})
		}
	})
	wait()
	done()
	explaining.Wait()
}

// stopContainers calls stop for each container, before those that it depends on.
func (r *Runner) stopContainers(graceCtx context.Context, stop func(i int)) {
	for _, wave := range plan.StopOrder(r.template().Containers) {
		var stopping sync.WaitGroup
		for _, i := range wave {
			stopping.Go(func() {
				if stop(i); graceCtx.Err() == nil {
					r.stopMonitor(i, logWait)
				}
			})
		}
		stopping.Wait()
	}
}

// stopContainer ends container i gracefully, unless graceCtx ends first. While
// retryCtx lasts, a request that did not get through is sent again.
func (r *Runner) stopContainer(retryCtx, graceCtx context.Context, i int, grace time.Duration) {
	for {
		err := r.cfg.Runtime.Stop(graceCtx, r.pod.ID, r.template().Containers[i].Name, grace)
		if !errors.Is(err, workload.ErrRuntimeAway) || !clock.SleepReal(retryCtx, RetryGap) {
			return
		}
	}
}
