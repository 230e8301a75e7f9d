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

func (s *service) listApps(c echo.Context) error {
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

func (s *service) getApp(c echo.Context) error { return s.answerApp(c, resourceID(c, appType)) }

func (s *service) answerApp(c echo.Context, id string) error {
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
	// retry is set, with --lenient health, if the request leaves a revision that has failed as the latest. It has no operation yet.
	retry                 bool
	oldWarnings, warnings warnings
}

func (s *service) writeApp(c echo.Context) error {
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
	s.warn(w.app.key(api.Account(c)), w.oldWarnings, w.warnings)
	if w.retry {
		if w.operation, err = s.retry(api.Account(c), w.app); err != nil {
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

func (s *service) storeApp(tx *state.Tx, c echo.Context, body []byte) (w appWrite, err error) {
	a, err := findForWrite(tx, c, apps, resourceID(c, appType))
	if w.created = !a.Body.exists(); err == nil && w.created {
		a.Workload = newWorkloadID()
		a.Body.resource, err = newResource(tx, c, appType)
	}
	if err != nil {
		return w, err
	}
	before, failedRevision := s.withStatus(c, a), ""
	if a = before.app; !w.created {
		w.oldWarnings = slices.Concat(a.warnings(), a.identityWarnings(tx))
		if state, _ := before.provisioning(a.latest().Name); state == failed && a.latest().Active {
			failedRevision = a.latest().Name
		}
	}

	// A patch starts from a body with only one of the environment ID's two names, and without the used suffix.
	base := a.Body
	base.Properties.ManagedEnvironmentID, base.Properties.Template.Suffix = "", ""
	sent, report, err := decode(c, body, base)
	if err != nil {
		return w, err
	}
	e, err := environmentOf(tx, sent, report)
	if err != nil {
		return w, err
	}
	sharedPorts, err := e.checkPortsAreFree(tx, a.Body.ID, app{Body: sent}.tcpPorts(), report)
	if err := cmp.Or(err, e.checkNameIsFree(tx, a.Body.resource)); err != nil {
		return w, err
	}
	sent.Identity.assign(a.Workload, tenantOf(c))
	if err := a.update(sent, c.Request().Method == http.MethodPatch, e, report); err != nil {
		return w, err
	}
	if err := s.useIdentities(tx, &a, e); err != nil {
		return w, err
	}
	if s.awaitsHealth() {
		a.latest().Pending = false // the engine goes on trying to pull, and the revision stays
	}
	if w.retry = a.latest().Name == failedRevision && a.Failure == ""; !w.retry {
		w.operation, err = startOperation(tx, s.newOperation(a))
	}
	err = errors.Join(err, a.save(tx, e))
	w.app, w.warnings = a, slices.Concat(a.warnings(), a.identityWarnings(tx), sharedPorts, unknownKeys(report))
	return w, err
}

// newOperation returns the operation of a write. It has ended already if there is no revision to wait for.
func (s *service) newOperation(a app) operation {
	op := operation{Resource: a.Body.ID, Workload: a.Workload, Revision: a.latest().Name, Status: inProgress}
	switch r := a.latest(); {
	case a.Failure != "":
		op.Status, op.Cause = failed, a.Failure
	case !r.Active, r.Proven, !r.Pending && !s.awaitsHealth():
		op.Status = succeeded
	}
	return op
}

// retry restarts an app's failed revision. The operation starts after that, or the old failure would end it.
func (s *service) retry(account string, a app) (op operation, err error) {
	if err := s.Engine.RestartRevision(a.key(account), a.latest().Name); err != nil {
		return op, err
	}
	err = s.Store.Update(account, func(tx *state.Tx) error {
		op, err = startOperation(tx, s.newOperation(a))
		return err
	})
	return op, err
}

// environmentOf returns the environment that a request names.
func environmentOf(tx *state.Tx, sent appBody, report *api.Report) (environment, error) {
	id := cmp.Or(sent.Properties.ManagedEnvironmentID, sent.Properties.EnvironmentID)
	e, err := find(tx, environments, id)
	if isNotFound(err) {
		report.Add("properties.environmentId", "must be the ID of a managed environment that exists, not %.300q", id)
		err = report.Err()
	}
	return e, err
}

// changeApp applies the engine's status to an app, makes a change that leaves its body alone, and saves it.
func (s *service) changeApp(c echo.Context, id string, change func(*app, environment) error) error {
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

func (s *service) setStopped(stopped bool) echo.HandlerFunc {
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

func (s *service) deleteApp(c echo.Context) error {
	return s.delete(c, func(tx *state.Tx) error {
		a, err := find(tx, apps, resourceID(c, appType))
		if err != nil {
			return err
		}
		return a.remove(tx)
	})
}

func (s *service) listSecrets(c echo.Context) error {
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
