package pod

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/engine/plan"
)

// developmentGrace caps the grace period of a container that is restarted while it is worked on.
const developmentGrace = 2 * time.Second

// Development is what a workload that is being worked on needs.
type Development struct {
	// Archive, if set, is asked before each start of a container. It returns
	// nil, or what writes a tar archive to unpack at the container's root.
	Archive func(container string) func(io.Writer) error
}

func (r *Runner) developing() bool { return r.cfg.Development() != nil }

// takeChanges follows a change of the pod's template, and stops the containers
// whose restart was asked for. They are then due.
func (r *Runner) takeChanges(ctx context.Context) {
	changed := false
	if r.handle.View(func(p *plan.Pod) { changed = p.Hash() != r.pod.Hash || p.RestartAsked() }); !changed {
		return
	}
	var asked []int
	r.handle.Update(func(p *plan.Pod) {
		if p.Hash() != r.pod.Hash {
			r.currentTemplate.Store(new(p.Template()))
			r.pod.Hash, r.imageIDs, r.pulls = p.Hash(), nil, pullBackoff{}
		}
		for i, c := range p.Containers {
			if c.RestartAsked {
				c.BeginRestart()
				asked = append(asked, i)
			}
		}
	})

	grace := r.template().Grace
	if r.developing() {
		grace = min(grace, developmentGrace)
	}
	var stopping sync.WaitGroup
	for _, i := range asked {
		if m := r.monitors[i]; m != nil {
			stopping.Go(func() {
				m.stopChecks()
				r.stopContainer(ctx, ctx, i, grace)
				r.stopMonitor(i, logWait)
			})
		}
	}
	stopping.Wait()
}
