package pod

import (
	"context"
	"errors"
	"sync"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// stopPod stops the pod, and reports whether it is gone. It keeps trying until bunnysim shuts down.
func (r *Runner) stopPod() (gone bool) {
	r.stopProbes()
	if r.ctx.Server.Err() != nil {
		r.markDown()
	}

	if r.exists && r.ctx.Grace.Err() == nil {
		r.drain()
		r.stopContainers(r.ctx.Server, r.ctx.Grace)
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

// drain waits for the pod's requests in flight, for its grace period at most.
func (r *Runner) drain() {
	ctx, cancel := context.WithTimeout(r.ctx.Server, r.template.Grace)
	defer cancel()
	defer context.AfterFunc(r.ctx.Grace, cancel)()
	r.cfg.Edge.Drain(ctx, r.pod.ID)
}

// stopContainers stops each container before those that it depends on.
func (r *Runner) stopContainers(retryCtx, graceCtx context.Context) {
	for _, wave := range plan.StopOrder(r.template.Containers) {
		var stopping sync.WaitGroup
		for _, i := range wave {
			stopping.Go(func() {
				if r.stopContainer(retryCtx, graceCtx, i); graceCtx.Err() == nil {
					r.stopMonitor(i, logWait)
				}
			})
		}
		stopping.Wait()
	}
}

// stopContainer ends container i gracefully, unless graceCtx ends first. While
// retryCtx lasts, a request that did not get through is sent again.
func (r *Runner) stopContainer(retryCtx, graceCtx context.Context, i int) {
	for {
		err := r.cfg.Runtime.Stop(graceCtx, r.pod.ID, r.template.Containers[i].Name, r.template.Grace)
		if !errors.Is(err, workload.ErrRuntimeAway) || !clock.SleepReal(retryCtx, RetryGap) {
			return
		}
	}
}
