package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Status says what has become of a workload. An unknown one is inactive.
func (e *Engine) Status(key workload.Key) workload.Status {
	w := e.worker(key)
	if w == nil {
		return newWorld().status(workload.Spec{})
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.world.status(w.spec)
}

// Explain names a workload and says why it has no ready pod.
func (e *Engine) Explain(key workload.Key) string {
	w := e.worker(key)
	if w == nil {
		return key.ID + " no longer exists"
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	phase, why := w.world.phase(w.spec)
	if why == "" {
		why = "no region runs it"
	}
	return fmt.Sprintf("%s (%s) is %s: %s", w.spec.Name, key.ID, phase, why)
}

// Workloads lists an account's workloads, with the deleted ones whose pods or volumes are still there.
func (e *Engine) Workloads(account string) []workload.Key {
	var keys []workload.Key
	for _, w := range e.allWorkers() {
		if w.key.Account == account {
			keys = append(keys, w.key)
		}
	}
	return keys
}

// Restart replaces a workload's pods by a rollout, on the images that they run now.
func (e *Engine) Restart(key workload.Key) error {
	return e.command(key, func(w *worker) error {
		w.world.renew(true)
		return nil
	})
}

// RestartRevision is Restart for one revision. It does nothing if the spec has none of that name.
func (e *Engine) RestartRevision(key workload.Key, revision string) error {
	return e.command(key, func(w *worker) error {
		if t := w.world.Tracks[revision]; t != nil {
			w.world.renewTrack(t, true)
		}
		return nil
	})
}

// Redeploy is Restart, but looks up the images' tags again.
func (e *Engine) Redeploy(key workload.Key) error {
	return e.command(key, func(w *worker) error {
		w.world.renew(false)
		return nil
	})
}

// Retry ends each back-off of a workload, and tries afresh what was given up.
func (e *Engine) Retry(key workload.Key) {
	w := e.worker(key)
	if w == nil {
		return
	}
	w.update(func() {
		for _, t := range w.world.Tracks {
			t.aim(t.Wanted)
		}
		for _, p := range w.world.Pods {
			p.lastSteady = e.cfg.Clock.Now()
			for _, c := range p.Containers {
				if c.Crashed {
					c.Streak, c.retryAt = 1, time.Time{}
				}
			}
		}
		for _, r := range w.runners {
			r.retry()
		}
	})
}

// RecreatePod stops a pod gracefully. Another takes its place when it is gone.
func (e *Engine) RecreatePod(key workload.Key, pod string) error {
	return e.stopPod(key, pod, stop{Why: "it is to be recreated"})
}

// KillPod is RecreatePod with no draining and no grace period, as when a machine fails.
func (e *Engine) KillPod(key workload.Key, pod string) error {
	return e.stopPod(key, pod, stop{Why: "it was killed", Kill: true})
}

func (e *Engine) stopPod(key workload.Key, id string, how stop) error {
	return e.command(key, func(w *worker) error {
		switch p := w.world.pod(id); {
		case p == nil:
			return workload.ErrNoPod
		case p.Stop != nil:
			return workload.ErrPodStopping
		default:
			w.do(stopPod{p, how})
			return nil
		}
	})
}

// DeleteVolumeInstances deletes detached instances and their data: all of them, or none.
func (e *Engine) DeleteVolumeInstances(key workload.Key, ids []string) error {
	return e.command(key, func(w *worker) error {
		var steps []step
		for _, id := range ids {
			i := slices.IndexFunc(w.world.Volumes, func(in *instance) bool { return in.ID == id && !in.Doomed })
			if i < 0 {
				return fmt.Errorf("%s: %w", id, workload.ErrNoVolume)
			}
			if len(w.world.holders(w.world.Volumes[i])) > 0 {
				return fmt.Errorf("%s: %w", id, workload.ErrVolumeAttached)
			}
			steps = append(steps, dropVolume{w.world.Volumes[i]})
		}
		w.do(steps...)
		return nil
	})
}

// Demand notes that a visitor came from a region, which may start it.
func (e *Engine) Demand(key workload.Key, region string) {
	w := e.worker(key)
	if w == nil {
		return
	}
	w.mu.Lock()
	now, last := e.cfg.Clock.Now(), w.world.visits[region]
	w.mu.Unlock()
	// This is called for each request, and one visit a second says as much as all.
	if now.Sub(last) >= time.Second {
		w.update(func() { w.world.visits[region] = now })
	}
}

// Arrive counts a request or a connection for a revision, which may wake it.
func (e *Engine) Arrive(key workload.Key, revision string, http bool) {
	w := e.worker(key)
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.world.arrive(w.spec, revision, http, e.cfg.Clock.Now()) {
		w.bell.ring()
	}
}

// Runs reports whether a revision, named as in a Target, may come to have a ready pod.
func (e *Engine) Runs(key workload.Key, revision string) bool {
	w := e.worker(key)
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if revision == "" || revision == workload.LatestRevision {
		revision = w.world.latest(w.spec)
	}
	return w.world.Tracks[revision] != nil && !w.world.idle(w.spec, revision)
}

// SetRegionDown fails a region for one account, or brings it back. Its pods
// are killed at once, and wait unscheduled.
func (e *Engine) SetRegionDown(account, region string, down bool) {
	e.fleet.setDown(account, region, down)
	e.changes.send()
}

// RegionsDown lists the regions that are down for an account.
func (e *Engine) RegionsDown(account string) []string { return e.fleet.regionsDown(account) }

// command changes a workload's world, and returns when that is on disk.
func (e *Engine) command(key workload.Key, change func(*worker) error) error {
	w := e.worker(key)
	if w == nil {
		return workload.ErrNoWorkload
	}
	err := workload.ErrNoWorkload
	w.update(func() {
		if !w.deleted {
			err = change(w)
		}
	})
	if err != nil {
		return err
	}
	return w.save()
}
