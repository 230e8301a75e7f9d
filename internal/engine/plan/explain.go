package plan

import (
	"fmt"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Explain says why a pod is not stable. Of several containers, it names the
// one whose trouble tells the most.
func (p *Pod) Explain() string {
	if p.Stop != nil && p.StopWait != "" {
		return "stopping, as " + p.Stop.Why + ": " + p.StopWait
	}
	if p.Stop != nil {
		return "stopping, as " + p.Stop.Why
	}
	if p.Blocked != (Cause{}) {
		return p.Blocked.Message
	}
	message, weight := "the pod has only just started", -1
	for i, c := range p.Containers {
		why := p.explainContainer(i)
		if why != (Cause{}) && !c.Finished && c.troubleRank() > weight {
			message, weight = fmt.Sprintf("container %s: %s", c.Name, why.Message), c.troubleRank()
		}
	}
	return message
}

// troubleRank is higher for the container that is more likely to be the cause.
func (c *Container) troubleRank() int {
	if c.Waiting != (Cause{}) {
		return 1
	}
	return c.Failures
}

// explainContainer says why container i is not ready.
func (p *Pod) explainContainer(i int) Cause {
	c, policy := p.Containers[i], p.version.Template.Restart
	unmet := p.unmetDependency(i)
	switch {
	case p.Blocked != Cause{}:
		return p.Blocked
	case c.ready():
		return Cause{}
	case c.RestartAsked:
		return Cause{workload.ReasonUpdated, "about to be restarted"}
	case c.Finished:
		return c.LastExit
	case c.Waiting != Cause{}:
		return c.Waiting
	case unmet != Cause{} && p.Stop == nil:
		return unmet
	case c.GaveUp(policy):
		return Cause{workload.ReasonGaveUp, fmt.Sprintf("given up after %d restarts: it %s", policy.Limit, c.LastExit.Message)}
	case c.Running && c.Unhealthy != "":
		return Cause{workload.ReasonUnhealthy, "being restarted, as its " + c.Unhealthy}
	case c.Running && c.Started && !c.Ready && c.lastFailure(workload.Readiness) != "":
		return Cause{workload.ReasonNotReady, c.lastFailure(workload.Readiness)}
	case c.Running && !c.Started && c.lastFailure(workload.Startup) != "":
		return Cause{workload.ReasonStarting, c.lastFailure(workload.Startup)}
	case c.Failures > 0:
		return Cause{c.LastExit.Reason, "restarting: it " + c.LastExit.Message}
	case !c.Running && p.Stop != nil:
		return Cause{workload.ReasonStopping, "stopped"}
	case !c.Running:
		return Cause{workload.ReasonCreating, "not started yet"}
	case c.awaited() != "":
		return Cause{workload.ReasonNotReady, "waiting for " + c.awaited()}
	case !c.Started:
		return Cause{workload.ReasonStarting, "waiting for the startup probe"}
	}
	return Cause{workload.ReasonNotReady, "waiting for the readiness probe"}
}

// lastFailure describes a probe's latest result in this run, if that is a failure.
func (c *Container) lastFailure(role workload.ProbeRole) string {
	results := c.results[role]
	if len(results) == 0 {
		return ""
	}
	if last := results[len(results)-1]; !last.Passed && !last.Time.Before(c.StartedWall) {
		return last.Failure()
	}
	return ""
}
