package edge

import (
	"context"
	"slices"
	"time"
)

// holdCheck is how often a held visitor makes sure that a pod may still come.
const holdCheck = 250 * time.Millisecond

// arrive reports a visitor of a route that holds, since its pods may have to be woken.
func (e *Edge) arrive(t *target, http bool) {
	if t.hold > 0 {
		e.config.Arrive(t.key, t.Revision, http)
	}
}

// hold waits until the target has a ready pod, for as long as its route allows, and reports whether it has.
func (e *Edge) hold(ctx context.Context, t *target) bool {
	if t.hold <= 0 {
		return false
	}
	timeout := time.After(t.hold)
	for e.config.Runs(t.key, t.Revision) {
		e.mu.Lock()
		ready, closed := slices.ContainsFunc(e.backends[t.key], t.leadsTo), e.closed
		if e.changed == nil {
			e.changed = make(chan struct{})
		}
		changed := e.changed
		e.mu.Unlock()
		if ready || closed {
			return ready
		}
		select {
		case <-changed:
		case <-time.After(holdCheck):
		case <-timeout:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return false
}

// wakeHeld makes the held visitors look again. Edge.mu is held.
func (e *Edge) wakeHeld() {
	if e.changed != nil {
		close(e.changed)
		e.changed = nil
	}
}
