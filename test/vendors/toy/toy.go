// Package toy is the smallest vendor that runs an app. It is the example of
// docs/contributing/adding.md, and only a test mounts it.
package toy

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	region = "moon-1"
	// apps is by the app's name.
	apps state.Table[App] = "toy.apps"
)

// App is both the request and the stored record.
type App struct {
	Repository string `json:"repository"`
	Tag        string `json:"tag"`
	// Launched is set once the app has been active.
	Launched bool `json:"launched"`
}

// Vendor returns the toy cloud.
func Vendor() api.Vendor {
	return api.Vendor{
		Name:     "toy",
		Mount:    mount,
		Locate:   func(name string) (lat, lon float64, ok bool) { return 0, 0, name == region },
		Snapshot: snapshot.Schema{Rules: []snapshot.Rule{snapshot.Source(apps, save)}},
	}
}

type cloud struct{ api.Platform }

func mount(server *api.Server, p api.Platform) (api.Hooks, error) {
	toy := cloud{p}
	router := server.Mount(api.Dialect{
		Key:        api.AccessKey,
		WriteError: func(c echo.Context, e *api.Error) error { return c.String(e.Status, e.Error()) },
	}, "/toy")
	router.PUT("/apps/:name", toy.putApp)
	router.GET("/apps/:name", toy.getApp)
	return api.Hooks{Reconcile: toy.noteLaunches}, nil
}

func (toy cloud) putApp(c echo.Context) error {
	var app App
	report, err := api.Decode(c, &app)
	if err != nil {
		return err
	}
	report.Text("repository", app.Repository, 255)
	report.Text("tag", app.Tag, 128)
	if err := report.Err(); err != nil {
		return err
	}
	app.Launched = false
	if err := toy.Store.Update(api.Account(c), func(tx *state.Tx) error { return save(tx, c.Param("name"), app) }); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, app)
}

func (toy cloud) getApp(c echo.Context) error {
	return toy.Store.View(api.Account(c), func(tx *state.Tx) error {
		switch app, err := apps.Get(tx, c.Param("name")); {
		case errors.Is(err, state.ErrNotFound):
			return api.Errorf(http.StatusNotFound, "There is no such app.")
		case err != nil:
			return err
		default:
			return c.JSON(http.StatusOK, app)
		}
	})
}

// save stores an app with the workload and the route that it stands for.
func save(tx *state.Tx, name string, app App) error {
	key := workload.Key{Account: tx.Account(), ID: name}
	spec := workload.Spec{Key: key, Name: name, Kind: "toy", Revisions: []workload.Revision{{
		Template:  workload.PodTemplate{Containers: []workload.Container{{Name: "app", Image: workload.Image{Repository: app.Repository, Tag: app.Tag}}}},
		Scale:     workload.Scale{Min: 1, Max: 1},
		Placement: workload.Placement{Required: []string{region}},
	}}}
	route := workload.Route{Key: key, Hosts: []string{name + ".toy.localhost"}, Targets: []workload.Target{{Workload: name, Port: 8080, Weight: 1}}}
	return errors.Join(apps.Put(tx, name, app), state.Workloads.Put(tx, name, spec), state.Routes.Put(tx, name, route))
}

// noteLaunches stores what the engine's status shows, whether or not anyone asks.
func (toy cloud) noteLaunches(_ context.Context, changes api.Changes) (time.Duration, error) {
	return 0, toy.Store.Update(changes.Account, func(tx *state.Tx) error {
		for _, name := range append(api.Changed(tx, changes, apps), changes.Statuses()...) {
			app, err := apps.Get(tx, name)
			if err == nil && toy.Engine.Status(workload.Key{Account: changes.Account, ID: name}).Phase == workload.Active {
				app.Launched = true
				err = apps.Put(tx, name, app)
			}
			if err != nil && !errors.Is(err, state.ErrNotFound) {
				return err
			}
		}
		return nil
	})
}
