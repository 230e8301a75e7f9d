package pod

import (
	"context"
	"fmt"
	"slices"

	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// RunOnce runs a command in a fresh container that is set up like the pod's container of this name.
func (r *Runner) RunOnce(ctx context.Context, container string, command runtime.Command) (exitCode int, err error) {
	i := slices.IndexFunc(r.template().Containers, func(c workload.Container) bool { return c.Name == container })
	if i < 0 {
		return 0, fmt.Errorf("%s: %w", container, workload.ErrNoContainer)
	}
	var pod runtime.PodConfig
	var imageID, whyNot string
	r.handle.View(func(p *plan.Pod) {
		// The goroutine of Run changes r.pod only inside an Update.
		if pod, imageID = r.pod, p.PinnedImage(container); p.IP == "" || imageID == "" {
			whyNot = p.Explain()
		}
	})
	if whyNot != "" {
		return 0, fmt.Errorf("the pod %s cannot run a command yet: %s", pod.ID, whyNot)
	}
	config, err := r.containerConfig(i, imageID)
	if err != nil {
		return 0, err
	}
	return r.cfg.Runtime.RunOnce(ctx, pod, config, command)
}
