// Package clock keeps the platform's time, which can run faster than real time
// and jump ahead on request. Every wait that a platform imposes goes through it.
package clock

import (
	"context"
	"sync"
	"time"
)

// The slowest and the fastest that a clock runs.
const (
	MinScale = 0.01
	MaxScale = 100_000
)

// Clock is the platform's time. Its readings mean something only next to each
// other: they are not stored, and not shown.
type Clock struct {
	scale float64

	mu     sync.Mutex
	now    time.Time
	readAt time.Time
	jumped chan struct{} // closed and replaced by Advance
}

// New returns a clock that runs scale times as fast as real time.
func New(scale float64) *Clock {
	now := time.Now()
	return &Clock{scale: scale, now: now.Round(0), readAt: now, jumped: make(chan struct{})}
}

// Now returns the platform's time.
func (c *Clock) Now() time.Time {
	now, _ := c.read()
	return now
}

// Fast reports whether the clock runs faster than real time.
func (c *Clock) Fast() bool { return c.scale > 1 }

// Real returns how long d of the platform's time takes.
func (c *Clock) Real(d time.Duration) time.Duration {
	return time.Duration(float64(d) / c.scale)
}

// Scaled returns how much of the platform's time passes in d of real time.
func (c *Clock) Scaled(d time.Duration) time.Duration {
	return time.Duration(float64(d) * c.scale)
}

// After returns what the clock will read after d of real time, if it is not advanced.
func (c *Clock) After(d time.Duration) time.Time {
	return c.Now().Add(c.Scaled(d))
}

// Advance moves the clock ahead by d, and ends the waits that this makes due.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(d)
	close(c.jumped)
	c.jumped = make(chan struct{})
}

// SleepUntil returns when the clock reads t, or with the error of ctx.
func (c *Clock) SleepUntil(ctx context.Context, t time.Time) error {
	return c.Wait(ctx, t, nil)
}

// Wait is SleepUntil, but also returns when wake delivers. The zero time never comes.
func (c *Clock) Wait(ctx context.Context, t time.Time, wake <-chan struct{}) error {
	for ctx.Err() == nil {
		var due <-chan time.Time
		var jumped <-chan struct{}
		if !t.IsZero() {
			var now time.Time
			if now, jumped = c.read(); !now.Before(t) {
				return nil
			}
			due = time.After(max(c.Real(t.Sub(now)), time.Nanosecond))
		}
		select {
		case <-wake:
			return nil
		case <-due:
		case <-jumped:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (c *Clock) read() (now time.Time, jumped <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Adding up short spans, rather than scaling the whole uptime, keeps a fast
	// clock within the 292 years that a Duration holds.
	wall := time.Now()
	c.now = c.now.Add(time.Duration(float64(wall.Sub(c.readAt)) * c.scale))
	c.readAt = wall
	return c.now, c.jumped
}
