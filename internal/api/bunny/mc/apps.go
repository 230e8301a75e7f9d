package mc

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func (a *API) listApps(c echo.Context) error {
	var stored bunny.List[app]
	err := a.Store.View(api.Account(c), func(tx *state.Tx) (err error) {
		stored, err = bunny.Page(c, apps.IDs(tx, ""), func(id string) (app, error) { return apps.Get(tx, id) })
		return err
	})
	if err != nil {
		return err
	}
	page := bunny.List[AppListItem]{Items: []AppListItem{}, Meta: stored.Meta, Cursor: stored.Cursor}
	for _, item := range stored.Items {
		page.Items = append(page.Items, a.view(c, item).listItem())
	}
	return c.JSON(http.StatusOK, page)
}

func (a *API) createApp(c echo.Context) error {
	created, err := a.create(c, func(d *draft) error {
		err := d.decode("", &d.Config)
		d.Undeployed = d.Config.declinesDeploy()
		return err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, Saved{ID: created.ID})
}

func (a *API) getApp(c echo.Context) error {
	v, err := a.readView(c)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, v.whole())
}

func (a *API) replaceApp(c echo.Context) error {
	return a.updateApp(c, func(AppRequest) AppRequest { return AppRequest{} })
}

// patchApp keeps what is left out. A list that is sent replaces the stored one,
// so each listed container is replaced whole.
func (a *API) patchApp(c echo.Context) error {
	return a.updateApp(c, func(stored AppRequest) AppRequest { return stored })
}

// updateApp reads the body over what keep leaves of the stored configuration.
// Unlike an update of one part, it deploys an undeployed app unless it is told not to.
func (a *API) updateApp(c echo.Context, keep func(stored AppRequest) AppRequest) error {
	updated, err := a.update(c, func(d *draft) error {
		d.Config = keep(d.Config)
		err := d.decode("", &d.Config)
		if id := string(d.Config.ID); id != "" && id != d.ID {
			d.problem("id", "must be the ID in the path, %s", d.ID)
		}
		d.Undeployed = d.Undeployed && d.Config.declinesDeploy()
		return err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, Saved{ID: updated.ID})
}

func (a *API) deleteApp(c echo.Context) error {
	return answerEmpty(c, a.Store.Update(api.Account(c), func(tx *state.Tx) error {
		stored, err := findApp(tx, c.Param("app"))
		if err != nil {
			return err
		}
		return remove(tx, &stored)
	}))
}

func (a *API) deploy(c echo.Context) error {
	err := a.setUndeployed(c, false)
	if err == nil {
		a.Engine.Retry(appKey(c))
	}
	return answerEmpty(c, err)
}

func (a *API) undeploy(c echo.Context) error { return answerEmpty(c, a.setUndeployed(c, true)) }

// setUndeployed checks nothing else, so that an app that has outgrown a new plan can be stopped.
func (a *API) setUndeployed(c echo.Context, undeployed bool) error {
	return a.Store.Update(api.Account(c), func(tx *state.Tx) error {
		return resave(tx, c.Param("app"), func(stored *app) error {
			if !undeployed && len(stored.Config.Containers) == 0 {
				return api.Errorf(http.StatusConflict, "The application has no container to deploy. Add one first.")
			}
			stored.Undeployed = undeployed
			return nil
		})
	})
}

func (a *API) restart(c echo.Context) error {
	stored, err := a.readApp(c)
	if err != nil {
		return err
	}
	if len(stored.Config.Containers) == 0 {
		return api.Errorf(http.StatusConflict, "The application has no container to restart. Add one first.")
	}
	if stored.Undeployed {
		warning := configWarning("", "The app is undeployed, so a restart starts no pod. Deploy it instead.")
		warning.Workload = appKey(c)
		a.Events(warning)
		return answerEmpty(c, nil)
	}
	return answerEmpty(c, engineError(a.Engine.Restart(appKey(c))))
}

func (a *API) recreatePod(c echo.Context) error {
	if _, err := a.readApp(c); err != nil {
		return err
	}
	return answerEmpty(c, engineError(a.Engine.RecreatePod(appKey(c), c.Param("pod"))))
}

// answerEmpty answers an operation that has no result: with 200, never 204.
func answerEmpty(c echo.Context, err error) error {
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusOK)
}

func engineError(err error) error {
	switch {
	case errors.Is(err, workload.ErrNoWorkload):
		return notFound("Application")
	case errors.Is(err, workload.ErrNoPod):
		return notFound("Pod")
	case errors.Is(err, workload.ErrNoVolume):
		return notFound("Volume instance")
	case errors.Is(err, workload.ErrPodStopping):
		return api.Errorf(http.StatusConflict, "The pod is already being deleted.")
	case errors.Is(err, workload.ErrVolumeAttached):
		return api.Errorf(http.StatusBadRequest,
			"A volume instance that is attached to a pod cannot be deleted. Detach the volume or undeploy the application, and wait for its pods to go.")
	}
	return err
}
