package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/bunnysim/bunnysim/internal/engine/diagnose"
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/engine/pod"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// runner is a pod.Runner as its worker holds it, and is that runner's pod.Handle. Its fields never change.
type runner struct {
	*pod.Runner
	worker *worker
	pod    *plan.Pod
	// stop and kill end the runner's Run and Grace contexts.
	stop, kill context.CancelFunc
}

func (e *Engine) runnerConfig(key workload.Key) pod.Config {
	return pod.Config{
		Runtime:       e.cfg.Runtime,
		Clock:         e.cfg.Clock,
		Edge:          e.cfg.Edge,
		Log:           e.cfg.Observer.Log,
		Secret:        func(id string) (workload.Secret, error) { return e.secret(key.Account, id) },
		Findings:      e.cfg.Observer,
		EndpointPorts: func(revision string) []diagnose.Port { return e.endpoints.ports(key, revision) },
		RealProcesses: e.cfg.RealProcesses,
		BeginStart:    e.warm.beginStart,
		YieldToStarts: e.warm.yieldToStarts,
		Pull:          e.cfg.Pull,
		MinUptime:     e.cfg.MinUptime,
		ImageLock:     make(chan struct{}, 1),
	}
}

func (e *Engine) secret(account, id string) (secret workload.Secret, err error) {
	err = e.cfg.Store.View(account, func(tx *state.Tx) (err error) {
		secret, err = state.Secrets.Get(tx, id)
		return err
	})
	if errors.Is(err, state.ErrNotFound) {
		err = errors.New("no value is stored; set it again")
	}
	return secret, err
}

// directRunners gives each pod that is on disk a runner, and stops the runners of those that are stopping there.
func (w *worker) directRunners(ctx context.Context, onDisk record, running *sync.WaitGroup) {
	if onDisk.sharesVolume {
		w.engine.awaitAccountVolumes()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range w.world.Pods {
		stop, recorded := onDisk.pods[p]
		if !recorded {
			continue
		}
		r := w.runners[p.ID]
		var contexts pod.Contexts
		isNew := r == nil
		if isNew {
			r, contexts = w.newRunner(ctx, p)
		}
		if stop != nil && stop.Kill {
			r.kill()
		}
		if stop != nil {
			r.stop()
		}
		if isNew {
			running.Go(func() { r.run(contexts) })
		} else if p.RestartAsked() {
			r.Wake()
		}
	}
}

func (w *worker) newRunner(ctx context.Context, p *plan.Pod) (*runner, pod.Contexts) {
	r := &runner{worker: w, pod: p}
	r.Runner = pod.NewRunner(&w.runnerConfig, r, w.spec, w.rules, p)
	contexts := pod.Contexts{Server: ctx, Cleanup: w.engine.cleanupCtx}
	contexts.Run, r.stop = context.WithCancel(contexts.Server)
	contexts.Grace, r.kill = context.WithCancel(contexts.Cleanup)
	w.runners[p.ID] = r
	return r, contexts
}

// run forgets the pod afterwards if it was to stop. One that a shutdown ended stays, for the next process.
func (r *runner) run(contexts pod.Contexts) {
	defer r.kill()
	w := r.worker
	w.engine.scheduler.join(r)
	gone := r.Run(contexts)
	w.engine.scheduler.leave(r.pod.ID)
	w.updateBatched(func() {
		delete(w.runners, r.pod.ID)
		if gone && r.pod.Stop != nil {
			w.world.RemovePod(r.pod)
			r.Emit(workload.Event{Reason: workload.ReasonStopped, Message: "stopped"})
		}
	})
}

func (r *runner) Update(change func(*plan.Pod)) {
	r.worker.updateBatched(func() { r.pod.Observe(r.worker.engine.cfg.Clock.Now(), change) })
}

func (r *runner) Note(change func(*plan.Pod)) {
	r.View(change)
	r.worker.engine.changes.send(r.worker.key)
}

func (r *runner) View(read func(*plan.Pod)) {
	r.worker.mu.Lock()
	defer r.worker.mu.Unlock()
	read(r.pod)
}

func (r *runner) Emit(event workload.Event) {
	event.Region, event.Pod = r.pod.Region, r.pod.ID
	r.worker.emit(event)
}

func (r *runner) Place() (refusal string) { return r.worker.engine.scheduler.place(r) }

func (r *runner) SamePrograms() (same bool) {
	r.View(func(p *plan.Pod) { same = r.worker.world.WantsProgramsOf(p) })
	return same
}

func (r *runner) Current() (current bool) {
	r.View(func(p *plan.Pod) { current = r.worker.world.Wants(p) })
	return current
}
