// Package engine makes the runtime match the stored specs, and says how far it got.
//
// Deciding and doing are kept apart. For each workload, the pure function plan
// looks at the spec, the world and the time, and decides which pods and volumes
// there should be. A worker applies its steps to the world, and gives each pod
// a runner, which starts, probes, restarts and stops that pod's containers and
// writes what it sees back into the world.
package engine

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Config is what an Engine works with.
type Config struct {
	Store    *state.Store
	Runtime  runtime.Runtime
	Clock    *clock.Clock
	Edge     Edge
	Observer Observer
	Log      *slog.Logger

	Pull PullPolicy
	// FollowImages redeploys a workload when a tag that it uses moves to another local image.
	FollowImages bool
	// MaxPods caps the pods of all workloads together. Zero is no cap.
	MaxPods int
	// Spare keeps one empty pod ready for the next that is needed.
	Spare bool
	// Settle is the real time for which a container with no startup or
	// readiness probe must stay up before a rollout or the status relies on it.
	Settle time.Duration
	// Leeway is the real time that a new pod still has once its rollout's deadline
	// has passed. A fast clock, or a jump of it, leaves none for starting and probing.
	Leeway time.Duration
	// SampleGap is the least real time between two rounds of measuring, however fast the clock runs.
	SampleGap time.Duration
	// ShutdownGrace caps the grace period of pods when bunnysim itself stops.
	ShutdownGrace time.Duration
}

// Edge sends visitors to pods. The engine holds a lock while it calls SetBackends.
type Edge interface {
	SetBackends(key workload.Key, ready []workload.Backend)
	// Drain returns when a pod that left the backends has no request in flight.
	Drain(ctx context.Context, pod string)
	Addresses(key workload.Key) []string
}

// Observer is told what happens. It must neither block nor call the engine.
type Observer interface {
	Event(workload.Event)
	Log(workload.LogLine)
	Sample(workload.Sample)
}

// Engine runs the workloads of all accounts.
type Engine struct {
	cfg     Config
	fleet   *fleet
	changes changeFeed
	resyncs bell
	spare   spare
	// retagged rings when a tag may have moved.
	retagged bell
	// halt ends ShutdownGrace after Run's context does. Stopping pods get that long.
	halt context.Context

	mu      sync.Mutex
	workers map[workload.Key]*worker
	// spawn starts a worker's loop. It is nil unless Run is under way.
	spawn func(*worker)
}

// New returns an engine that knows what an earlier process left. It does nothing until Run.
func New(cfg Config) (*Engine, error) {
	e := &Engine{cfg: cfg, fleet: newFleet(cfg.MaxPods), resyncs: newBell(), retagged: newBell(), spare: spare{starts: newBell()}, workers: map[workload.Key]*worker{}}
	accounts, err := cfg.Store.Accounts()
	if err != nil {
		return nil, err
	}
	for _, account := range accounts {
		if err := cfg.Store.View(account, e.load); err != nil {
			return nil, fmt.Errorf("read the engine's records: %w", err)
		}
	}
	return e, nil
}

// Apply takes in a change of the stored specs. Status reflects it on return.
// All stored specs must be applied before Run, which ends whatever has none.
func (e *Engine) Apply(change state.Change) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for key, spec := range change.Workloads {
		w := e.workers[key]
		if w == nil {
			w = newWorker(e, key, newWorld())
			e.workers[key] = w
			if e.spawn != nil {
				// Its first look at the world must find the spec there.
				defer e.spawn(w)
			}
		}
		w.setSpec(spec)
	}
	if len(change.Routes) > 0 { // those who watch a workload show its addresses too
		e.changes.send()
	}
	for key := range change.Secrets {
		e.fleet.each(func(r *runner) {
			if r.key.Account == key.Account && r.pullsWith(key.ID) {
				r.retry()
			}
		})
	}
}

// Run works until ctx ends. It then stops all pods and keeps their records, so
// that the next run brings them back.
func (e *Engine) Run(ctx context.Context) {
	halt, haltNow := context.WithCancel(context.WithoutCancel(ctx))
	defer haltNow()
	e.halt = halt

	var running sync.WaitGroup
	e.mu.Lock()
	e.spawn = func(w *worker) { running.Go(func() { w.run(ctx) }) }
	for _, w := range e.workers {
		e.spawn(w)
	}
	e.mu.Unlock()
	running.Go(func() { e.follow(ctx) })
	running.Go(func() { e.resync(ctx) })
	running.Go(func() { e.sampleUsage(ctx) })
	running.Go(func() { e.sampleVolumes(ctx) })
	if e.cfg.Spare {
		running.Go(func() { e.keepSpare(ctx) })
	}
	if e.cfg.FollowImages {
		running.Go(func() { e.followImages(ctx) })
	}

	<-ctx.Done()
	e.mu.Lock()
	e.spawn = nil
	e.mu.Unlock()
	defer time.AfterFunc(e.cfg.ShutdownGrace, haltNow).Stop()
	running.Wait()
}

func (e *Engine) worker(key workload.Key) *worker {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.workers[key]
}

func (e *Engine) allWorkers() []*worker {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Values(e.workers))
}

// removeVolume deletes an instance's data, unless another of the account's workloads has it too.
func (e *Engine) removeVolume(ctx context.Context, account string, in *instance) error {
	if in.Scope == workload.AccountWide && slices.ContainsFunc(e.allWorkers(), func(w *worker) bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.key.Account == account && w.world.keeps(in.Volume)
	}) {
		return nil
	}
	return e.cfg.Runtime.RemoveVolume(ctx, in.ID)
}

// retire forgets a worker, unless its workload has come back meanwhile.
func (e *Engine) retire(w *worker) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.finished() {
		return false
	}
	delete(e.workers, w.key)
	e.changes.send(w.key)
	return true
}

// sleep waits for real time, and reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
