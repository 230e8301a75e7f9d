package control

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// watchInterval is the least time between two messages of a watch. Changes within it come as one.
const watchInterval = 100 * time.Millisecond

// Gone is what can be waited for besides a phase: the app is deleted, and so are its pods and volumes.
const Gone workload.Phase = "gone"

// watch sends the account's apps, or one of them, at once and after each change.
func (r routes) watch(c echo.Context) error {
	in := inputOf(c)
	secrets := in.flag("secrets")
	key, err := r.findIfNamed(c, in.Get("app"))
	if err := cmp.Or(in.err(), err); err != nil {
		return err
	}
	ctx, cancel := r.untilShutdown(c)
	defer cancel()
	out := openStream(ctx, c)
	defer out.close()
	for sent := (List[App]{}); ; {
		changed := r.Engine.Changed()
		apps, err := r.readApps(c, key.ID, secrets)
		if err != nil {
			return err
		}
		if now := listOf(apps); !reflect.DeepEqual(now, sent) {
			send(out, 0, now)
			sent = now
		}
		if key.ID != "" && len(apps) == 0 {
			out.signal(EventEnd)
			return nil
		}
		out.flush()
		if !receive(ctx, time.After(watchInterval)) || !receive(ctx, changed) {
			return nil
		}
	}
}

// findIfNamed gives a key without an ID, which selects all apps, for no name.
func (r routes) findIfNamed(c echo.Context, idOrName string) (workload.Key, error) {
	if idOrName == "" {
		return workload.Key{Account: api.Account(c)}, nil
	}
	return r.find(c, idOrName)
}

func receive[T any](ctx context.Context, signal <-chan T) bool {
	select {
	case <-signal:
		return true
	case <-ctx.Done():
		return false
	}
}

// wait answers with the app once it has a status.
func (r routes) wait(c echo.Context) error {
	in := inputOf(c)
	want := workload.Phase(cmp.Or(strings.ToLower(in.Get("status")), string(workload.Active)))
	in.problems.Check(slices.Contains([]workload.Phase{workload.Active, workload.Progressing, workload.Inactive, workload.Failing, Gone}, want),
		"status", "must be active, progressing, inactive, failing or gone")
	timeout := in.duration("timeout", cmp.Or(in.Get("timeout"), "1m"), 24*time.Hour)
	if err := in.err(); err != nil {
		return err
	}
	requestCtx, cancel := r.untilShutdown(c)
	defer cancel()
	ctx, cancel := context.WithTimeout(requestCtx, timeout)
	defer cancel()

	key, err := r.find(c, c.Param("app"))
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status == http.StatusNotFound && want == Gone {
		key, err = workload.Key{Account: api.Account(c), ID: c.Param("app")}, nil
	}
	if err != nil {
		return err
	}
	var status workload.Status
	err = r.Engine.Await(ctx, func() bool {
		status = r.Engine.Status(key)
		// A failing app does not recover by itself, so the caller gets the cause at once.
		return status.Phase == want || want == workload.Active && status.Phase == workload.Failing ||
			!slices.Contains(r.Engine.Workloads(key.Account), key)
	})
	switch {
	case requestCtx.Err() != nil:
		return errStopping()
	case err != nil:
		return api.Errorf(http.StatusRequestTimeout, "%s did not become %s within %v. %s", c.Param("app"), want, timeout, describeStatus(status))
	case want == Gone:
		return c.NoContent(http.StatusNoContent)
	}
	app, err := r.readApp(c, key.ID, false)
	if err != nil {
		return err
	}
	if status.Phase != want {
		return api.Errorf(http.StatusConflict, "%s did not become %s. %s", c.Param("app"), want, describeStatus(status))
	}
	app.Status = status // which may have moved on since
	urls, ports := app.URLs, app.Ports
	app.summarize()
	app.URLs, app.Ports = urls, ports
	return c.JSON(http.StatusOK, app)
}

func describeStatus(status workload.Status) string {
	if status.Message == "" {
		return "It is " + string(status.Phase) + "."
	}
	return "It is " + string(status.Phase) + ": " + status.Message
}
