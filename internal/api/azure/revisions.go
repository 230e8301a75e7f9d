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
	Created           time.Time `json:"createdTime"`
	LastActive        time.Time `json:"lastActiveTime,omitzero"`
	FQDN              string    `json:"fqdn,omitzero"`
	Template          template  `json:"template"`
	Active            bool      `json:"active"`
	Replicas          int       `json:"replicas"`
	Weight            int       `json:"trafficWeight"`
	HealthState       string    `json:"healthState"`
	RunningState      string    `json:"runningState"`
	ProvisioningState string    `json:"provisioningState"`
	ProvisioningError string    `json:"provisioningError,omitzero"`
}

func (live liveApp) describe(r revision) childResource[revisionProperties] {
	p := revisionProperties{
		Created: r.Created, LastActive: r.LastActive, FQDN: live.fqdn(r.Name), Template: r.Template, Active: r.Active,
		Replicas: len(live.pods(r.Name)), Weight: live.weightOf(r.Name), ProvisioningState: "Provisioned",
	}
	state, cause := live.provisioning(r.Name)
	switch phase := live.statusOf(r.Name).Phase; {
	case phase == workload.Inactive:
		p.HealthState, p.RunningState = "None", "Stopped"
	case state == failed:
		p.HealthState, p.RunningState, p.ProvisioningState, p.ProvisioningError = "Unhealthy", "Failed", "Failed", cause
	case state == inProgress:
		p.HealthState, p.RunningState, p.ProvisioningState = "None", "Processing", "Provisioning"
	case phase == workload.Active:
		p.HealthState, p.RunningState = "Healthy", "Running"
	case live.failureCause(r.Name) != "":
		p.HealthState, p.RunningState = "Unhealthy", "Degraded"
	default:
		p.HealthState, p.RunningState = "None", "Processing"
	}
	return childResource[revisionProperties]{live.Body.ID + "/revisions/" + r.Name, r.Name, appType + "/revisions", p}
}

func (live liveApp) weightOf(revision string) (weight int) {
	for _, t := range live.weights() {
		if t.Latest && live.statusOf(revision).Latest || !t.Latest && strings.EqualFold(t.Revision, revision) {
			weight += t.Weight
		}
	}
	return weight
}

// revisionInPath returns the revision in the request's path.
func (a app) revisionInPath(c echo.Context) (*revision, error) {
	if r := a.revision(c.Param("revision")); r != nil {
		return r, nil
	}
	return nil, refuse(http.StatusNotFound, "RevisionNotFound", "The app %s has no revision %q.", a.Body.Name, c.Param("revision"))
}

func (s service) readRevision(c echo.Context) (liveApp, *revision, error) {
	a, err := read(s, c, apps, resourceID(c, appType))
	if err != nil {
		return liveApp{}, nil, err
	}
	live := s.withStatus(c, a)
	r, err := live.revisionInPath(c)
	return live, r, err
}

func (s service) listRevisions(c echo.Context) error {
	a, err := read(s, c, apps, resourceID(c, appType))
	if err != nil {
		return err
	}
	live := s.withStatus(c, a)
	var all []childResource[revisionProperties]
	for _, r := range live.Revisions {
		all = append(all, live.describe(r))
	}
	return answerList(c, all)
}

func (s service) getRevision(c echo.Context) error {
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
func (s service) changeRevision(c echo.Context, answer string, change func(*app, *revision, environment) error) error {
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

func (s service) activate(c echo.Context) error {
	return s.changeRevision(c, "Activate succeeded", func(a *app, r *revision, e environment) error {
		if r.Active {
			return nil
		}
		if a.isSingle() && r != a.latest() {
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

func (s service) deactivate(c echo.Context) error {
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

func (s service) restart(c echo.Context) error {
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
