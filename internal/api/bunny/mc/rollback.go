package mc

import (
	"errors"
	"net/http"
	"reflect"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// previous holds each app's containers as they were before its last rollout. No snapshot has them.
const previous state.Table[[]ContainerRequest] = "run.bunny.previous"

// controlRoutes are those that the platform lacks.
func (a *API) controlRoutes() []api.ControlRoute {
	return []api.ControlRoute{{
		Route: "POST /apps/{app}/rollback", ID: "rollback", Handler: a.rollback,
		Params:  []api.Param{{Name: "app", Type: "string", Description: "A Magic Containers app's ID or name"}},
		Summary: "Give a Magic Containers app the containers that it had before their last change",
	}}
}

// savePrevious keeps the containers of before, if saving after has changed what the pods run.
func savePrevious(tx *state.Tx, before, after *app) error {
	if len(before.Config.Containers) == 0 {
		return nil
	}
	old, err := before.spec(tx)
	if err != nil {
		return err
	}
	now, err := after.spec(tx)
	if err != nil || reflect.DeepEqual(old.Revisions[0].Template.Containers, now.Revisions[0].Template.Containers) {
		return err
	}
	return previous.Put(tx, after.ID, before.Config.Containers)
}

// rollback is an update like any other, so a second one undoes the first. Scaling, regions and volumes stay.
func (a *API) rollback(c echo.Context) error {
	_, err := a.write(c, func(d *draft) error {
		id, err := findByIDOrName(d.tx, c.Param("app"))
		if err != nil {
			return err
		}
		if err := d.load(id); err != nil {
			return err
		}
		if d.Config.Containers, err = previous.Get(d.tx, id); errors.Is(err, state.ErrNotFound) {
			return api.Errorf(http.StatusConflict, "%s has no earlier containers to roll back to.", d.Config.Name)
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

func findByIDOrName(tx *state.Tx, idOrName string) (string, error) {
	if _, err := apps.Get(tx, idOrName); !errors.Is(err, state.ErrNotFound) {
		return idOrName, err
	}
	all, err := apps.All(tx)
	switch all = slices.DeleteFunc(all, func(each app) bool { return each.Config.Name != idOrName }); {
	case err != nil:
		return "", err
	case len(all) == 0:
		return "", api.Errorf(http.StatusNotFound, "No Magic Containers app has the ID or name %q.", idOrName)
	case len(all) > 1:
		return "", api.Errorf(http.StatusConflict, "%d apps are named %q. Use an ID.", len(all), idOrName)
	}
	return all[0].ID, nil
}

// dropPrevious deletes the earlier containers of the apps that a reset or a snapshot has taken away, among those whose IDs start with prefix.
func (a *API) dropPrevious(account, prefix string) error {
	var gone []string
	err := a.Store.View(account, func(tx *state.Tx) error {
		gone = slices.DeleteFunc(previous.IDs(tx, prefix), func(id string) bool { return slices.Contains(apps.IDs(tx, id), id) })
		return nil
	})
	if err != nil || len(gone) == 0 {
		return err
	}
	return a.Store.Record(account, func(tx *state.Tx) (err error) {
		for _, id := range gone {
			err = errors.Join(err, previous.Delete(tx, id))
		}
		return err
	})
}
