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
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/engine/pod"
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

	Pull workload.PullPolicy
	// FollowImages redeploys a workload when a tag that it uses moves to another local image.
	FollowImages bool
	// MaxPods caps the pods of all workloads together. Zero is no cap.
	MaxPods int
	// WarmPods is the number of empty pods that are kept ready. If it is negative, recent bursts decide.
	WarmPods int
	// WarmAtStart builds them without waiting for a first pod.
	WarmAtStart bool
	// RealProcesses says that containers really run. Their sockets and files are
	// then inspected, and a start gets its time in real seconds, however fast the clock runs.
	RealProcesses bool
	// MinUptime is the real time for which a container with no startup or
	// readiness probe must stay up before a rollout or the status relies on it.
	MinUptime time.Duration
	// DeadlineSlack is the real time that a new pod still has once its rollout's deadline
	// has passed. A fast clock, or a jump of it, leaves none for starting and probing.
	DeadlineSlack time.Duration
	// SampleGap is the least real time between two rounds of measuring, however fast the clock runs.
	SampleGap time.Duration
	// ShutdownGrace caps the grace period of pods when bunnysim itself stops.
	ShutdownGrace time.Duration
}

// Edge sends visitors to pods. The engine holds a lock while it calls SetBackends.
type Edge interface {
	SetBackends(key workload.Key, ready []workload.Backend)
	pod.Edge
}

// Observer is told what happens. It must neither block nor call the engine.
type Observer interface {
	Event(workload.Event)
	Log(workload.LogLine)
	Sample(workload.Sample)
	Release(workload.Key, workload.Release)
	pod.Findings
}

// Engine runs the workloads of all accounts.
type Engine struct {
	// These never change, or have locks of their own.
	cfg       Config
	scheduler *scheduler
	endpoints *endpoints
	changes   changeFeed
	warm      warmPool
	// resyncNow and tagsChanged wake resync and followImages.
	resyncNow, tagsChanged clock.Wakeup
	// accountVolumes is held while an account-wide volume is checked for holders and removed.
	accountVolumes slowLock
	// cleanupCtx ends ShutdownGrace after Run's context does. Run sets it before it starts any goroutine.
	cleanupCtx context.Context

	mu      sync.Mutex
	workers map[workload.Key]*worker
	// rules are by Spec.Kind.
	rules        map[string]workload.Rules
	developments map[workloadName]*Development
	// startWorker starts a worker's loop. It is nil unless Run is under way.
	startWorker func(*worker)
}

// New returns an engine that knows what an earlier process left. It does nothing until Run.
func New(cfg Config) (*Engine, error) {
	e := &Engine{
		cfg:            cfg,
		scheduler:      newScheduler(cfg.MaxPods),
		endpoints:      newEndpoints(),
		rules:          map[string]workload.Rules{},
		warm:           warmPool{activity: clock.NewWakeup()},
		resyncNow:      clock.NewWakeup(),
		tagsChanged:    clock.NewWakeup(),
		accountVolumes: make(slowLock, 1),
		developments:   map[workloadName]*Development{},
		workers:        map[workload.Key]*worker{},
	}
	accounts, err := cfg.Store.Accounts()
	if err != nil {
		return nil, err
	}
	for _, account := range accounts {
		if err := cfg.Store.View(account, e.loadWorkers); err != nil {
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
	for key, route := range change.Routes {
		e.endpoints.set(key, route)
	}
	for key, spec := range change.Workloads {
		w := e.workers[key]
		if w == nil {
			w = newWorker(e, key, plan.NewWorld())
			e.workers[key] = w
			if e.startWorker != nil {
				// Its first look at the world must find the spec there.
				defer e.startWorker(w)
			}
		}
		w.setSpec(spec)
	}
	if len(change.Routes) > 0 { // those who watch a workload show its addresses too
		e.changes.send()
	}
	for key := range change.Secrets {
		e.scheduler.each(func(r *runner) {
			if r.worker.key.Account == key.Account && r.PullsWith(key.ID) {
				r.RetryPull()
			}
		})
	}
}

// SetRules says how the workloads of one Spec.Kind are treated. A pod keeps the
// rules that held when this process first ran it, so call it before Run.
func (e *Engine) SetRules(kind string, rules workload.Rules) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.rules[kind] = rules
	for _, w := range e.workers {
		w.view(func() {
			if w.spec.Kind == kind {
				w.rules = rules
			}
		})
	}
}

// Run works until ctx ends. It then stops all pods and keeps their records, so
// that the next run brings them back.
func (e *Engine) Run(ctx context.Context) {
	cleanupCtx, endCleanup := context.WithCancel(context.WithoutCancel(ctx))
	defer endCleanup()
	e.cleanupCtx = cleanupCtx

	var running sync.WaitGroup
	e.mu.Lock()
	e.startWorker = func(w *worker) { running.Go(func() { w.run(ctx) }) }
	for _, w := range e.workers {
		e.startWorker(w)
	}
	e.mu.Unlock()
	running.Go(func() { e.watchRuntime(ctx) })
	running.Go(func() { e.resync(ctx) })
	running.Go(func() { e.sampleUsage(ctx) })
	running.Go(func() { e.sampleVolumes(ctx) })
	if e.cfg.WarmPods != 0 {
		running.Go(func() { e.keepWarm(ctx) })
	}
	if e.cfg.FollowImages {
		running.Go(func() { e.followImages(ctx) })
	}

	<-ctx.Done()
	e.mu.Lock()
	e.startWorker = nil
	e.mu.Unlock()
	defer time.AfterFunc(e.cfg.ShutdownGrace, endCleanup).Stop()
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

func (e *Engine) planInputs(developing bool) plan.Inputs {
	in := plan.Inputs{Now: e.cfg.Clock.Now(), Wall: time.Now(), DeadlineSlack: e.cfg.Clock.Scaled(e.cfg.DeadlineSlack), NewPodID: e.warm.newPodID, Developing: developing}
	if e.cfg.RealProcesses && e.cfg.Clock.Fast() {
		in.Scaled = e.cfg.Clock.Scaled
	}
	return in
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
