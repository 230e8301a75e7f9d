package pod

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// observe brings the plan.Pod up to date with what the runtime holds.
func (r *Runner) observe(ctx context.Context) error {
	if !r.exists {
		return nil
	}
	seen, err := r.cfg.Runtime.Pod(ctx, r.pod.ID)
	if err != nil && !errors.Is(err, runtime.ErrNotFound) {
		return err
	}
	if !seen.Running {
		r.handle.View(func(p *plan.Pod) {
			if p.Running() {
				r.handle.Emit(workload.Event{Warning: true, Reason: workload.ReasonPodLost, Message: "its sandbox has ended; building the pod again"})
			}
		})
		return r.removeSandbox(ctx)
	}
	for i, declared := range r.template().Containers {
		if c, run := r.container(i), seen.Containers[declared.Name]; c.Running && (run.ID != c.RunID || !run.Running) {
			r.recordExit(i, c.RunID, run)
		}
	}
	r.recordAddress(seen)
	for i, declared := range r.template().Containers {
		if run := seen.Containers[declared.Name]; run.Running && r.monitors[i] == nil {
			r.adopt(i, run)
		}
	}
	return nil
}

// createSandbox starts the pod's sandbox, unless it runs.
func (r *Runner) createSandbox(ctx context.Context) error {
	if r.ip != "" {
		return nil
	}
	// A sandbox that keeps dying must not keep the runtime busy.
	if !clock.SleepReal(ctx, RetryGap-time.Since(r.createdAt)) {
		return ctx.Err()
	}
	r.exists, r.createdAt = true, time.Now()
	seen, err := r.cfg.Runtime.CreatePod(ctx, r.pod)
	if err != nil {
		return fmt.Errorf("create the pod: %w", err)
	}
	r.recordAddress(seen)
	return nil
}

func (r *Runner) recordAddress(seen runtime.Pod) {
	if seen.IP == r.ip {
		r.handle.View(func(p *plan.Pod) { p.Seen = time.Now() })
		return
	}
	r.ip = seen.IP
	r.handle.Update(func(p *plan.Pod) { p.IP, p.HostIP, p.Seen = seen.IP, seen.HostIP, time.Now() })
}

// removeSandbox removes all that the runtime holds of the pod. It counts against no container.
func (r *Runner) removeSandbox(ctx context.Context) error {
	if !r.exists {
		return nil
	}
	r.markDown()
	for i := range r.monitors {
		r.stopMonitor(i, 0)
	}
	if err := r.cfg.Runtime.RemovePod(ctx, r.pod.ID); err != nil {
		return fmt.Errorf("remove the pod: %w", err)
	}
	r.exists, r.imageIDs = false, nil
	return nil
}

// markDown notes that nothing of the pod runs, which takes it off the edge.
func (r *Runner) markDown() {
	r.ip = ""
	r.handle.Update(func(p *plan.Pod) {
		p.IP, p.HostIP = "", ""
		for _, c := range p.Containers {
			c.EndRun(r.template().Restart, r.cfg.Clock.Now(), time.Now())
			c.Rewind()
		}
	})
}
