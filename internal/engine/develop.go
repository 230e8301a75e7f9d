package engine

import (
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/engine/pod"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Development is what a workload that is being worked on needs.
type Development = pod.Development

// workloadName names workloads that may not exist yet.
type workloadName struct{ account, name string }

// Develop treats the account's workloads of this name as being worked on, until
// end is called or a later call takes over. Nothing of it is stored. Unlike on any platform:
//
//   - A changed template with the same containers and mounts is taken in place.
//     Only the containers that differ are restarted, after a short grace period.
//   - Probes report, but restart nothing and take no ready pod off the edge.
//   - A rollout has no deadline, restarts have no limit, and files are not inspected.
func (e *Engine) Develop(account, name string, dev Development) (end func()) {
	key := workloadName{account, name}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.setDevelopment(key, &dev)
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.developments[key] == &dev {
			e.setDevelopment(key, nil)
		}
	}
}

// setDevelopment is called with mu held.
func (e *Engine) setDevelopment(key workloadName, dev *Development) {
	if e.developments[key] = dev; dev == nil {
		delete(e.developments, key)
	}
	for _, w := range e.workers {
		if w.key.Account == key.account && *w.name.Load() == key.name {
			w.update(func() {
				if w.development.Store(dev); dev != nil {
					w.world.Retry(e.cfg.Clock.Now())
				}
			})
			e.scheduler.each(func(r *runner) {
				if r.worker == w {
					r.Wake()
				}
			})
		}
	}
}

// RestartContainer restarts one container of each pod now, whether it runs, waits
// or was given up. The pod's others go on. It is a command.
func (e *Engine) RestartContainer(key workload.Key, container string) error {
	return e.command(key, plan.RestartContainer(container))
}
