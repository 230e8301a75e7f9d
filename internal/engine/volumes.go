package engine

import (
	"context"
	"slices"

	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// removeVolumes has the runtime remove instances, and reports whether none of them is left.
func (w *worker) removeVolumes(ctx context.Context, deleting []*plan.VolumeInstance) bool {
	gone := map[*plan.VolumeInstance]bool{}
	for _, v := range deleting {
		if !w.has(v) {
			continue // it was removed, and the record has yet to follow
		}
		if err := w.engine.removeVolume(ctx, w.key.Account, v); err != nil {
			w.engine.cfg.Log.Debug("a volume instance could not be removed yet", "instance", v.ID, "error", err)
			break
		}
		gone[v] = true
	}
	if len(gone) > 0 {
		w.update(func() { w.world.RemoveVolumes(gone) })
	}
	return len(gone) == len(deleting)
}

func (w *worker) has(v *plan.VolumeInstance) (has bool) {
	w.view(func() { has = slices.Contains(w.world.Volumes, v) })
	return has
}

// removeVolume deletes an instance's data, unless another of the account's workloads has it too.
func (e *Engine) removeVolume(ctx context.Context, account string, v *plan.VolumeInstance) error {
	if v.Scope == workload.AccountWide {
		e.accountVolumes.lock()
		defer e.accountVolumes.unlock()
		if slices.ContainsFunc(e.allWorkers(), func(w *worker) (keeps bool) {
			w.view(func() { keeps = w.key.Account == account && w.world.Keeps(v.Volume) })
			return keeps
		}) {
			return nil
		}
	}
	return e.cfg.Runtime.RemoveVolume(ctx, v.ID)
}

// awaitAccountVolumes waits out the removal of an account-wide volume, if one is
// under way. A worker that claimed the volume too late to prevent that removal
// must not start a pod on it until then. Any later removal sees the claim.
func (e *Engine) awaitAccountVolumes() {
	e.accountVolumes.lock()
	e.accountVolumes.unlock()
}

// slowLock is a mutex that is held across calls of the runtime. It is a channel
// because testing/synctest does not let time pass while a goroutine waits for a sync.Mutex.
type slowLock chan struct{}

func (l slowLock) lock()   { l <- struct{}{} }
func (l slowLock) unlock() { <-l }
