package server

import (
	"context"
	"sync"
)

// group owns goroutines that stop together.
type group struct {
	ctx    context.Context
	cancel context.CancelFunc

	// mu keeps Go from adding to running once Stop waits for it.
	mu      sync.Mutex
	running sync.WaitGroup
}

func newGroup() *group {
	ctx, cancel := context.WithCancel(context.Background())
	return &group{ctx: ctx, cancel: cancel}
}

// Go runs work, unless the group has been stopped.
func (g *group) Go(work func(context.Context)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() == nil {
		g.running.Go(func() { work(g.ctx) })
	}
}

// Stop ends the work's context, and waits for it.
func (g *group) Stop() error {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.running.Wait()
	return nil
}
