package control

import (
	"errors"
	"net/http"
	"os"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/engine"
	"github.com/bunnysim/bunnysim/internal/overlay"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// DevNotice tells of files that could not be put back after a start.
type DevNotice struct {
	Message string `json:"message"`
}

// developments are the apps that are being worked on, by account and name: such an app may not exist yet.
type developments struct {
	mu     sync.Mutex
	byName map[[2]string]*development
}

// develop lasts as long as its caller stays, so that a killed one leaves nothing changed.
func (r routes) develop(c echo.Context) error {
	if err := r.needFiles(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "bunnysim-synced-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	d := &development{
		routes: r, account: api.Account(c), name: c.Param("name"), dir: dir,
		overlays: map[string]*overlay.Overlay{}, archived: map[string]int{}, runs: map[string]int{},
	}
	if !r.developing.add(d) {
		return api.Errorf(http.StatusConflict, "Another `bunnysim dev` is at work on %s.", d.name)
	}
	defer r.developing.remove(d)
	ctx, cancel := r.untilShutdown(c)
	defer cancel()
	changes := r.Engine.Changes(ctx)
	_ = d.catchUp(ctx) // notes the runs that have none of the files; a failure is met again
	defer r.Engine.Develop(d.account, d.name, engine.Development{Archive: d.archive})()

	notices := openStream(ctx, c)
	defer notices.close()
	// Browsers must not keep a file that is being edited. The app's key is known once it exists.
	var app workload.Key
	endRevalidate := func() {}
	defer func() { endRevalidate() }()
	for said := ""; ; {
		if key, _ := d.containers(); key != app {
			endRevalidate()
			app, endRevalidate = key, r.Edge.Revalidate(key)
		}
		notices.flush()
		select {
		case <-ctx.Done():
			return nil
		case <-changes:
		}
		if err := d.catchUp(ctx); err != nil && err.Error() != said {
			said = err.Error()
			send(notices, 0, DevNotice{said})
		}
	}
}

func (r routes) syncFiles(c echo.Context) error {
	in := inputOf(c)
	container, reset, restart := in.Get("container"), in.flag("reset"), in.flag("restart")
	in.problems.Check(container != "", "container", "is required")
	if err := in.err(); err != nil {
		return err
	}
	d := r.developing.get(api.Account(c), c.Param("name"))
	if d == nil {
		return api.Errorf(http.StatusConflict, "Nobody is at work on %s: POST /_sim/dev/{name} must be open.", c.Param("name"))
	}
	if err := d.overlay(container).Apply(c.Request().Body, reset); errors.Is(err, overlay.ErrBadArchive) {
		return api.Errorf(http.StatusBadRequest, "The body is a %v.", err)
	} else if err != nil {
		return err
	}
	if err := errors.Join(d.catchUp(c.Request().Context()), d.restart(container, restart)); err != nil {
		return api.Errorf(http.StatusBadGateway, "%v", err)
	}
	return c.NoContent(http.StatusNoContent)
}

func (all *developments) add(d *development) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	key := [2]string{d.account, d.name}
	if all.byName[key] != nil {
		return false
	}
	all.byName[key] = d
	return true
}

func (all *developments) remove(d *development) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byName, [2]string{d.account, d.name})
}

func (all *developments) get(account, name string) *development {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byName[[2]string{account, name}]
}
