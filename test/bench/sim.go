package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// crowd is a simulated server with many apps.
type crowd struct {
	server
	apps []deployed
}

func (b *bench) crowd(ctx context.Context, n int, probes mc.Probes) (c crowd, err error) {
	if c.server, err = b.serve(ctx, "--runtime", "sim"); err == nil {
		c.apps, err = c.deploy(ctx, b.app(probes), n)
	}
	return c, err
}

// time measures the mean time of a call about a random app.
func (c crowd) time(call func(crowd, string) error) func() (float64, error) {
	const calls = 200
	return func() (float64, error) {
		start := time.Now()
		for range calls {
			if err := call(c, c.apps[rand.IntN(len(c.apps))].id); err != nil {
				return 0, err
			}
		}
		return milliseconds(time.Since(start)) / calls, nil
	}
}

func (b *bench) scale(ctx context.Context) ([]row, error) {
	large, err := b.crowd(ctx, 2000, mc.Probes{})
	if err != nil {
		return nil, err
	}
	small, err := b.crowd(ctx, 200, mc.Probes{})
	if err != nil {
		return nil, err
	}
	read := func(c crowd, id string) error {
		_, err := c.App(ctx, id)
		return err
	}
	// Each update changes a variable, and so replaces the pod.
	update := func(c crowd, id string) error {
		app := b.app(mc.Probes{})
		app.Containers[0].Variables = []mc.EnvironmentVariable{{Name: "BUILD", Value: strconv.Itoa(rand.Int())}}
		return c.ReplaceApp(ctx, id, app)
	}
	reads, readErr := row{what: "A read among 2,000 apps, against 200", unit: " ms", atMost: 1.5}.inTurns(b.rounds, large.time(read), small.time(read))
	updates, updateErr := row{what: "An update among 2,000 apps, against 200", unit: " ms", atMost: 1.5}.inTurns(b.rounds, large.time(update), small.time(update))
	memory, err := row{what: "Memory with 2,000 apps, against 200", unit: " MB", atMost: 10}.inTurns(1, large.memory, small.memory)
	return []row{reads, updates, memory}, errors.Join(readErr, updateErr, err)
}

// probeLateness takes each probe's most punctual result for its beat, and measures the others against it.
func (b *bench) probeLateness(ctx context.Context) ([]row, error) {
	const period = time.Second
	probe := httpProbe()
	probe.PeriodSeconds = new(int(period.Seconds()))
	c, err := b.crowd(ctx, 1000, mc.Probes{Liveness: probe})
	if err != nil {
		return nil, err
	}
	if err := pause(ctx, 35*period); err != nil {
		return nil, err
	}
	end := time.Now() // Reading the results is a load of its own.
	var late []float64
	for _, app := range c.apps {
		status, err := c.status(ctx, app)
		if err != nil {
			return nil, err
		}
		var offsets []time.Duration
		for i, result := range status.Pods[0].Containers[0].Probes[workload.Liveness] {
			if result.Time.Before(end) {
				offsets = append(offsets, result.Time.Sub(end)-time.Duration(i)*period)
			}
		}
		for _, offset := range offsets {
			late = append(late, milliseconds(offset-slices.Min(offsets)))
		}
	}
	const what = "Lateness of 1,000 probes that fire each second, on `sim`: "
	return []row{
		{what: what + "median", unit: " ms", ours: quantile(late, 0.5)},
		{what: what + "99th percentile", unit: " ms", ours: quantile(late, 0.99)},
	}, nil
}
