// Package budget shares one amount of memory among all of a server's SQL connections and requests.
//
// Large bodies wait while half of it is used, so that those which were let in
// have room to run. Large shares cannot grow into the last quarter, so that
// ordinary queries go on beside them.
package budget

import (
	"context"
	"sync"
	"time"
)

const (
	// smallShare holds a connection whose page cache is full.
	smallShare = 4 << 20
	// releaseTime is how long others wait for a refused share to be given back.
	releaseTime = 250 * time.Millisecond
)

// Budget counts bytes, and allocates none.
type Budget struct {
	size int64

	mu   sync.Mutex
	used int64
	// freed is closed when bytes are given back. It is nil while nobody waits.
	freed chan struct{}
	// refused is the last share that could not grow, until its owner sets or releases it.
	refused   *Share
	refusedAt time.Time
}

// New returns a budget of which nothing is used.
func New(size int64) *Budget { return &Budget{size: size} }

// Size returns the whole amount.
func (b *Budget) Size() int64 { return b.size }

// Used returns what all shares hold.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// Share is what one owner holds. Its methods take its new size, not a difference.
type Share struct {
	budget *Budget
	// The budget's lock guards held.
	held int64
}

// Share returns an empty share, which the caller must release.
func (b *Budget) Share() *Share { return &Share{budget: b} }

// Grow makes the share at least so large, and reports whether there was room.
// Shares are refused one at a time: the first one's memory may be enough for the rest.
func (s *Share) Grow(size int64) bool {
	b := s.budget
	ceiling := b.size
	if size > smallShare {
		ceiling = b.size / 4 * 3
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for !s.growWithin(size, ceiling) {
		if b.refused == nil || b.refused == s || time.Since(b.refusedAt) >= releaseTime {
			b.refused, b.refusedAt = s, time.Now()
			return false
		}
		ctx, cancel := context.WithDeadline(context.Background(), b.refusedAt.Add(releaseTime))
		b.awaitFreed(ctx)
		cancel()
	}
	return true
}

// Wait is Grow for work that has not begun. It waits for room until ctx ends.
func (s *Share) Wait(ctx context.Context, size int64) bool {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	for !s.growWithin(size, b.size/2) {
		if b.awaitFreed(ctx); ctx.Err() != nil {
			return false
		}
	}
	return true
}

// awaitFreed needs the lock, and gives it up meanwhile.
func (b *Budget) awaitFreed(ctx context.Context) {
	if b.freed == nil {
		b.freed = make(chan struct{})
	}
	freed := b.freed
	b.mu.Unlock()
	defer b.mu.Lock()
	select {
	case <-freed:
	case <-ctx.Done():
	}
}

// growWithin needs the budget's lock.
func (s *Share) growWithin(size, ceiling int64) bool {
	if more := size - s.held; more > 0 {
		if s.budget.used+more > ceiling {
			return false
		}
		s.budget.used, s.held = s.budget.used+more, size
	}
	return true
}

// Set gives the share a size, even if there is no room for it.
func (s *Share) Set(size int64) {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.refused == s {
		b.refused = nil
	}
	if size <= s.held && b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
	b.used, s.held = b.used+size-s.held, size
}

// Release gives all of the share back.
func (s *Share) Release() { s.Set(0) }
