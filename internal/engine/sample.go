package engine

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// usageEvery is platform time, so that scaling keeps up with a fast clock.
	usageEvery = 5 * time.Second
	// parallelReadings is how many containers are measured at once. Each may take a second.
	parallelReadings = 64
)

// every calls round once each period of the platform's time, leaving a real gap between.
func (e *Engine) every(ctx context.Context, period, gap time.Duration, round func()) {
	for next := e.cfg.Clock.Now().Add(period); clock.SleepReal(ctx, gap) && e.cfg.Clock.SleepUntil(ctx, next) == nil; {
		next = e.cfg.Clock.Now().Add(period)
		round()
	}
}

// sampleUsage measures all running containers, for the status, for scaling and for the observer.
func (e *Engine) sampleUsage(ctx context.Context) {
	last := time.Now()
	e.every(ctx, usageEvery, e.cfg.SampleGap, func() {
		workers := e.allWorkers()
		var reading errgroup.Group
		reading.SetLimit(parallelReadings)
		for _, w := range workers {
			for c, run := range w.runIDs() {
				reading.Go(func() error {
					w.measure(ctx, c, run)
					return nil
				})
			}
		}
		_ = reading.Wait()

		now := time.Now()
		for _, w := range workers {
			w.sample(now, now.Sub(last))
		}
		last = now
	})
}

// runIDs has the ID of each running container's run.
func (w *worker) runIDs() map[*plan.Container]string {
	w.mu.Lock()
	defer w.mu.Unlock()
	runs := map[*plan.Container]string{}
	for _, p := range w.world.Pods {
		for _, c := range p.Containers {
			if c.Running {
				runs[c] = c.RunID
			}
		}
	}
	return runs
}

// measure leaves the last reading standing if there is no new one.
func (w *worker) measure(ctx context.Context, c *plan.Container, run string) {
	stats, err := w.engine.cfg.Runtime.Stats(ctx, run)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil && c.Running && c.RunID == run {
		c.Measure(stats.Time, stats.CPU, stats.MemoryBytes)
	}
}

func (w *worker) sample(now time.Time, span time.Duration) {
	sample, worthTelling := workload.Sample{Workload: w.key, Time: now, Span: span}, false
	lengths, err := w.queueLengths()
	w.view(func() {
		sample.Pods, sample.Volumes, sample.Instances = w.world.Usage(w.spec)
		worthTelling = len(sample.Pods)+len(w.world.Volumes) > 0 && !w.deleted
		if err == nil { // else the last look stands
			w.world.PollTriggers(w.spec, w.engine.cfg.Clock.Now(), lengths)
		}
		if w.world.SampleLoad(w.spec, w.engine.cfg.Clock.Now(), span) {
			w.replan()
			w.wakeup.Notify()
		}
	})
	if worthTelling {
		w.engine.cfg.Observer.Sample(sample)
	}
}

// queueLengths reads the lengths of the queues that the workload scales by.
func (w *worker) queueLengths() (lengths map[string]int64, err error) {
	var names []string
	if w.view(func() { names = plan.Queues(w.spec) }); names == nil {
		return nil, nil
	}
	lengths = map[string]int64{}
	return lengths, w.engine.cfg.Store.View(w.key.Account, func(tx *state.Tx) error {
		for _, name := range names {
			if lengths[name], err = state.QueueLengths.Get(tx, name); err != nil && !errors.Is(err, state.ErrNotFound) {
				return err
			}
		}
		return nil
	})
}
