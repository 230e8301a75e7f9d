package azure

import (
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// childResource is a revision or a replica on the wire.
type childResource[P any] struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Type       string `json:"type"`
	Properties P      `json:"properties"`
}

type revisionProperties struct {
	Created    time.Time `json:"createdTime"`
	LastActive time.Time `json:"lastActiveTime,omitzero"`
	FQDN       string    `json:"fqdn,omitzero"`
	Template   template  `json:"template"`
	Active     bool      `json:"active"`
	Replicas   int       `json:"replicas"`
	Weight     int       `json:"trafficWeight"`
	revisionState
}

// revisionState is what pipelines poll, since a write does not wait for it.
type revisionState struct {
	Provisioning      string `json:"provisioningState"`
	Running           string `json:"runningState"`
	Health            string `json:"healthState"`
	Details           string `json:"runningStateDetails,omitzero"`
	ProvisioningError string `json:"provisioningError,omitzero"`
}

func (live liveApp) describe(r revision) childResource[revisionProperties] {
	p := revisionProperties{
		Created: r.Created, LastActive: r.LastActive, FQDN: live.fqdn(r.Name), Template: r.Template, Active: r.Active,
		Replicas: len(live.pods(r.Name)), Weight: live.weightOf(r.Name), revisionState: live.stateOf(r),
	}
	return childResource[revisionProperties]{live.Body.ID + "/revisions/" + r.Name, r.Name, appType + "/revisions", p}
}

func (live liveApp) stateOf(r revision) revisionState {
	const provisioned = "Provisioned"
	status, replicas := live.statusOf(r.Name), len(live.currentPods(r.Name))
	closedPort, failure := live.closedPortCause(r), live.failureCause(r.Name)
	switch {
	case status.Phase == workload.Inactive:
		return revisionState{provisioned, "Stopped", "None", "", ""}
	case r.Pending && !r.Proven:
		return revisionState{"Provisioning", "Activating", "None", status.Message, ""}
	case closedPort != "":
		return revisionState{provisioned, "Degraded", "Unhealthy", closedPort, ""}
	case failure != "" && r.Proven:
		return revisionState{provisioned, "Degraded", "Unhealthy", failure, ""}
	case failure != "":
		return revisionState{failed, failed, "Unhealthy", failure, notProvisioned(r.Name, failure)}
	case replicas == 0 && r.Proven && valueOr(r.Template.Scale.Min, 0) == 0:
		return revisionState{provisioned, "ScaledToZero", "Healthy", "", ""}
	case !r.Proven || replicas == len(live.unreadyPods(r.Name)):
		return revisionState{provisioned, "Activating", "None", status.Message, ""}
	case replicas >= *r.Template.Scale.Max:
		return revisionState{provisioned, "RunningAtMaxScale", "Healthy", "", ""}
	}
	return revisionState{provisioned, "Running", "Healthy", "", ""}
}

// weightOf is the share that Azure shows. In Single mode the latest revision has it all, even while an older one serves in its place.
func (live liveApp) weightOf(revision string) (weight int) {
	getsLatest := live.statusOf(revision).Latest
	if live.isSingle() || live.latestReady() == "" {
		getsLatest = revision == live.latestName()
	}
	for _, t := range live.weights() {
		if t.Latest && getsLatest || !t.Latest && strings.EqualFold(t.Revision, revision) {
			weight += t.Weight
		}
	}
	return weight
}

// revisionInPath returns the revision in the request's path.
func (a app) revisionInPath(c echo.Context) (*revision, error) {
	if r := a.revision(c.Param("revision")); r != nil && r.Unmade == "" {
		return r, nil
	}
	return nil, refuse(http.StatusNotFound, "RevisionNotFound", "The app %s has no revision %q.", a.Body.Name, c.Param("revision"))
}

func (s *service) readRevision(c echo.Context) (liveApp, *revision, error) {
	a, err := read(s, c, apps, resourceID(c, appType))
	if err != nil {
		return liveApp{}, nil, err
	}
	live := s.withStatus(c, a)
	r, err := live.revisionInPath(c)
	return live, r, err
}

func (s *service) listRevisions(c echo.Context) error {
	a, err := read(s, c, apps, resourceID(c, appType))
	if err != nil {
		return err
	}
	live := s.withStatus(c, a)
	var all []childResource[revisionProperties]
	for _, r := range live.made() {
		all = append(all, live.describe(r))
	}
	return answerList(c, all)
}

func (s *service) getRevision(c echo.Context) error {
	live, r, err := s.readRevision(c)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, live.describe(*r))
}

func errRevisionState(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "RevisionOperationNotAllowed", format, args...)
}

// changeRevision answers with a JSON string, because az parses the answer.
func (s *service) changeRevision(c echo.Context, answer string, change func(*app, *revision, environment) error) error {
	err := s.changeApp(c, resourceID(c, appType), func(a *app, e environment) error {
		r, err := a.revisionInPath(c)
		if err != nil {
			return err
		}
		return change(a, r, e)
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}

func (s *service) activate(c echo.Context) error {
	return s.changeRevision(c, "Activate succeeded", func(a *app, r *revision, e environment) error {
		if r.Active {
			return nil
		}
		if a.isSingle() && r.Name != a.latestName() {
			return errRevisionState("In Single mode only the latest revision can be activated. Set activeRevisionsMode to Multiple first.")
		}
		var report api.Report
		templateCheck{Report: &report, template: r.Template, configuration: a.configuration(), environment: e}.run()
		if report.Err() != nil {
			return errRevisionState("The revision %s needs what has since been deleted: %v.", r.Name, report.Err())
		}
		r.Active, r.LastActive = true, time.Time{}
		return nil
	})
}

func (s *service) deactivate(c echo.Context) error {
	return s.changeRevision(c, "Deactivate succeeded", func(a *app, r *revision, _ environment) error {
		for _, t := range a.weights() {
			if !t.Latest && t.Weight > 0 && strings.EqualFold(t.Revision, r.Name) {
				return errRevisionState("The revision %s has %d%% of the traffic. Move that to another first.", r.Name, t.Weight)
			}
		}
		if r.Active {
			r.Active, r.LastActive = false, time.Now().UTC()
		}
		a.purgeRevisions()
		return nil
	})
}

func (s *service) restart(c echo.Context) error {
	live, r, err := s.readRevision(c)
	if err != nil {
		return err
	}
	if !r.Active {
		return errRevisionState("The revision %s is not active.", r.Name)
	}
	if err := s.Engine.RestartRevision(live.key(api.Account(c)), r.Name); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, "Restart succeeded")
}
