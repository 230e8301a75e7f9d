package azure

import (
	"fmt"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// When a replica that is not ready is taken never to be. The engine goes on trying.
const (
	// provisionTimeout is real time, because a fast clock makes no pull or start faster.
	provisionTimeout = 10 * time.Minute
	maxRestarts      = 3
)

// liveApp is an app with what has become of it.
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
func (o liveApp) statusOf(revision string) workload.RevisionStatus {
	for _, r := range o.status.Revisions {
		if r.Name == revision {
			return r
		}
	}
	return workload.RevisionStatus{Name: revision, Phase: workload.Inactive}
}

func (o liveApp) pods(revision string) []workload.PodStatus {
	return slices.DeleteFunc(slices.Clone(o.status.Pods), func(p workload.PodStatus) bool { return p.Revision != revision })
}

// provisioning returns the state of a revision's provisioning, and its cause if it has ended badly.
func (o liveApp) provisioning(name string) (state, cause string) {
	r := o.revision(name)
	switch {
	case r != nil && (r.Proven || o.Stopped):
		return succeeded, ""
	case r == nil || !r.Active:
		return canceled, fmt.Sprintf("The revision %s was deactivated before it was ready.", name)
	}
	if cause = o.failureCause(name); cause != "" {
		return failed, fmt.Sprintf("The revision %s could not be provisioned: %s", name, cause)
	}
	return inProgress, ""
}

// failureCause names what keeps a revision from becoming ready and will not pass by itself, if there is any.
func (o liveApp) failureCause(revision string) string {
	for _, pod := range o.pods(revision) {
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
func (o liveApp) latestReady() (name string) {
	for _, r := range o.Revisions {
		if o.statusOf(r.Name).Latest {
			return r.Name
		}
		if r.Proven {
			name = r.Name
		}
	}
	return name
}

// body is the app as it is read.
func (o liveApp) body(c echo.Context) appBody {
	body, latest := o.Body, o.latest().Name
	p := &body.Properties
	p.readOnlyProperties = readOnlyProperties{
		LatestRevision: latest, LatestReadyRevision: o.latestReady(), LatestRevisionFQDN: o.fqdn(latest),
		OutboundIPs: []string{loopback}, VerificationID: o.VerificationID, EventStream: origin(c) + "/_sim/events?app=" + o.Workload,
	}
	p.ProvisioningState, _ = o.provisioning(latest)
	switch {
	case o.status.Phase == workload.Inactive:
		p.RunningStatus = "Stopped"
	case o.status.Phase == workload.Active, o.statusOf(p.LatestReadyRevision).Phase == workload.Active:
		p.RunningStatus = "Running"
	default:
		p.RunningStatus = "Progressing"
	}
	if p.Configuration.Ingress != nil {
		in := *p.Configuration.Ingress
		in.FQDN, p.Configuration.Ingress = o.fqdn(body.Name), &in
	}
	return body
}
