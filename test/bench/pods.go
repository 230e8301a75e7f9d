package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
)

const (
	manyApps = 20
	// rest comes before each turn, so that the server and Docker are idle.
	rest = 3 * time.Second
)

func (b *bench) create(ctx context.Context) ([]row, error) {
	rows, err := b.startPods(ctx, 1, 1, b.rounds, row{what: "One app to its first 200, against `docker run -d -p`", atMost: 0.5})
	return rows[:min(len(rows), 1)], err
}

func (b *bench) many(ctx context.Context) ([]row, error) {
	return b.startPods(ctx, manyApps, 1, (b.rounds+2)/3, row{what: "20 apps at once with one warm pod, against 20 `docker run -d -p`", atMost: 1.5})
}

func (b *bench) warm(ctx context.Context) ([]row, error) {
	rows, err := b.startPods(ctx, manyApps, manyApps, (b.rounds+2)/3, row{what: "20 apps at once with `--warm-pods 20`, against 20 `docker run -d -p`", atMost: 0.7})
	return rows[:min(len(rows), 1)], err
}

// first times the first app of a new server.
func (b *bench) first(ctx context.Context) ([]row, error) {
	r := row{what: "The first app, three seconds after `serve` starts, against `docker run -d -p`", unit: " ms", atMost: 0.6}
	r, err := r.inTurns((b.rounds+1)/2, func() (float64, error) {
		s, err := b.serve(ctx)
		if err != nil {
			return 0, err
		}
		_ = pause(ctx, rest)
		took, err := timed(func() error { _, err := s.deploy(ctx, b.app(mc.Probes{}), 1); return err })
		return took, errors.Join(err, s.Reset(ctx), s.stop())
	}, func() (float64, error) {
		took, _, err := b.dockerRun(ctx, 1)
		return took, err
	})
	return []row{r}, err
}

// startPods times n apps beside n plain containers, on a server that has run a pod
// before. Its second row is for removing them.
func (b *bench) startPods(ctx context.Context, n, warm, rounds int, r row) ([]row, error) {
	s, err := b.serve(ctx, "--warm-pods", strconv.Itoa(warm))
	if err != nil {
		return nil, err
	}
	var resets, removals []float64
	ours := func() (float64, error) {
		took, deployErr := timed(func() error { _, err := s.deploy(ctx, b.app(mc.Probes{}), n); return err })
		settleErr := settle(ctx)
		reset, err := timed(func() error { return s.Reset(ctx) })
		resets = append(resets, reset)
		return took, errors.Join(deployErr, settleErr, err, settle(ctx))
	}
	_, err = s.deploy(ctx, b.app(mc.Probes{}), 1)
	if err := errors.Join(err, s.Reset(ctx), settle(ctx)); err != nil {
		return nil, err
	}
	r.unit = " ms"
	r, err = r.inTurns(rounds, ours, func() (float64, error) {
		took, removal, err := b.dockerRun(ctx, n)
		removals = append(removals, removal)
		return took, errors.Join(err, settle(ctx))
	})
	if err != nil {
		return nil, err
	}
	return []row{r, {what: fmt.Sprintf("A reset of %d apps, against `docker rm -f`", n), unit: " ms", ours: quantile(resets, 0.5), baseline: quantile(removals, 0.5)}}, nil
}

// settle returns once no container has come or gone for a rest, so that no turn pays for the one before.
func settle(ctx context.Context) error {
	last := "none yet"
	return poll(ctx, rest, func() (bool, error) {
		now, err := output(exec.CommandContext(ctx, "docker", "ps", "-aq"))
		same := now == last
		last = now
		return same, err
	})
}

func timed(work func() error) (float64, error) {
	start := time.Now()
	err := work()
	return milliseconds(time.Since(start)), err
}

// dockerRun times n containers to their first answers, and their removal.
func (b *bench) dockerRun(ctx context.Context, n int) (start, removal float64, err error) {
	var names []string
	start, startErr := timed(func() error {
		var all errgroup.Group
		for i := range n {
			name := fmt.Sprintf("bunnysim-bench-%s-%d", b.tag, i)
			names = append(names, name)
			all.Go(func() error {
				address, err := freeAddress()
				if err != nil {
					return err
				}
				if _, err := output(exec.Command("docker", "run", "-d", "--name", name, "-p", address+":8080", b.image())); err != nil {
					return err
				}
				return site{url: "http://" + address}.await(ctx, pollGap(n))
			})
		}
		return all.Wait()
	})
	removal, err = timed(func() error { return docker(append([]string{"rm", "-f"}, names...)...) })
	return start, removal, errors.Join(startErr, err)
}

func (b *bench) idleCPU(ctx context.Context) ([]row, error) {
	const span = 30 * time.Second
	s, err := b.serve(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := s.deploy(ctx, b.app(mc.Probes{Readiness: httpProbe(), Liveness: httpProbe()}), manyApps); err != nil {
		return nil, err
	}
	_ = pause(ctx, rest)
	before, beforeErr := s.cpu()
	waitErr := pause(ctx, span)
	after, err := s.cpu()
	r := row{what: "CPU when idle, with 20 probed apps on Docker", unit: "% of a core", ours: 100 * (after - before).Seconds() / span.Seconds()}
	return []row{r}, errors.Join(beforeErr, waitErr, err)
}
