package azure

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

func (s service) listApps(c echo.Context) error {
	all, err := readAll(s, c, apps)
	if err != nil {
		return err
	}
	var bodies []appBody
	for _, a := range all {
		bodies = append(bodies, s.withStatus(c, a).body(c))
	}
	return answerList(c, bodies)
}

func (s service) getApp(c echo.Context) error { return s.answerApp(c, resourceID(c, appType)) }

func (s service) answerApp(c echo.Context, id string) error {
	a, err := read(s, c, apps, id)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, s.withStatus(c, a).body(c))
}

// appWrite is what a PUT or PATCH did.
type appWrite struct {
	app       app
	operation operation
	created   bool
	// retry is set if the request leaves a revision that has failed as the latest.
	retry bool
	// given and remarks are those of before and after.
	given, warnings []string
}

func (s service) writeApp(c echo.Context) error {
	body, err := api.Body(c)
	if err != nil {
		return err
	}
	var w appWrite
	err = s.Store.Update(api.Account(c), func(tx *state.Tx) error {
		w, err = s.storeApp(tx, c, body)
		return err
	})
	if err != nil {
		return err
	}
	key := w.app.key(api.Account(c))
	s.warn(key, w.given, w.warnings)
	if w.retry {
		if err := s.Engine.RestartRevision(key, w.operation.Revision); err != nil {
			return err
		}
	}
	w.operation.setPollHeaders(c, w.app.Body.resource)
	switch {
	case c.Request().Method == http.MethodPatch:
		return w.operation.answerAccepted(c, regionOf(w.app.Body.Location))
	case w.created:
		return c.JSON(http.StatusCreated, s.withStatus(c, w.app).body(c))
	}
	return c.JSON(http.StatusOK, s.withStatus(c, w.app).body(c))
}

func (s service) storeApp(tx *state.Tx, c echo.Context, body []byte) (w appWrite, err error) {
	a, err := findForWrite(tx, c, apps, resourceID(c, appType))
	if w.created = !a.Body.exists(); err == nil && w.created {
		a.Workload = newWorkloadID()
		a.Body.resource, err = newResource(tx, c, appType)
	}
	if err != nil {
		return w, err
	}
	seen, failedRevision := s.withStatus(c, a), ""
	if a = seen.app; !w.created {
		w.given = a.warnings()
		if state, _ := seen.provisioning(a.latest().Name); state == failed {
			failedRevision = a.latest().Name
		}
	}

	// A patch has one name for the environment to change, and no used suffix to inherit.
	base := a.Body
	base.Properties.ManagedEnvironmentID, base.Properties.Template.Suffix = "", ""
	sent, report, err := decode(c, body, base)
	if err != nil {
		return w, err
	}
	e, members, err := environmentFor(tx, sent, a, report)
	if err != nil {
		return w, err
	}
	shared := members.checkPorts(app{Body: sent, Workload: a.Workload}, report)
	sent.Identity.assign(a.Workload, tenantOf(c))
	if err := a.update(sent, e, report); err != nil {
		return w, err
	}
	op := operation{Resource: a.Body.ID, Revision: a.latest().Name, Status: inProgress}
	if !a.latest().Active {
		op.Status = succeeded
	}
	w.retry = op.Revision == failedRevision
	w.operation, err = startOperation(tx, op)
	err = errors.Join(err, a.save(tx, e))
	if w.created {
		err = errors.Join(err, reacquaint(tx, e.Body.ID))
	}
	w.app, w.warnings = a, slices.Concat(a.warnings(), shared, unknownKeys(report))
	return w, err
}

// environmentFor returns the environment that a request names, and its apps, of which no other may have this one's name.
func environmentFor(tx *state.Tx, sent appBody, a app, report *api.Report) (environment, neighbours, error) {
	id := cmp.Or(sent.Properties.ManagedEnvironmentID, sent.Properties.EnvironmentID)
	e, err := find(tx, environments, id)
	if isNotFound(err) {
		report.Add("properties.environmentId", "must be the ID of a managed environment that exists, not %.300q", id)
		err = report.Err()
	}
	if err != nil {
		return e, nil, err
	}
	members, err := appsIn(tx, e.Body.ID)
	for _, other := range members {
		if other.Body.Name == a.Body.Name && other.Workload != a.Workload {
			err = refuse(http.StatusConflict, "ContainerAppNameConflictInCluster", "The environment already has an app of this name: %s.", other.Body.ID)
		}
	}
	return e, members, err
}

// changeApp saves an app, settled, after a change that leaves its body alone.
func (s service) changeApp(c echo.Context, id string, change func(*app, environment) error) error {
	return s.Store.Update(api.Account(c), func(tx *state.Tx) error {
		a, err := find(tx, apps, id)
		if err != nil {
			return err
		}
		e, err := find(tx, environments, a.Body.Properties.EnvironmentID)
		if err != nil {
			return err
		}
		a = s.withStatus(c, a).app
		if err := change(&a, e); err != nil {
			return err
		}
		return a.save(tx, e)
	})
}

func (s service) setStopped(stopped bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := s.changeApp(c, resourceID(c, appType), func(a *app, _ environment) error {
			a.Stopped = stopped
			return nil
		})
		if err != nil {
			return err
		}
		return s.getApp(c)
	}
}

func (s service) deleteApp(c echo.Context) error {
	return s.delete(c, func(tx *state.Tx) error {
		a, err := find(tx, apps, resourceID(c, appType))
		if err != nil {
			return err
		}
		return a.remove(tx)
	})
}

func (s service) listSecrets(c echo.Context) error {
	var secrets []secret
	err := s.Store.View(api.Account(c), func(tx *state.Tx) error {
		a, err := find(tx, apps, resourceID(c, appType))
		secrets = a.configuration().Secrets
		for i := range secrets {
			// A snapshot may have left the value out.
			if stored, missing := state.Secrets.Get(tx, a.secretID(secrets[i].Name)); missing == nil {
				secrets[i].Value = &stored.Value
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return answerList(c, secrets)
}
