package azure

import (
	"fmt"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Past these limits a revision counts as failed, although the engine goes on trying.
const (
	// provisionTimeout is real time, because a fast clock makes no pull or start faster.
	provisionTimeout = 10 * time.Minute
	maxRestarts      = 3
)

// liveApp is an app together with the engine's status of it.
type liveApp struct {
	app
	status workload.Status
}

func (s service) withStatus(c echo.Context, a app) liveApp {
	status := s.Engine.Status(a.key(api.Account(c)))
	a.applyStatus(status)
	return liveApp{a, status}
}

// statusOf is inactive for a revision that the engine was not given.
func (live liveApp) statusOf(revision string) workload.RevisionStatus {
	for _, r := range live.status.Revisions {
		if r.Name == revision {
			return r
		}
	}
	return workload.RevisionStatus{Name: revision, Phase: workload.Inactive}
}

func (live liveApp) pods(revision string) []workload.PodStatus {
	return slices.DeleteFunc(slices.Clone(live.status.Pods), func(p workload.PodStatus) bool { return p.Revision != revision })
}

// provisioning returns the state of a revision's provisioning, and its cause if it has ended badly.
func (live liveApp) provisioning(name string) (state, cause string) {
	r := live.revision(name)
	switch {
	case r != nil && (r.Proven || live.Stopped):
		return succeeded, ""
	case r == nil || !r.Active:
		return canceled, fmt.Sprintf("The revision %s was deactivated before it was ready.", name)
	}
	if cause = live.failureCause(name); cause != "" {
		return failed, fmt.Sprintf("The revision %s could not be provisioned: %s", name, cause)
	}
	return inProgress, ""
}

// failureCause names what keeps a revision from becoming ready and will not pass by itself, if there is any.
func (live liveApp) failureCause(revision string) string {
	for _, pod := range live.pods(revision) {
		if pod.Outdated || pod.Phase == workload.PodStopping || pod.Phase == workload.PodReady {
			continue
		}
		for _, c := range pod.Containers {
			crashing := c.Restarts >= maxRestarts && c.Phase != workload.ContainerReady && c.Phase != workload.ContainerFinished
			if crashing || c.Reason == workload.ReasonPullFailed || c.Reason == workload.ReasonStartFailed {
				return fmt.Sprintf("container %s: %s", c.Name, c.Message)
			}
		}
		if time.Since(pod.Created) > provisionTimeout {
			return fmt.Sprintf("a replica is not ready after %v: %s", provisionTimeout, pod.Message)
		}
	}
	return ""
}

// latestReady names the newest revision that has been ready, of those that run if any has.
func (live liveApp) latestReady() (name string) {
	for _, r := range live.Revisions {
		if live.statusOf(r.Name).Latest {
			return r.Name
		}
		if r.Proven {
			name = r.Name
		}
	}
	return name
}

// body is the app as it is read.
func (live liveApp) body(c echo.Context) appBody {
	body, latest := live.Body, live.latest().Name
	p := &body.Properties
	p.readOnlyProperties = readOnlyProperties{
		LatestRevision: latest, LatestReadyRevision: live.latestReady(), LatestRevisionFQDN: live.fqdn(latest),
		OutboundIPs: []string{loopback}, VerificationID: live.VerificationID, EventStream: origin(c) + "/_sim/events?app=" + live.Workload,
	}
	p.ProvisioningState, _ = live.provisioning(latest)
	switch {
	case live.status.Phase == workload.Inactive:
		p.RunningStatus = "Stopped"
	case live.status.Phase == workload.Active, live.statusOf(p.LatestReadyRevision).Phase == workload.Active:
		p.RunningStatus = "Running"
	default:
		p.RunningStatus = "Progressing"
	}
	if p.Configuration.Ingress != nil {
		in := *p.Configuration.Ingress
		in.FQDN, p.Configuration.Ingress = live.fqdn(body.Name), &in
	}
	return body
}
