package control

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Gone is what can be waited for besides a phase: the app is deleted, and so are its pods and volumes.
const Gone workload.Phase = "gone"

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
	app.setStatus(status) // the one that was waited for, which may have moved on since
	return c.JSON(http.StatusOK, app)
}

func describeStatus(status workload.Status) string {
	if status.Message == "" {
		return "It is " + string(status.Phase) + "."
	}
	return "It is " + string(status.Phase) + ": " + status.Message
}
