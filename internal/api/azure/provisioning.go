package azure

import (
	"fmt"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Past these limits a revision counts as failed, although the engine goes on trying.
const (
	// provisionTimeout is real time, because a fast clock makes no pull or start faster.
	provisionTimeout = 10 * time.Minute
	maxRestarts      = 3
)

// provisioning returns the state of the write that asked for a revision, and its cause if it has ended badly.
// As on Azure, a write ends once the revision's images are found, whatever becomes of its containers.
func (live liveApp) provisioning(name string) (state, cause string) {
	r := live.revision(name)
	switch {
	case r != nil && r.Unmade != "":
		return failed, r.Unmade
	case r != nil && (r.Proven || live.Stopped || !r.Pending && !live.awaitsHealth):
		return succeeded, ""
	case r == nil || !r.Active:
		return canceled, fmt.Sprintf("The revision %s was deactivated before it was ready.", name)
	case r.Pending:
		return inProgress, ""
	}
	if cause = live.failureCause(name); cause != "" {
		return failed, notProvisioned(name, cause)
	}
	return inProgress, ""
}

// provisioningState is that of the app's last write.
func (live liveApp) provisioningState() string {
	if live.Failure != "" {
		return failed
	}
	state, _ := live.provisioning(live.latest().Name)
	return state
}

func notProvisioned(revision, cause string) string {
	return fmt.Sprintf("The revision %s could not be provisioned: %s", revision, cause)
}

// settlePending makes each pending revision whose images were found, and unmakes
// each that lacks one. It reports whether that changed the app.
func (live *liveApp) settlePending() (changed bool) {
	for i := range live.Revisions {
		r := &live.Revisions[i]
		if !r.Pending || !r.Active {
			continue
		}
		switch found, cause := live.images(r.Name); {
		case found || r.Proven || live.Stopped:
			r.Pending, changed = false, true
		case cause != "":
			r.unmake(notProvisioned(r.Name, cause))
			changed = true
		}
	}
	return changed
}

// images reports whether all of a revision's images were found, or else why they will not be.
func (live liveApp) images(revision string) (found bool, cause string) {
	for _, pod := range live.currentPods(revision) {
		if !slices.ContainsFunc(pod.Containers, func(c workload.ContainerStatus) bool { return c.ImageID == "" }) {
			return true, ""
		}
		for _, c := range pod.Containers {
			if c.Reason == workload.ReasonPullFailed {
				cause = troubleOf(c)
			}
		}
		if cause == "" {
			cause = timedOut(pod)
		}
	}
	return false, cause
}

// fail makes the write that is being stored fail with a cause, and make no revision.
func (a *app) fail(cause string) {
	if a.Failure = cause; a.latest().Pending {
		a.latest().unmake(cause)
	}
}

func (r *revision) unmake(cause string) { r.Unmade, r.Pending, r.Active = cause, false, false }

// failureCause names what keeps a revision from becoming ready and will not pass by itself, if there is any.
func (live liveApp) failureCause(revision string) string {
	for _, pod := range live.unreadyPods(revision) {
		for _, c := range pod.Containers {
			crashing := c.Restarts >= maxRestarts && c.Phase != workload.ContainerReady && c.Phase != workload.ContainerFinished
			if crashing || c.Reason == workload.ReasonPullFailed || c.Reason == workload.ReasonStartFailed {
				return troubleOf(c)
			}
		}
		if cause := timedOut(pod); cause != "" {
			return cause
		}
	}
	return ""
}

// closedPortCause says so if a replica has used up the default startup probe, which asks only the target port.
func (live liveApp) closedPortCause(r revision) string {
	in := live.configuration().Ingress
	if in == nil || slices.ContainsFunc(r.Template.Containers[0].Probes, func(p probe) bool { return p.Type == "Startup" }) {
		return ""
	}
	for _, pod := range live.unreadyPods(r.Name) {
		for _, c := range pod.Containers {
			checks := c.Probes[workload.Startup]
			stoppedByProbe := c.Reason == workload.ReasonUnhealthy || c.ExitReason == workload.ReasonUnhealthy
			if c.Name == r.Template.Containers[0].Name && stoppedByProbe && len(checks) > 0 && !checks[len(checks)-1].Passed {
				return "Nothing answers on the ingress's target port: " + checks[len(checks)-1].Cause
			}
		}
	}
	return ""
}

func troubleOf(c workload.ContainerStatus) string {
	return fmt.Sprintf("container %s: %s", c.Name, c.Message)
}

func timedOut(pod workload.PodStatus) string {
	if time.Since(pod.Created) <= provisionTimeout {
		return ""
	}
	return fmt.Sprintf("a replica is not ready after %v: %s", provisionTimeout, pod.Message)
}
