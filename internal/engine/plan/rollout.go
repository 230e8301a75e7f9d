package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// rollout decides when a rollout is over: complete, or past its deadline and,
// once the last good version is back, due for another try.
func (p *planner) rollout(rev workload.Revision, t *track) {
	policy := p.spec.Rollout
	done := p.groups.done(rev.Name, t.target())
	p.noteReleases(rev, t)

	switch {
	case t.Restoring:
		wait := policy.RetryAfter
		if !done {
			wait = max(wait, policy.Deadline)
		}
		// A grace period is real time, so on a fast clock the pods of one try after another would pile up.
		stillStopping := slices.ContainsFunc(p.world.Pods, func(pod *Pod) bool { return pod.Version == t.Wanted && pod.Stop != nil })
		if !stillStopping && p.passed(t.restoringSince.Add(wait)) {
			p.do(retryRollout{t})
		}
	case done && len(t.Regions) > 0 && t.Good != t.Wanted:
		p.do(completeRollout{t})
	case t.rolling() && policy.Deadline > 0 && !p.in.Developing:
		p.enforceDeadline(t)
	}
}

// enforceDeadline acts on the first new pod that has missed the deadline.
func (p *planner) enforceDeadline(t *track) {
	policy := p.spec.Rollout
	for _, pod := range p.world.Pods {
		if r := t.Regions[pod.Region]; policy.Force && (r == nil || r.Forced) {
			continue
		}
		if pod.Version == t.Wanted && pod.Stop == nil && !pod.stable() && p.missedDeadline(pod, pod.lastStable.Add(policy.Deadline)) {
			why := fmt.Sprintf("a new pod was not ready within %v: %s", policy.Deadline, pod.Explain())
			if policy.Force {
				p.do(forceRollout{t, pod.Region, why})
			} else {
				p.do(abortRollout{t, why})
			}
			return
		}
	}
}

// missedDeadline reports whether a pod has passed its deadline, and had its slack since that was noticed.
func (p *planner) missedDeadline(pod *Pod, deadline time.Time) bool {
	switch {
	case !p.passed(deadline):
		return false
	case slices.ContainsFunc(pod.Containers, (*Container).broken):
		return true
	case p.in.Scaled != nil && !p.passed(p.realDeadline(pod)):
		return false
	case pod.overdueSince.Before(deadline):
		p.do(markOverdue{pod})
		return false
	}
	return p.passed(pod.overdueSince.Add(p.in.DeadlineSlack))
}

// realDeadline is when a pod has had, in real time, the rollout's deadline for a
// pull and each container's start allowance, up to that deadline.
func (p *planner) realDeadline(pod *Pod) (deadline time.Time) {
	limit := p.spec.Rollout.Deadline
	for i, c := range pod.Containers {
		end := pod.lastStable.Add(p.in.Scaled(limit))
		if c.Waiting.Reason != workload.ReasonPulling {
			end = c.StartedAt.Add(p.in.Scaled(min(limit, pod.startAllowance(i))))
		}
		if end.After(deadline) && !c.ready() {
			deadline = end
		}
	}
	return deadline
}
