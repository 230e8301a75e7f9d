package engine

import (
	"context"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/engine/pod"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// worker owns one workload's World.
type worker struct {
	// These never change.
	engine       *Engine
	key          workload.Key
	runnerConfig pod.Config
	// wakeup makes run save the world and act on it.
	wakeup clock.Wakeup
	// name is the spec's, kept apart so that emit needs no lock.
	name atomic.Pointer[string]
	// development is nil unless the workload is being worked on. It is written under mu.
	development atomic.Pointer[Development]

	// saveMu is held from encoding the world until it is written. It guards saved.
	saveMu sync.Mutex
	saved  record
	// saveFailing belongs to the goroutine of run.
	saveFailing bool

	// mu guards the rest, and all that world leads to.
	mu      sync.Mutex
	spec    workload.Spec
	rules   workload.Rules
	deleted bool
	world   *plan.World
	// unplanned is set from a runner's change until the plan that follows it.
	unplanned bool
	// nextPlan is when time alone will call for a plan, or zero.
	nextPlan time.Time
	backends []workload.Backend
	runners  map[string]*runner
	// shutdown is closed when bunnysim stops. Planning then ends, so that pods going down decides nothing.
	shutdown <-chan struct{}
}

// newWorker returns a worker of a deleted workload, until it is given a spec.
func newWorker(e *Engine, key workload.Key, world *plan.World) *worker {
	w := &worker{
		engine:       e,
		key:          key,
		runnerConfig: e.runnerConfig(key),
		wakeup:       clock.NewWakeup(),
		spec:         workload.Spec{Key: key, Name: key.ID},
		deleted:      true,
		world:        world,
		runners:      map[string]*runner{},
	}
	w.runnerConfig.Development = w.development.Load
	w.name.Store(&key.ID)
	return w
}

// setSpec takes nil for a workload that was deleted, whose pods then stop by the rules that they had.
// The caller holds Engine.mu.
func (w *worker) setSpec(spec *workload.Spec) {
	w.update(func() {
		if w.deleted = spec == nil; w.deleted {
			spec = &workload.Spec{Key: w.key, Name: w.spec.Name, Kind: w.spec.Kind}
		}
		w.spec, w.rules = *spec, w.engine.rules[spec.Kind]
		w.development.Store(w.engine.developments[workloadName{w.key.Account, spec.Name}])
		w.name.Store(&spec.Name)
		w.world.SetSpec(w.spec)
	})
}

// update changes the world, plans on the result and tells the edge. The slow work that follows is left to run.
func (w *worker) update(change func()) {
	w.lock()
	defer w.mu.Unlock()
	change()
	w.replan()
	w.wakeup.Notify()
}

// updateBatched is update for runners. A plan takes time in proportion to the
// workload's pods, so runners that change at the same moment share one: each
// lets the others go first, and the first to come back plans for all.
func (w *worker) updateBatched(change func()) {
	w.mu.Lock()
	change()
	w.unplanned = true
	w.mu.Unlock()
	goruntime.Gosched()
	w.view(func() {})
}

// view calls read under the lock, on a world that is planned.
func (w *worker) view(read func()) {
	w.lock()
	defer w.mu.Unlock()
	read()
}

// lock takes mu, and makes the plan that a runner's change is still owed.
func (w *worker) lock() {
	w.mu.Lock()
	if w.unplanned {
		w.replan()
		w.wakeup.Notify()
	}
}

// replan is called with mu held.
func (w *worker) replan() {
	w.unplanned = false
	w.publishBackends()
	select {
	case <-w.shutdown:
	default:
		var events []workload.Event
		events, w.nextPlan = w.world.Converge(w.spec, w.engine.planInputs(w.development.Load() != nil))
		w.emit(events...)
		for _, release := range w.world.TakeReleases() {
			w.engine.cfg.Observer.Release(w.key, release)
		}
		w.publishBackends()
	}
	w.engine.changes.send(w.key)
}

// publishBackends tells the edge, and the user, of pods that became or ceased to be ready.
func (w *worker) publishBackends() {
	ready := w.world.Backends(w.spec)
	if slices.Equal(ready, w.backends) {
		return
	}
	w.engine.cfg.Edge.SetBackends(w.key, ready)
	wasReady, pods := map[string]bool{}, w.world.PodsByID()
	for _, b := range w.backends {
		wasReady[b.Pod] = true
		// A pod that stops or whose container has ended is told of in another event.
		if p := pods[b.Pod]; p != nil && p.Unready() {
			w.emit(workload.Event{Warning: true, Reason: workload.ReasonNotReady, Message: "taken off the edge: " + p.Explain(), Region: b.Region, Pod: b.Pod})
		}
	}
	for _, b := range ready {
		if !wasReady[b.Pod] {
			w.emit(workload.Event{Reason: workload.ReasonReady, Message: "ready for visitors", Region: b.Region, Pod: b.Pod})
		}
	}
	w.backends = ready
}

// emit may be called with or without mu.
func (w *worker) emit(events ...workload.Event) {
	for _, event := range events {
		if event.Reason != "" {
			event.Workload, event.Name, event.Time = w.key, *w.name.Load(), time.Now()
			w.engine.cfg.Observer.Event(event)
		}
	}
}

// finished reports whether the workload is deleted and nothing is left of it.
func (w *worker) finished() bool { return w.deleted && w.world.Empty() }

// run makes the state file and the runtime follow the world, until ctx ends or
// the workload is gone.
func (w *worker) run(ctx context.Context) {
	var runners sync.WaitGroup
	w.mu.Lock()
	w.shutdown = ctx.Done()
	if w.deleted {
		w.world.SetSpec(w.spec) // the spec may have gone while bunnysim was not running
	}
	w.replan()
	w.mu.Unlock()

	for ctx.Err() == nil {
		var wake time.Time
		w.view(func() {
			if !w.nextPlan.IsZero() && !w.engine.cfg.Clock.Now().Before(w.nextPlan) {
				w.replan()
			}
			wake = w.nextPlan
		})
		// A pod is on record before it exists, so that a kill cannot orphan its volumes.
		onDisk, saved := w.saveOrWarn()
		w.directRunners(ctx, onDisk, &runners)
		if removed := w.removeVolumes(ctx, onDisk.deleting); !saved || !removed {
			wake = plan.Sooner(wake, w.engine.cfg.Clock.After(pod.RetryGap))
		} else if onDisk.absent() && w.engine.retire(w) {
			runners.Wait()
			return
		}
		_ = w.engine.cfg.Clock.Wait(ctx, wake, w.wakeup)
	}
	runners.Wait()
	w.saveOrWarn()
}
