package pod

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/engine/diagnose"
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// recordExit notes that a run of container i is over. seen is what the runtime holds in its place.
func (r *Runner) recordExit(i int, runID string, seen runtime.Run) {
	r.updateContainer(i, func(c *plan.Container) { c.EndRun(r.template().Restart, r.cfg.Clock.Now(), time.Now()) })
	output := r.stopMonitor(i, logWait)
	if seen.ID != runID && seen.Running {
		return // bunnysim was killed between a restart and its record
	}

	unpromised := false
	r.handle.Update(func(p *plan.Pod) {
		c := p.Containers[i]
		why := plan.Cause{Reason: workload.ReasonBackOff, Message: fmt.Sprintf("exited with code %d", seen.ExitCode)}
		c.ExitCode = &seen.ExitCode
		switch {
		case seen.ID != runID:
			why.Message, c.ExitCode = "was removed from outside bunnysim", nil
		case seen.OutOfMemory:
			why = plan.Cause{Reason: workload.ReasonOutOfMemory, Message: "ran out of memory and was killed"}
		case c.Unhealthy != "":
			why = plan.Cause{Reason: workload.ReasonUnhealthy, Message: "was stopped, as its " + c.Unhealthy}
		case seen.ExitCode == runtime.ExitKilled:
			// Docker sometimes fails to record a kill for lack of memory.
			why.Message += ": it was killed, perhaps for want of memory"
		case output != "":
			why.Message += ", after writing: " + output
		}
		if c.Finished = c.ExitCode != nil && c.FinishesWith(*c.ExitCode); c.Finished {
			c.LastExit, c.Failures = plan.Cause{Reason: workload.ReasonFinished, Message: why.Message}, 0
			r.emit(i, workload.Event{Warning: *c.ExitCode != 0, Reason: workload.ReasonFinished, Message: why.Message})
			return
		}
		if c.EndedItsJob(time.Now()) {
			c.RestartAtOnce(why)
			r.emit(i, workload.Event{Reason: workload.ReasonExited, Message: "restarting at once: it " + why.Message})
			return
		}
		unpromised = why.Reason == workload.ReasonBackOff && c.ExitCode != nil && slices.Contains(r.rules.UnpromisedExits, *c.ExitCode)
		r.countFailure(p, i, why)
	})
	r.report(diagnose.UnpromisedRestart(r.template().Containers[i].Name, seen.ExitCode), unpromised)
}

// countFailure counts an exit or a failed start against container i, and tells what follows.
func (r *Runner) countFailure(p *plan.Pod, i int, why plan.Cause) {
	c, policy := p.Containers[i], r.template().Restart
	wait := c.CountFailure(why, policy, r.rules.RestartDelays, r.cfg.Clock.Now())
	if c.GaveUp(policy) && (r.developing() || r.mayAwaitSibling(p)) {
		c.Failures--
	}
	event := workload.Event{Warning: true, Reason: why.Reason, Topic: "exit"}
	switch {
	case c.GaveUp(policy):
		event.Reason, event.Message = workload.ReasonGaveUp, fmt.Sprintf("given up after %d restarts: it %s", policy.Limit, why.Message)
	case wait > 0:
		event.Message = fmt.Sprintf("restarting in %v: it %s", r.cfg.Clock.Real(wait).Round(time.Millisecond), why.Message)
	default:
		event.Message = "restarting: it " + why.Message
	}
	if event.Reason == workload.ReasonBackOff && (c.Failures == 1 || wait == 0) {
		event.Reason = workload.ReasonExited
	}
	r.emit(i, event)
}

// mayAwaitSibling reports whether a container may only be failing until another
// has started, which a fast clock would leave no time for.
func (r *Runner) mayAwaitSibling(p *plan.Pod) bool {
	for i := range p.Containers {
		if r.cfg.RealProcesses && r.cfg.Clock.Fast() && p.MayBeStarting(i, time.Now()) {
			return true
		}
	}
	return false
}

// evictIfDue kills the whole pod if a container has written too much. That counts as this container's failure.
func (r *Runner) evictIfDue(ctx context.Context) error {
	due := r.evict.Swap(nil)
	if due == nil {
		return nil
	}
	if c := r.container(due.container); !c.Running || c.RunID != due.runID {
		return nil
	}
	r.stopAllChecks()
	r.handle.Update(func(p *plan.Pod) {
		c := p.Containers[due.container]
		c.EndRun(r.template().Restart, r.cfg.Clock.Now(), time.Now())
		c.ExitCode = nil
		r.countFailure(p, due.container, plan.Cause{Reason: workload.ReasonEvicted, Message: fmt.Sprintf(
			"was evicted for writing %s outside its volumes, where the limit is %s", diagnose.Size(due.bytes), diagnose.Size(r.rules.EvictAboveBytes))})
		p.RestartAllWith(c, "the container "+c.Name+" was evicted")
	})
	return r.removeSandbox(ctx)
}

// followEssential stops the rest of the pod if an essential container has ended.
func (r *Runner) followEssential(ctx context.Context) error {
	var ended bool
	if r.handle.View(func(p *plan.Pod) { ended = p.EndedEssential() != nil }); !ended {
		return nil
	}
	r.stopAllChecks()
	if r.stopContainers(ctx, func(i int) { r.stopContainer(ctx, ctx, i, r.template().Grace) }); ctx.Err() != nil {
		return ctx.Err()
	}
	r.handle.Update(func(p *plan.Pod) {
		c := p.EndedEssential()
		p.RestartAllWith(c, "the essential container "+c.Name+" ended")
	})
	return nil
}
