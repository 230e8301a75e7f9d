package pod

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/probes"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// start runs container i. Its error is no fault of the container's.
func (r *Runner) start(ctx context.Context, i int) error {
	var run runtime.Run
	var supervision *workload.Supervision
	config, err := r.containerConfig(i, r.imageIDs[i])
	if err == nil {
		supervision, err = r.supervision(i, r.container(i).Runs+1)
	}
	if supervision != nil {
		config.Env = append(config.Env, supervision.Env...)
	}
	if err == nil {
		run, err = r.cfg.Runtime.Start(ctx, r.pod, config)
	}
	switch {
	case err == nil:
		r.recordStart(i, run, supervision)
	case errors.Is(err, workload.ErrRuntimeAway), errors.Is(err, runtime.ErrNotFound), ctx.Err() != nil:
		r.imageIDs = nil // an image may be what went missing
		return fmt.Errorf("start container %s: %w", config.Name, err)
	default:
		r.handle.Update(func(p *plan.Pod) {
			p.Containers[i].CountAttempt()
			r.countFailure(p, i, plan.Cause{Reason: workload.ReasonStartFailed, Message: "could not start: " + err.Error()})
		})
	}
	return nil
}

// recordStart notes a new run of container i, and monitors it.
func (r *Runner) recordStart(i int, run runtime.Run, supervision *workload.Supervision) {
	declared := r.template().Containers[i]
	r.updateContainer(i, func(c *plan.Container) {
		event := workload.Event{Reason: workload.ReasonStarted, Message: "started " + declared.Image.String()}
		if c.CountAttempt() {
			event = workload.Event{Reason: workload.ReasonRestarted, Message: fmt.Sprintf("restarted (restart %d)", c.Restarts), Topic: "restart"}
		}
		c.BeginRun(run.ID, r.cfg.Clock.Now(), time.Now())
		c.Supervise(supervision)
		// A run that is over already must not show as ready for an instant.
		verdict := probes.Initial(declared.Probes)
		c.Started, c.Ready = verdict.Started, verdict.Ready && run.Running
		r.emit(i, event)
		r.startMonitor(i, c, time.Time{})
	})
	r.ports.containerStarted.Notify()
}

// adopt monitors a run that this runner did not see start: one of an earlier
// process, or one whose start was never answered.
func (r *Runner) adopt(i int, run runtime.Run) {
	known := r.container(i)
	if !known.Running {
		known.Runs++
	}
	supervision, _ := r.supervision(i, known.Runs) // A run that cannot be supervised is still worth keeping.
	if !known.Running {
		r.recordStart(i, run, supervision)
		return
	}
	r.handle.Update(func(p *plan.Pod) {
		c := p.Containers[i]
		c.StartedAt, c.StartedWall, c.StayedUp = r.cfg.Clock.Now(), p.Created, true
		c.Supervise(supervision)
		r.emit(i, workload.Event{Reason: workload.ReasonAdopted, Message: "still running from before"})
		r.startMonitor(i, c, time.Now())
	})
}
