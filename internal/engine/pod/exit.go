package pod

import (
	"context"
	"fmt"
	"time"

	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// recordExit notes that a run of container i is over. seen is what the runtime holds in its place.
func (r *Runner) recordExit(i int, runID string, seen runtime.Run) {
	r.updateContainer(i, func(c *plan.Container) { c.EndRun(r.template.Restart, r.cfg.Clock.Now(), time.Now()) })
	output := r.stopMonitor(i, logWait)
	if seen.ID != runID && seen.Running {
		return // bunnysim was killed between a restart and its record
	}

	r.updateContainer(i, func(c *plan.Container) {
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
		r.countFailure(i, c, why)
	})
}

// countFailure counts an exit or a failed start against container i, which is c, and tells what follows.
func (r *Runner) countFailure(i int, c *plan.Container, why plan.Cause) {
	policy := r.template.Restart
	wait := c.CountFailure(why, policy, r.cfg.Clock.Now())
	event := workload.Event{Warning: true, Reason: why.Reason, Topic: "exit"}
	switch {
	case c.GaveUp(policy):
		event.Reason, event.Message = workload.ReasonGaveUp, fmt.Sprintf("given up after %d restarts: it %s", policy.Limit, why.Message)
	case wait > 0:
		event.Message = fmt.Sprintf("restarting in %v: it %s", r.cfg.Clock.Real(wait), why.Message)
	default:
		event.Message = "restarting: it " + why.Message
		if why.Reason == workload.ReasonBackOff {
			event.Reason = workload.ReasonExited
		}
	}
	r.emit(i, event)
}

// followEssential stops the rest of the pod if an essential container has ended.
func (r *Runner) followEssential(ctx context.Context) error {
	var ended bool
	if r.handle.View(func(p *plan.Pod) { ended = p.EndedEssential() != nil }); !ended {
		return nil
	}
	r.stopProbes()
	if r.stopContainers(ctx, ctx); ctx.Err() != nil {
		return ctx.Err()
	}
	r.handle.Update(func(p *plan.Pod) { p.FollowEssential(p.EndedEssential()) })
	return nil
}
