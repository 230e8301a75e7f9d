package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// retryGap is the real time between tries of what failed through no fault of a workload's.
const retryGap = time.Second

// worker looks after one workload.
type worker struct {
	engine *Engine
	key    workload.Key
	bell   bell
	record record
	// resolving is held by the one runner that is looking up an image.
	resolving chan struct{}

	// mu guards all below, and all that world leads to.
	mu       sync.Mutex
	spec     workload.Spec
	deleted  bool
	world    *world
	wake     time.Time
	backends []workload.Backend
	runners  map[string]*runner
	// frozen ends planning when bunnysim stops, so that the pods going down decides nothing.
	frozen bool
}

// newWorker returns a worker of a deleted workload, until it is given a spec.
func newWorker(e *Engine, key workload.Key, known *world) *worker {
	now := e.cfg.Clock.Now()
	known.spare, known.leeway = &e.spare, e.cfg.Clock.After(e.cfg.Leeway).Sub(now)
	return &worker{
		engine:    e,
		key:       key,
		bell:      newBell(),
		resolving: make(chan struct{}, 1),
		spec:      workload.Spec{Key: key, Name: key.ID},
		deleted:   true,
		world:     known,
		runners:   map[string]*runner{},
	}
}

func (w *worker) setSpec(spec *workload.Spec) {
	w.update(func() {
		if w.deleted = spec == nil; w.deleted {
			spec = &workload.Spec{Key: w.key, Name: w.spec.Name}
		}
		w.spec = *spec
		w.world.want(w.spec)
	})
}

// update is the one way to change the world. It plans on the result and tells
// the edge before it returns; the slow work that follows is left to run.
func (w *worker) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.replan(change)
	w.bell.ring()
}

func (w *worker) replan(change func()) {
	now := w.engine.cfg.Clock.Now()
	w.world.tick(now)
	change()
	w.publish()
	if !w.frozen {
		var events []workload.Event
		events, w.wake = converge(w.spec, w.world, now)
		for _, event := range events {
			w.emit(event)
		}
		w.publish()
	}
	w.engine.changes.send(w.key)
}

// do applies steps that a command asks for.
func (w *worker) do(steps ...step) {
	for _, s := range steps {
		w.emit(s.apply(w.spec, w.world, w.engine.cfg.Clock.Now()))
	}
}

// publish tells the edge, and the user, of pods that became or ceased to be ready.
func (w *worker) publish() {
	ready := w.world.backends(w.spec)
	if slices.Equal(ready, w.backends) {
		return
	}
	w.engine.cfg.Edge.SetBackends(w.key, ready)
	for _, b := range ready {
		if !slices.ContainsFunc(w.backends, func(before workload.Backend) bool { return before.Pod == b.Pod }) {
			w.emit(workload.Event{Reason: workload.ReasonReady, Message: "ready for visitors", Region: b.Region, Pod: b.Pod})
		}
	}
	for _, b := range w.backends {
		// A pod that stops or whose container has ended is told of in another event.
		if p := w.world.pod(b.Pod); p != nil && !p.ready() && p.Stop == nil && !slices.ContainsFunc(p.Containers, isEnding) {
			w.emit(workload.Event{Warning: true, Reason: workload.ReasonNotReady, Message: "taken off the edge: " + w.world.explain(p), Region: b.Region, Pod: b.Pod})
		}
	}
	w.backends = ready
}

func isEnding(c *container) bool { return !c.Running || c.unhealthy != "" }

func (w *worker) emit(event workload.Event) {
	event.Workload, event.Name, event.Time = w.key, w.spec.Name, time.Now()
	w.engine.cfg.Observer.Event(event)
}

// finished reports whether the workload is deleted and nothing is left of it.
func (w *worker) finished() bool {
	return w.deleted && len(w.world.Pods) == 0 && len(w.world.Volumes) == 0
}

// run makes the state file and the runtime follow the world, until ctx ends or
// the workload is gone.
func (w *worker) run(ctx context.Context) {
	var runners sync.WaitGroup
	for ctx.Err() == nil {
		w.mu.Lock()
		w.replan(func() {
			if w.deleted {
				w.world.want(w.spec)
			}
		})
		pods, wake := slices.Clone(w.world.Pods), w.wake
		w.mu.Unlock()

		// A pod is on record before it exists, so that a kill cannot orphan its volumes.
		saved := w.saveOrWarn()
		for _, r := range w.direct(ctx, pods) {
			runners.Go(r)
		}
		if removed := w.removeVolumes(ctx); !saved || !removed {
			wake = sooner(wake, w.engine.cfg.Clock.After(retryGap))
		} else if w.isForgotten() && w.engine.retire(w) {
			runners.Wait()
			return
		}
		_ = w.engine.cfg.Clock.Wait(ctx, wake, w.bell)
	}
	runners.Wait()
	w.saveOrWarn()
}

// direct dismisses the runners of stopping pods, and returns those that new pods need.
func (w *worker) direct(ctx context.Context, pods []*pod) (start []func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range pods {
		if w.world.pod(p.ID) == nil {
			continue
		}
		r := w.runners[p.ID]
		if r == nil {
			var duty, patience context.Context
			r = newRunner(w, p)
			duty, r.dismiss = context.WithCancel(ctx)
			patience, r.kill = context.WithCancel(w.engine.halt)
			w.runners[p.ID] = r
			start = append(start, func() { r.run(ctx, duty, patience) })
		}
		if p.Stop != nil && p.Stop.Kill {
			r.kill()
		}
		if p.Stop != nil {
			r.dismiss()
		}
	}
	return start
}

// removeVolumes deletes the doomed instances, and reports whether none is left.
func (w *worker) removeVolumes(ctx context.Context) bool {
	w.mu.Lock()
	doomed, _ := partition(w.world.Volumes, func(in *instance) bool { return in.Doomed })
	w.mu.Unlock()
	for _, in := range doomed {
		if err := w.engine.removeVolume(ctx, w.key.Account, in); err != nil {
			w.engine.cfg.Log.Debug("a volume instance could not be removed yet", "instance", in.ID, "error", err)
			return false
		}
		w.update(func() {
			w.world.Volumes = slices.DeleteFunc(w.world.Volumes, func(other *instance) bool { return other == in })
		})
	}
	return true
}
