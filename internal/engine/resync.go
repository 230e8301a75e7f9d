package engine

import (
	"context"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/engine/pod"
	"github.com/bunnysim/bunnysim/internal/runtime"
)

// resyncEvery is the real time after which each pod is looked at without a hint.
const resyncEvery = 30 * time.Second

// watchRuntime passes the runtime's hints on to the runners, and reconnects when they cease.
func (e *Engine) watchRuntime(ctx context.Context) {
	away := false
	for {
		err := e.cfg.Runtime.Watch(ctx, func(change runtime.Change) {
			switch {
			case change.Pod != "":
				e.scheduler.wake(change.Pod)
			case change.Images:
				e.tagsChanged.Notify()
				e.scheduler.each(func(r *runner) {
					if r.LacksImage() {
						r.Wake()
					}
				})
			default:
				if away {
					e.cfg.Log.Info("the container runtime is back")
					e.replaceWarmPods()
				}
				away = false
				e.resyncNow.Notify()
			}
		})
		if ctx.Err() != nil {
			return
		}
		if !away {
			e.cfg.Log.Warn("pods will wait until the container runtime is back", "error", err)
			e.resyncNow.Notify()
		}
		away = true
		if !clock.SleepReal(ctx, pod.RetryGap) {
			return
		}
	}
}

// resync catches what no hint told of, removes the pods that are on no record, and reports such volumes.
func (e *Engine) resync(ctx context.Context) {
	reported := map[string]bool{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.resyncNow:
		case <-time.After(resyncEvery):
		}
		e.scheduler.each(func(r *runner) { r.Wake() })
		e.tagsChanged.Notify()
		if err := e.sweep(ctx); err != nil {
			e.cfg.Log.Debug("stray pods could not be swept", "error", err)
		}
		e.reportStrayVolumes(ctx, reported)
	}
}

func (e *Engine) sweep(ctx context.Context) error {
	ids, err := e.cfg.Runtime.PodIDs(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if e.scheduler.owns(id) {
			continue
		}
		if err := e.cfg.Runtime.RemovePod(ctx, id); err != nil {
			return err
		}
	}
	return nil
}
