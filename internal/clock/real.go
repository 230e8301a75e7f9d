package clock

import (
	"context"
	"time"
)

// SleepReal waits for d of real time, whatever any Clock does. It reports whether ctx is still alive.
func SleepReal(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Wakeup ends one goroutine's Wait early. Notifications that it has not received yet count as one.
type Wakeup chan struct{}

// NewWakeup returns a Wakeup that has not been notified.
func NewWakeup() Wakeup { return make(Wakeup, 1) }

// Notify never blocks.
func (w Wakeup) Notify() {
	select {
	case w <- struct{}{}:
	default:
	}
}
