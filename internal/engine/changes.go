package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Changed returns a channel that is closed when any status or route may next have changed.
func (e *Engine) Changed() <-chan struct{} { return e.changes.wait() }

// Await returns once done, which it asks after each change of any status, is true.
func (e *Engine) Await(ctx context.Context, done func() bool) error {
	for {
		changed := e.Changed()
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Changes delivers the keys of the workloads whose status may have changed, or
// that are gone, since the last delivery. It begins with the call, and the
// channel is closed when ctx ends. A slow receiver holds nothing up and misses
// nothing: it gets larger batches, with each key once.
//
// A probe's result is a change. A new reading of CPU or memory is not.
func (e *Engine) Changes(ctx context.Context) <-chan []workload.Key {
	sub := e.changes.subscribe()
	batches := make(chan []workload.Key)
	go func() {
		defer close(batches)
		defer e.changes.unsubscribe(sub)
		for {
			select {
			case <-sub.wake:
			case <-ctx.Done():
				return
			}
			if keys := e.changes.take(sub); len(keys) > 0 {
				select {
				case batches <- keys:
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	return batches
}

// changeFeed tells waiters and subscribers of changes. It costs next to nothing while there are none.
type changeFeed struct {
	mu          sync.Mutex
	next        chan struct{}
	subscribers []*subscriber
}

// subscriber collects the keys that one caller of Changes has yet to get.
type subscriber struct {
	wake clock.Wakeup
	keys map[workload.Key]struct{}
}

func (f *changeFeed) wait() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.next == nil {
		f.next = make(chan struct{})
	}
	return f.next
}

// send wakes all waiters, and gives the keys to all subscribers.
func (f *changeFeed) send(keys ...workload.Key) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.next != nil {
		close(f.next)
		f.next = nil
	}
	for _, sub := range f.subscribers {
		for _, key := range keys {
			sub.keys[key] = struct{}{}
			sub.wake.Notify()
		}
	}
}

func (f *changeFeed) subscribe() *subscriber {
	f.mu.Lock()
	defer f.mu.Unlock()
	sub := &subscriber{wake: clock.NewWakeup(), keys: map[workload.Key]struct{}{}}
	f.subscribers = append(f.subscribers, sub)
	return sub
}

func (f *changeFeed) unsubscribe(sub *subscriber) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.subscribers = slices.DeleteFunc(f.subscribers, func(other *subscriber) bool { return other == sub })
}

func (f *changeFeed) take(sub *subscriber) []workload.Key {
	f.mu.Lock()
	defer f.mu.Unlock()
	keys := slices.Collect(maps.Keys(sub.keys))
	sub.keys = map[workload.Key]struct{}{}
	return keys
}
