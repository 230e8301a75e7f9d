package engine

import (
	"cmp"
	"fmt"

	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Status says what has become of a workload. An unknown one is inactive.
func (e *Engine) Status(key workload.Key) (status workload.Status) {
	if !e.view(key, func(w *worker) { status = w.world.Status(w.spec) }) {
		return plan.NewWorld().Status(workload.Spec{})
	}
	return status
}

// Explain names a workload and says why it has no ready pod.
func (e *Engine) Explain(key workload.Key) string {
	text := key.ID + " no longer exists"
	e.view(key, func(w *worker) {
		phase, why := w.world.Phase(w.spec)
		text = fmt.Sprintf("%s (%s) is %s: %s", w.spec.Name, key.ID, phase, cmp.Or(why, "no region runs it"))
	})
	return text
}

// Runs reports whether a revision, named as in a Target, may come to have a ready pod.
func (e *Engine) Runs(key workload.Key, revision string) (runs bool) {
	e.view(key, func(w *worker) { runs = w.world.Runs(w.spec, revision) })
	return runs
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

// RegionsDown lists the regions that are down for an account.
func (e *Engine) RegionsDown(account string) []string { return e.scheduler.regionsDown(account) }

// view calls use under the lock of a workload's worker, and reports whether there is one.
func (e *Engine) view(key workload.Key, use func(*worker)) bool {
	w := e.worker(key)
	if w != nil {
		w.view(func() { use(w) })
	}
	return w != nil
}
