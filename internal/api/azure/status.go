package azure

import (
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// liveApp is an app together with the engine's status of it.
type liveApp struct {
	app
	status workload.Status
	// awaitsHealth makes a write last until its revision has been ready.
	awaitsHealth bool
}

func (s *service) awaitsHealth() bool { return s.platform.Lenient.Has(workload.LenientHealth) }

func (s *service) withStatus(c echo.Context, a app) liveApp {
	status := s.Engine.Status(a.key(api.Account(c)))
	a.applyStatus(status)
	return liveApp{a, status, s.awaitsHealth()}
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

// currentPods are those of a revision's present template that are not stopping.
func (live liveApp) currentPods(revision string) []workload.PodStatus {
	return slices.DeleteFunc(live.pods(revision), func(p workload.PodStatus) bool { return p.Outdated || p.Phase == workload.PodStopping })
}

func (live liveApp) unreadyPods(revision string) []workload.PodStatus {
	return slices.DeleteFunc(live.currentPods(revision), func(p workload.PodStatus) bool { return p.Phase == workload.PodReady })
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
	body := live.Body
	p := &body.Properties
	p.readOnlyProperties = readOnlyProperties{
		ProvisioningState: live.provisioningState(), RunningStatus: "Running", LatestReadyRevision: live.latestReady(),
		OutboundIPs: []string{loopback}, VerificationID: live.VerificationID, EventStream: eventStreamURL(c, live.Body.ID),
	}
	if latest := live.latestName(); latest != "" {
		p.LatestRevision, p.LatestRevisionFQDN = &latest, new(live.fqdn(latest))
	}
	if live.status.Phase == workload.Inactive {
		p.RunningStatus = "Stopped"
	} else if p.ProvisioningState != succeeded && p.LatestReadyRevision == "" {
		p.RunningStatus = "Progressing"
	}
	p.Configuration.Dapr = p.Configuration.daprAsRead()
	if p.Configuration.Ingress != nil {
		in := *p.Configuration.Ingress
		in.FQDN, p.Configuration.Ingress = live.fqdn(body.Name), &in
	}
	return body
}
