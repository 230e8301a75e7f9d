package pod

import (
	"context"
	"time"

	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// supervision asks the platform about a run of container i. It returns nil if the run is not supervised.
func (r *Runner) supervision(i, number int) (*workload.Supervision, error) {
	if r.rules.Supervise == nil {
		return nil, nil
	}
	return r.rules.Supervise(workload.Run{Workload: r.pod.Workload, Revision: r.revision, Pod: r.pod.ID, Container: i, Number: number})
}

// killReported ends the runs that the platform has given up on. The next look records their exits.
func (r *Runner) killReported(ctx context.Context) {
	if r.rules.Supervise == nil {
		return
	}
	for i := range r.monitors {
		if c := r.container(i); c.Running && c.Reported().Kill != "" {
			r.updateContainer(i, func(c *plan.Container) { c.Unhealthy = c.Reported().Kill })
			r.stopContainer(ctx, ctx, i, 0)
			if c.Unhealthy == "" {
				r.Wake()
			}
		}
	}
}

// awaitOwnExits gives the processes that the platform tells of their pod's stop one grace period to exit.
func (r *Runner) awaitOwnExits() {
	ctx, cancel := context.WithTimeout(r.ctx.Server, r.template().Grace)
	defer cancel()
	defer context.AfterFunc(r.ctx.Grace, cancel)()
	for i := range r.monitors {
		if c := r.container(i); c.Running && c.Reported().Ready {
			r.explainIfLong(c.Name, "waiting for the container "+c.Name+" to exit, as the platform has asked it to", func() { r.awaitExit(ctx, i) })
		}
	}
}

func (r *Runner) awaitExit(ctx context.Context, i int) {
	for ctx.Err() == nil {
		c := r.container(i)
		if seen, err := r.cfg.Runtime.Pod(ctx, r.pod.ID); err != nil || !seen.Containers[c.Name].Running || c.Reported().Kill != "" {
			return
		}
		select {
		case <-r.wakeup:
		case <-time.After(RetryGap):
		case <-ctx.Done():
		}
	}
}
