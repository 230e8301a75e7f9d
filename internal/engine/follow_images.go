package engine

import (
	"context"
	"fmt"

	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// followImages redeploys the workloads whose tags have come to name other images than they run.
func (e *Engine) followImages(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.tagsChanged:
		}
		for _, w := range e.allWorkers() {
			if err := e.redeployIfMoved(ctx, w); err != nil {
				e.cfg.Log.Warn("a rebuilt image could not be rolled out", "error", err)
			}
		}
	}
}

func (e *Engine) redeployIfMoved(ctx context.Context, w *worker) error {
	var pins []plan.Pin
	w.view(func() { pins = w.world.Pins(w.spec) })
	for _, pin := range pins {
		// An image that cannot be looked up now is asked for again at the next resync.
		if now, err := e.cfg.Runtime.Image(runtime.WithWorkload(ctx, w.key), pin.Image); err == nil && now.ID != pin.ID {
			w.emit(workload.Event{Reason: workload.ReasonLocalImage, Message: fmt.Sprintf("%s has changed; rolling it out", pin.Image), Topic: now.ID})
			return e.Redeploy(w.key)
		}
	}
	return nil
}
