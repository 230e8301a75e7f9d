package engine

import (
	"context"
	"fmt"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// RunOnce runs a command in a fresh container that has the image, variables and
// volumes of one of a pod's, and shares the pod's network. That container need
// not be running. The empty pod is the oldest that has a sandbox.
func (e *Engine) RunOnce(ctx context.Context, key workload.Key, podID, container string, command runtime.Command) (exitCode int, err error) {
	var chosen *runner
	if !e.view(key, func(w *worker) {
		for _, p := range w.world.Pods {
			if chosen == nil && (p.ID == podID || podID == "" && p.IP != "" && p.Stop == nil) {
				chosen = w.runners[p.ID]
			}
		}
	}) {
		return 0, workload.ErrNoWorkload
	}
	if chosen == nil {
		return 0, fmt.Errorf("%w has been built", workload.ErrNoPod)
	}
	return chosen.RunOnce(ctx, container, command)
}
