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
// under way. A worker that came to keep the volume too late to prevent that removal
// must not start a pod on it until then. Any later removal sees that it is kept.
func (e *Engine) awaitAccountVolumes() {
	e.accountVolumes.lock()
	e.accountVolumes.unlock()
}

// slowLock is a mutex that is held across calls of the runtime. It is a channel
// because testing/synctest does not let time pass while a goroutine waits for a sync.Mutex.
type slowLock chan struct{}

func (l slowLock) lock()   { l <- struct{}{} }
func (l slowLock) unlock() { <-l }

// StrayVolumes lists the volume instances that the runtime holds for this state
// file, and that are on no workload's record. They are never removed, since
// their data may exist nowhere else.
func (e *Engine) StrayVolumes(ctx context.Context) ([]string, error) {
	// An instance is in a world from before the runtime makes it until after the
	// runtime has removed it. So one that is listed on both sides of a look at the worlds must be found there.
	before, err := e.cfg.Runtime.VolumeIDs(ctx)
	if err != nil || len(before) == 0 {
		return nil, err
	}
	known := map[string]bool{}
	for _, w := range e.allWorkers() {
		w.view(func() {
			for _, v := range w.world.Volumes {
				known[v.ID] = true
			}
		})
	}
	strays := slices.DeleteFunc(before, func(id string) bool { return known[id] })
	if len(strays) == 0 {
		return nil, nil
	}
	after, err := e.cfg.Runtime.VolumeIDs(ctx)
	return slices.DeleteFunc(strays, func(id string) bool {
		_, found := slices.BinarySearch(after, id)
		return !found
	}), err
}

// reportStrayVolumes logs those that are not in reported yet, and adds them.
func (e *Engine) reportStrayVolumes(ctx context.Context, reported map[string]bool) {
	strays, err := e.StrayVolumes(ctx)
	if err != nil {
		e.cfg.Log.Debug("volumes could not be listed", "error", err)
	}
	for _, id := range strays {
		if !reported[id] {
			reported[id] = true
			e.cfg.Log.Warn("a volume instance belongs to no app; its data is kept until you remove the Docker volume with this ID in its name", "id", id)
		}
	}
}
