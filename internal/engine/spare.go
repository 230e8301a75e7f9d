package engine

import (
	"context"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	podIDLength = 14
	// spareDelay is the real time without a container's start after which a spare is
	// built. Building one takes what a starting container needs.
	spareDelay = time.Second
)

// spare is an empty pod that was built ahead, because setting up a network is
// most of a pod's start. The next pod that is planned takes its ID. It is on no
// record, so the next process sweeps it if this one is killed.
type spare struct {
	containerStarted clock.Wakeup

	mu sync.Mutex
	id string
}

// newPodID returns an ID, and whether the runtime already has a pod of it.
func (s *spare) newPodID() (id string, prebuilt bool) {
	if id = s.swap(""); id != "" {
		return id, true
	}
	return workload.RandomID(workload.Alphanumeric, podIDLength), false
}

func (s *spare) swap(id string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, s.id = s.id, id
	return id
}

func (s *spare) exists() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id != ""
}

// keepSpare builds a spare after each burst of containerStarted. A server that has run nothing has none.
func (e *Engine) keepSpare(ctx context.Context) {
	var quiet <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.spare.containerStarted:
			quiet = time.After(spareDelay)
		case <-quiet:
			if !e.spare.exists() {
				e.buildSpare()
			}
		}
	}
}

func (e *Engine) buildSpare() {
	id, _ := e.spare.newPodID()
	e.scheduler.claim(id, false)
	// A call that is cut short could still make the pod, after the runtime was closed.
	if _, err := e.cfg.Runtime.CreatePod(e.cleanupCtx, runtime.PodConfig{ID: id}); err != nil {
		e.cfg.Log.Debug("no spare pod could be built", "error", err)
		e.scheduler.leave(id)
		return
	}
	e.spare.swap(id)
}

// replaceSpare leaves the spare to the next sweep, as it does not outlast a restart of the runtime.
func (e *Engine) replaceSpare() {
	if id := e.spare.swap(""); id != "" {
		e.scheduler.leave(id)
		e.spare.containerStarted.Notify()
	}
}
