package deploy

import (
	"context"
	"fmt"
	"slices"

	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const lastLogLines = 20

// failure says why more waiting would not help, or is empty.
func (r *Rollout) failure(ctx context.Context) string {
	if r.App.Phase != workload.Progressing {
		return r.App.Message
	}
	makingRoom := slices.ContainsFunc(r.App.Status.Pods, func(pod workload.PodStatus) bool { return pod.Phase == workload.PodStopping })
	for _, pod := range r.newPods() {
		for _, c := range pod.Containers {
			switch {
			case c.Reason == workload.ReasonUnschedulable && !makingRoom:
				return pod.Message
			case c.Reason == workload.ReasonRuntimeAway:
				// One call that was too slow gives this reason too.
				if health, err := r.Sim.Health(ctx); err == nil && !health.Reachable {
					return pod.Message
				}
			case r.stuck(pod, c):
				return fmt.Sprintf("container %s: %s", c.Name, c.Message)
			}
		}
	}
	return r.closedPort()
}

func (r *Rollout) newPods() []workload.PodStatus {
	return slices.DeleteFunc(slices.Clone(r.App.Status.Pods), func(pod workload.PodStatus) bool {
		return pod.Outdated || pod.Phase == workload.PodStopping
	})
}

func (r *Rollout) stuck(pod workload.PodStatus, c workload.ContainerStatus) bool {
	// A container with siblings gets one more try: it may have raced its database.
	restarts := min(len(pod.Containers), 2)
	switch warning := r.warnings[podContainer{pod.ID, c.Name}]; warning {
	case workload.ReasonPullFailed, workload.ReasonStartFailed:
		return c.Reason == warning
	case workload.ReasonBackOff, workload.ReasonOutOfMemory, workload.ReasonUnhealthy:
		return !c.Running && c.Restarts >= restarts
	}
	return false
}

// explain prints a failure, and what to do next.
func (r *Rollout) explain(ctx context.Context, failure string) {
	r.Progress.Failed("%s did not come up: %s", r.App.Name, failure)
	r.Progress.LastLines(r.LastLines(ctx))
	r.Progress.Say("")
	if slices.ContainsFunc(r.App.Status.Pods, func(pod workload.PodStatus) bool { return pod.Outdated && pod.Phase == workload.PodReady }) {
		r.Progress.Say("The earlier version still serves.")
	}
	r.Progress.Say("The app stays as it is. See `bunnysim describe %s`, or remove it with `bunnysim down %[1]s`.", session.Argument(r.App))
}

// LastLines returns the end of the latest run of the container that is not ready and has restarted most.
func (r *Rollout) LastLines(ctx context.Context) []telemetry.Line {
	filter, worst := client.Filter{App: r.App.ID, Last: lastLogLines}, -1
	for _, pod := range r.newPods() {
		for _, c := range pod.Containers {
			if c.Phase != workload.ContainerReady && c.Run > 0 && c.Restarts > worst {
				filter.Pod, filter.Container, worst = pod.ID, c.Name, c.Restarts
			}
		}
	}
	if worst < 0 {
		return nil
	}
	lines, _ := r.Sim.Logs(ctx, filter) // the cause is known, and matters more
	if len(lines) == 0 {
		return nil
	}
	latest := lines[len(lines)-1].Run
	return slices.DeleteFunc(lines, func(line telemetry.Line) bool { return line.Run != latest })
}
