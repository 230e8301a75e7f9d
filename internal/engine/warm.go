package engine

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	podIDLength = 14
	// idleAfter is the real time without a start after which the pool is filled. That takes what a starting container needs.
	idleAfter = time.Second
	// An adaptive pool is as large as the largest burst of the last burstMemory, up to maxAdaptive.
	burstMemory = 5 * time.Minute
	maxAdaptive = 8
	// maxYield is the longest that an inspection waits for starts, which may never let up.
	maxYield = 30 * time.Second
)

// warmPool holds empty pods that were built ahead, because setting up a network
// is most of a pod's start. A pod that is planned takes the ID of one, which
// never comes back. They are on no record, so the next process sweeps them if this one is killed.
type warmPool struct {
	// activity is notified when a pod is planned, and when a start begins or ends.
	activity clock.Wakeup

	mu  sync.Mutex
	ids []string
	// starting counts the runners that are building a sandbox or starting containers.
	starting int
	// planned counts the pods since the engine was last idle.
	planned int
}

func randomPodID() string { return workload.RandomID(workload.Alphanumeric, podIDLength) }

// newPodID returns an ID, and whether the runtime already has a pod of it.
func (p *warmPool) newPodID() (id string, prebuilt bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.planned++
	p.activity.Notify()
	if len(p.ids) == 0 {
		return randomPodID(), false
	}
	id, p.ids = p.ids[0], p.ids[1:]
	return id, true
}

// beginStart keeps the pool from being filled until done is called.
func (p *warmPool) beginStart() (done func()) {
	count := func(change int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.starting += change
		p.activity.Notify()
	}
	count(1)
	return func() { count(-1) }
}

// yieldToStarts returns when no start is under way, or after maxYield.
func (p *warmPool) yieldToStarts(ctx context.Context) {
	for began := time.Now(); p.hasStarts() && time.Since(began) < maxYield; {
		if !clock.SleepReal(ctx, idleAfter) {
			return
		}
	}
}

func (p *warmPool) hasStarts() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.starting > 0
}

// endBurst returns the number of pods planned since the last call, unless a start is still under way.
func (p *warmPool) endBurst() (planned int, idle bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.starting > 0 {
		return 0, false
	}
	planned, p.planned = p.planned, 0
	return planned, true
}

// trim takes out the pods beyond size, and returns them and the number that are left.
func (p *warmPool) trim(size int) (extra []string, left int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	left = min(size, len(p.ids))
	extra, p.ids = p.ids[left:], slices.Clip(p.ids[:left])
	return extra, left
}

func (p *warmPool) add(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ids = append(p.ids, id)
}

// burst is the pods that were planned between two idle moments.
type burst struct {
	ended time.Time
	pods  int
}

// keepWarm brings the pool to its size whenever the engine has become idle.
func (e *Engine) keepWarm(ctx context.Context) {
	var bursts []burst
	var due <-chan time.Time
	if e.cfg.WarmAtStart && len(e.allWorkers()) == 0 {
		due = time.After(0)
	} else if e.cfg.WarmAtStart {
		due = time.After(idleAfter)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.warm.activity:
			due = time.After(idleAfter)
			continue
		case <-due:
		}
		planned, idle := e.warm.endBurst()
		if !idle {
			continue
		}
		size := e.cfg.WarmPods
		if size < 0 {
			bursts = append(bursts, burst{time.Now(), planned})
			bursts = slices.DeleteFunc(bursts, func(b burst) bool { return b.pods <= 1 || time.Since(b.ended) >= burstMemory })
			size = 1
			for _, b := range bursts {
				size = max(size, min(b.pods, maxAdaptive))
			}
			if len(bursts) > 0 {
				due = time.After(burstMemory - time.Since(bursts[0].ended))
			}
		}
		e.resizeWarmPool(ctx, size)
	}
}

// resizeWarmPool builds one pod after another, and gives way to any activity.
func (e *Engine) resizeWarmPool(ctx context.Context, size int) {
	left := e.trimWarmPool(size)
	for ; left < size && ctx.Err() == nil && len(e.warm.activity) == 0; left++ {
		id := randomPodID()
		e.scheduler.own(id, false)
		// A call that is cut short could still make the pod, after the runtime was closed.
		if _, err := e.cfg.Runtime.CreatePod(e.cleanupCtx, runtime.PodConfig{ID: id}); err != nil {
			e.cfg.Log.Debug("no warm pod could be built", "error", err)
			e.scheduler.leave(id)
			return
		}
		e.warm.add(id)
	}
}

// trimWarmPool leaves the pods beyond size to a sweep, and returns the number that stay.
func (e *Engine) trimWarmPool(size int) (left int) {
	extra, left := e.warm.trim(size)
	for _, id := range extra {
		e.scheduler.leave(id)
		e.resyncNow.Notify()
	}
	return left
}

// replaceWarmPods is for when the runtime is back, since they do not outlast its restart.
func (e *Engine) replaceWarmPods() {
	if _, had := e.warm.trim(math.MaxInt); had > 0 || e.cfg.WarmAtStart {
		e.trimWarmPool(0)
		e.warm.activity.Notify()
	}
}
