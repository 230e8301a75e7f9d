package engine

import (
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// The methods here that return an error are commands: each returns when its change is
// on disk, has no effect if it fails, and must not be called inside a transaction.

// Restart replaces a workload's pods by a rollout, on the images that they run now.
func (e *Engine) Restart(key workload.Key) error { return e.command(key, plan.Restart(true)) }

// RestartRevision is Restart for one revision. It does nothing if the spec has none of that name.
func (e *Engine) RestartRevision(key workload.Key, revision string) error {
	return e.command(key, plan.RestartRevision(revision))
}

// Redeploy is Restart, but looks up the images' tags again.
func (e *Engine) Redeploy(key workload.Key) error { return e.command(key, plan.Restart(false)) }

// RecreatePod stops a pod gracefully. Another takes its place when it is gone.
func (e *Engine) RecreatePod(key workload.Key, pod string) error {
	return e.command(key, plan.StopPod(pod, plan.Stop{Why: "it is to be recreated"}))
}

// KillPod is RecreatePod with no draining and no grace period, as when a machine fails.
func (e *Engine) KillPod(key workload.Key, pod string) error {
	return e.command(key, plan.StopPod(pod, plan.Stop{Why: "it was killed", Kill: true}))
}

// DeleteVolumeInstances deletes detached instances and their data: all of them, or none.
func (e *Engine) DeleteVolumeInstances(key workload.Key, ids []string) error {
	return e.command(key, plan.DeleteVolumeInstances(ids))
}

func (e *Engine) command(key workload.Key, command plan.Command) error {
	w := e.worker(key)
	if w == nil {
		return workload.ErrNoWorkload
	}
	return w.command(command)
}

// Retry ends each back-off of a workload, and tries afresh what was given up.
func (e *Engine) Retry(key workload.Key) {
	if w := e.worker(key); w != nil {
		w.update(func() {
			w.world.Retry(e.cfg.Clock.Now())
			for _, r := range w.runners {
				r.RetryPull()
			}
		})
	}
}

// SetRegionDown fails a region for one account, or brings it back. Its pods
// are killed at once, and wait unscheduled.
func (e *Engine) SetRegionDown(account, region string, down bool) {
	e.scheduler.setDown(account, region, down)
	e.changes.send()
}

// Demand notes that a visitor came from a region, which starts it if it is one of Placement.OnDemand.
func (e *Engine) Demand(key workload.Key, region string) {
	e.view(key, func(w *worker) {
		if w.world.Visit(region, e.cfg.Clock.Now()) {
			w.replan()
			w.wakeup.Notify()
		}
	})
}

// Arrive counts a request or a connection toward a revision's ScaleTargets, which may wake it from no pods.
func (e *Engine) Arrive(key workload.Key, revision string, http bool) {
	e.view(key, func(w *worker) {
		if w.world.Arrive(w.spec, revision, http, e.cfg.Clock.Now()) {
			w.replan()
			w.wakeup.Notify()
		}
	})
}
