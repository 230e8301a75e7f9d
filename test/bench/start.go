package main

import (
	"context"
	"errors"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
)

// launcher starts a server, and returns at its first answer with the site that gave it.
type launcher func() (process, site, error)

// startUp compares a server that has one app with a Go server that does nothing.
func (b *bench) startUp(ctx context.Context) ([]row, error) {
	dir := b.path("state-with-an-app")
	s, err := b.serveFrom(ctx, dir, "--runtime", "sim")
	if err != nil {
		return nil, err
	}
	if _, err := s.deploy(ctx, b.app(mc.Probes{}), 1); err != nil {
		return nil, err
	}
	if err := s.stop(); err != nil {
		return nil, err
	}
	ours := launcher(func() (process, site, error) {
		s, err := b.serveFrom(ctx, dir, "--runtime", "sim")
		return s.process, site{url: s.URL() + "/_sim/health"}, err
	})
	empty := launcher(func() (process, site, error) {
		address, err := freeAddress()
		if err != nil {
			return process{}, site{}, err
		}
		at := site{url: "http://" + address}
		p, err := b.launch(ctx, at, b.path("idle"), address)
		return p, at, err
	})

	started, startErr := row{what: "Start to first answer on `sim`, against a Go server that does nothing", unit: " ms", atMost: 3.5}.
		inTurns(b.rounds, ours.startTime(ctx), empty.startTime(ctx))
	idle, idleErr := row{what: "Idle memory on `sim`, against that server", unit: " MB", atMost: 4}.
		inTurns(b.rounds, ours.idleMemory(ctx), empty.idleMemory(ctx))
	used, err := row{what: "Idle memory ten seconds after a load, against that server after the same", unit: " MB", atMost: 4}.
		inTurns(3, ours.memoryAfterLoad(ctx), empty.memoryAfterLoad(ctx))
	return []row{started, idle, used}, errors.Join(startErr, idleErr, err)
}

func (launch launcher) startTime(ctx context.Context) func() (float64, error) {
	return func() (float64, error) {
		start := time.Now()
		p, _, err := launch()
		if err != nil {
			return 0, err
		}
		took := milliseconds(time.Since(start))
		return took, errors.Join(pause(ctx, time.Second), p.stop())
	}
}

func (launch launcher) idleMemory(ctx context.Context) func() (float64, error) {
	return func() (float64, error) {
		p, _, err := launch()
		if err != nil {
			return 0, err
		}
		return p.lastMemory(ctx, time.Second)
	}
}

func (launch launcher) memoryAfterLoad(ctx context.Context) func() (float64, error) {
	return func() (float64, error) {
		p, at, err := launch()
		if err == nil {
			_, err = at.load(ctx, 4)()
		}
		if err != nil {
			return 0, err
		}
		return p.lastMemory(ctx, 10*time.Second)
	}
}

// lastMemory waits, reads the process's memory and stops it.
func (p process) lastMemory(ctx context.Context, wait time.Duration) (float64, error) {
	waitErr := pause(ctx, wait)
	memory, err := p.memory()
	return memory, errors.Join(waitErr, err, p.stop())
}
