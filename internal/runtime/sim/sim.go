// Package sim is a runtime that runs nothing. Every image exists, containers
// start at once and pass their probes, and connections to them are answered in
// memory, until a Script says otherwise.
//
// It opens no socket and keeps no goroutine for an idle container, so it suits
// testing/synctest and thousands of pods. Its addresses and image IDs are made
// up, and its meters and volumes read zero unless scripted.
package sim

import (
	"context"
	"crypto/tls"
	"fmt"
	"sync"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

var errAway = fmt.Errorf("simulated outage: %w", workload.ErrRuntimeAway)

// Runtime is the simulated runtime.
type Runtime struct {
	tlsConfig func() (*tls.Config, error)

	mu       sync.Mutex
	away     bool
	services runtime.Services
	watchers map[*watcher]struct{}
	pods     map[string]*pod
	runs     map[string]*run
	volumes  map[string]struct{}
	// scripts and seenTags are by account; tagMoves is by reference.
	scripts  map[string][]script
	seenTags map[string]map[string]struct{}
	tagMoves map[string]int
	// addresses counts the pod addresses given out.
	addresses uint32
	// answering holds the goroutines behind open connections.
	answering *sync.WaitGroup
}

var _ runtime.Runtime = (*Runtime)(nil)

// New returns a runtime without pods.
func New() *Runtime {
	return &Runtime{
		tlsConfig: sync.OnceValues(selfSigned),
		watchers:  map[*watcher]struct{}{},
		pods:      map[string]*pod{},
		runs:      map[string]*run{},
		volumes:   map[string]struct{}{},
		scripts:   map[string][]script{},
		seenTags:  map[string]map[string]struct{}{},
		tagMoves:  map[string]int{},
		answering: new(sync.WaitGroup),
	}
}

// lock begins a call of the runtime interface. It holds r.mu only if it returns nil.
func (r *Runtime) lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r.mu.Lock()
	if r.away {
		r.mu.Unlock()
		return errAway
	}
	return nil
}

// Name is "sim".
func (r *Runtime) Name() string { return "sim" }

// Ping fails only after SetAway.
func (r *Runtime) Ping(ctx context.Context) error {
	if err := r.lock(ctx); err != nil {
		return err
	}
	r.mu.Unlock()
	return nil
}

// Close removes all pods, and waits for their connections to end.
func (r *Runtime) Close(ctx context.Context) error {
	if err := r.lock(ctx); err != nil {
		return err
	}
	for id := range r.pods {
		r.removePod(id)
	}
	answering := r.answering
	r.answering = new(sync.WaitGroup)
	r.mu.Unlock()
	answering.Wait()
	return nil
}

// SetAway begins or ends an outage. While it lasts every call fails with
// workload.ErrRuntimeAway, and so does a Watch in progress. Pods carry on.
func (r *Runtime) SetAway(away bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.away = away
	if away {
		for w := range r.watchers {
			close(w.broken)
		}
		clear(r.watchers)
	}
}
