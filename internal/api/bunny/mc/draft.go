package mc

import (
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// draft is an app that a request is changing. Whatever part the request is
// about, the whole app is checked, so no route can store what another would refuse.
type draft struct {
	app
	// before is the app as it is stored. A new app has the zero one.
	before app
	tx     *state.Tx
	plan   Plan

	body   []byte
	report *api.Report
	// focus is the part of the app that the body stands for. Problems in it
	// are named by their paths in the body.
	focus api.Path
}

// decode reads the request's body over target, which is the draft's part at focus.
func (d *draft) decode(focus api.Path, target any) error {
	report, err := api.Unmarshal(d.body, target)
	if err == nil {
		d.focus, d.report = focus, report
	}
	return err
}

// field names a part of the app as the request does.
func (d *draft) field(at api.Path) string {
	return strings.TrimPrefix(string(at), string(d.focus)+".")
}

func (d *draft) problem(at api.Path, format string, args ...any) {
	d.report.Add(d.field(at), format, args...)
}

// create stores a new app, as fill leaves it.
func (a *API) create(c echo.Context, fill func(*draft) error) (app, error) {
	return a.write(c, func(d *draft) error {
		if limit := a.Plan.Apps; limit > 0 && len(apps.IDs(d.tx, "")) >= limit {
			return api.Errorf(http.StatusConflict,
				"The %s plan's limit on applications is %d. Delete one, or start bunnysim with --plan unlimited.", a.Plan.Name, limit)
		}
		d.ID = workload.RandomID(workload.Alphanumeric, 15)
		return fill(d)
	})
}

// update stores the app in the request's path, as change leaves it.
func (a *API) update(c echo.Context, change func(*draft) error) (app, error) {
	return a.write(c, func(d *draft) error {
		if err := d.load(c.Param("app")); err != nil {
			return err
		}
		return change(d)
	})
}

// load starts the draft from a stored app. Reading it twice gives two copies that share nothing.
func (d *draft) load(id string) (err error) {
	if d.before, err = findApp(d.tx, id); err == nil {
		d.app, err = findApp(d.tx, id)
	}
	return err
}

// write changes, checks and saves a draft in one transaction, so that
// concurrent requests lose nothing and a refused one changes nothing.
func (a *API) write(c echo.Context, change func(*draft) error) (app, error) {
	// A slow caller must not hold the transaction open.
	body, err := api.Body(c)
	if err != nil {
		return app{}, err
	}
	d := &draft{plan: a.Plan, body: body, report: &api.Report{}}
	var events []workload.Event
	err = a.Store.Update(api.Account(c), func(tx *state.Tx) error {
		d.tx = tx
		if err := change(d); err != nil {
			return err
		}
		d.Config.fillDefaults()
		if err := d.check(); err != nil {
			return err
		}
		events = d.warnings()
		d.Config.dropIgnored()
		d.Limits = a.Plan.Container
		d.assignIDs(&d.before)
		d.noteDigestTags(&d.before)
		events = append(events, d.removalEvents(&d.before)...)
		return errors.Join(savePrevious(tx, &d.before, &d.app), save(tx, &d.before, &d.app))
	})
	if err != nil {
		return app{}, err
	}
	key := workload.Key{Account: api.Account(c), ID: d.ID}
	for _, event := range events {
		event.Workload, event.Name = key, d.Config.Name
		a.Events(event)
	}
	// Whoever has the answer finds the findings. If this fails, reconcile tries again.
	_ = a.refreshFindings(key)
	return d.app, nil
}
