package edge

import (
	"context"
	"errors"
	"slices"
	"time"
)

// A pod without a readiness probe is ready just before it listens, so a visitor
// whom every pod refuses is held for a while.
const (
	retryWindow = 2 * time.Second
	firstWait   = time.Millisecond
	maxWait     = 50 * time.Millisecond
)

var errNoReadyPod = errors.New("no pod is ready")

// visitor is what decides which pod serves a request or a flow.
type visitor struct {
	// region is where the visitor says it comes from, or empty.
	region string
	from   place
	// session is the hash of a sticky visitor's identity, or 0.
	session uint64
	// pod is the one that the edge's own cookie names, or empty.
	pod string
}

// reach calls try with one ready pod after another, until it gives anything but
// a *dialError or retryWindow has passed. It returns the last pod tried, if any, with
// try's error. The caller must leave that pod.
func (e *Edge) reach(ctx context.Context, t *target, v visitor, try func(*pod) error) (*pod, error) {
	var refused []*pod
	var giveUp time.Time
	for wait := firstWait; ; {
		p, anyReady := e.pick(t, v, refused)
		if !anyReady {
			if !e.hold(ctx, t) {
				return nil, errNoReadyPod
			}
			giveUp = time.Time{} // a pod that has just woken gets a window of its own
			continue
		}
		if p == nil {
			select {
			case <-ctx.Done():
				return nil, ctx.Err()
			case <-time.After(wait):
			}
			refused, wait = refused[:0], min(wait+wait/2, maxWait)
			continue
		}
		err := try(p)
		if _, unsent := errors.AsType[*dialError](err); !unsent || ctx.Err() != nil {
			return p, err
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(retryWindow)
		} else if time.Now().After(giveUp) {
			return p, err
		}
		e.leave(p)
		refused = append(refused, p)
	}
}

// pick chooses a ready pod and counts the visitor in, as one step: a drain
// either waits for the visitor, or the visitor never learns of the pod.
func (e *Edge) pick(t *target, v visitor, except []*pod) (chosen *pod, anyReady bool) {
	e.mu.Lock()
	defer e.mu.Unlock()

	candidates := make([]*pod, 0, 32)
	for _, p := range e.backends[t.key] {
		if t.leadsTo(p) {
			anyReady = true
			if !slices.Contains(except, p) {
				candidates = append(candidates, p)
			}
		}
	}
	if len(candidates) == 0 {
		return nil, anyReady
	}
	if v.region != "" {
		nearest := e.nearestRegion(v, candidates)
		candidates = slices.DeleteFunc(candidates, func(p *pod) bool { return p.Region != nearest })
	}
	switch own := slices.IndexFunc(candidates, func(p *pod) bool { return p.Pod == v.pod }); {
	case own >= 0:
		chosen = candidates[own]
	case v.session != 0:
		chosen = rendezvous(v.session, candidates)
	default:
		chosen = candidates[t.turns[v.region]%uint(len(candidates))]
		t.turns[v.region]++
	}
	chosen.visitors++
	return chosen, true
}

// pickTarget shares visitors out by weight, evenly spread rather than in runs.
// It returns nil if the route leads nowhere.
func (e *Edge) pickTarget(r *route, v visitor) *target {
	switch {
	case len(r.targets) == 0:
		return nil
	case len(r.targets) == 1:
		return r.targets[0]
	case v.session != 0:
		lot := int(mix(v.session) % uint64(r.weight))
		for _, t := range r.targets {
			if lot -= t.Weight; lot < 0 {
				return t
			}
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	best := r.targets[0]
	for _, t := range r.targets {
		if t.credit += t.Weight; t.credit > best.credit {
			best = t
		}
	}
	best.credit -= r.weight
	return best
}
